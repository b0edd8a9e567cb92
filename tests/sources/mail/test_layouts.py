"""The layouts of today's newsletter platforms: mastheads, buttons, tags, series of paragraphs and tracked links."""

from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest

from alertd.sources.mail.message import read_mail
from alertd.sources.mail.trackers import target_of
from tests.support.mail_samples import BULK, STORIES, URLS, each, html_mail

ALL = [(title, url) for (title, _), url in zip(STORIES, URLS, strict=True)]
LINKED = '<h2><a href="{url}">{title}</a></h2><p>{summary}</p>'
LETTER = "<p>Let me begin with a thought that has kept me awake for the better part of a week.</p>" * 9
MASTHEAD = """<h1><a href="https://list.example/p">Why the week went wrong</a></h1><h4>And what came of it</h4>
    <p style="font-size:11px"><a href="https://list.example/a">Ana Writer</a></p><p style="font-size:11px">Mar 4</p>"""
UPSELL = """<p>You're currently a free subscriber. For more, <a href="https://list.example/s">upgrade today.</a></p>
    <p><b><a href="https://list.example/b">Upgrade to paid</a></b></p><p><a href="https://list.example/l">Like</a></p>"""


def split(html):
    raw = html_mail("Wire", f'{html}<p><a href="https://list.example/u">Unsubscribe</a></p>', **BULK)
    items, (whole,) = read_mail(raw), read_mail(raw, split=False)
    told = " ".join(f"{item.title} {item.text}" for item in items)
    assert [word for word in whole.text.split() if word.strip(".:") not in told] == []
    return items


def headlines(html):
    return [(item.title, item.url) for item in split(html)[:-1]]


def prose(subject, length=50):
    """Returns a paragraph whose long words are its subject's alone."""
    return " ".join(f"{chr(97 + subject)}{chr(97 + n // 9)}{chr(97 + n % 9)}word" for n in range(length)) + "."


def test_a_posts_masthead_and_its_offer_to_subscribe_are_no_stories():
    assert headlines(f"{MASTHEAD}<p>Here is what I read.</p>{each(LINKED)}{UPSELL}") == ALL


@pytest.mark.parametrize(("under", "others"), [("By Ana Writer", ""), ("Mar 4", "<p>Mar 3</p>")])
def test_a_lead_story_in_larger_type_is_no_masthead(under, others):
    lead = f'<h1><a href="https://lead.example/">Council resigns at last</a></h1><p>{under}</p><p>{prose(9)}</p>'
    assert headlines(lead + each(LINKED + others)) == [("Council resigns at last", "https://lead.example/"), *ALL]


def test_an_essay_with_the_sources_of_its_charts_stays_whole():
    section = f'<h2>The argument, part {{n}}</h2><p>{prose(0)}</p><p>Source: <a href="{{url}}">FRED</a></p>'
    assert len(split(MASTHEAD + each(f"{section}<p>{prose(0, 20)}</p>") + UPSELL)) == 1


def test_an_interview_stays_whole():
    answer = 'As <a href="{url}">this</a> shows. {summary}'
    asked = each(f"<p><b>What did you make of step {{n}} of it?</b></p><p>{answer}</p>")
    assert len(split(asked)) == 1


STORIES_AFTER_A_LETTER = {
    "buttons": "<h2>{title}</h2><p>{summary} {summary} {summary}</p>"
    '<p><b><a href="{url}">Book your place {n}</a></b></p>',
    "one form": '<h2>{title}</h2><p><a href="{url}">It</a> says: {summary}</p><p><b>Why it matters:</b> {summary}</p>',
    "colons": '<p><b>{title}:</b><br>{summary} {summary}</p><p><b>Read more:</b> <a href="{url}">The paper</a>.</p>',
}


@pytest.mark.parametrize("kind", STORIES_AFTER_A_LETTER)
def test_a_long_letter_from_the_editor_does_not_hide_the_stories(kind):
    assert headlines(LETTER + each(STORIES_AFTER_A_LETTER[kind])) == ALL


@pytest.mark.parametrize(("subjects", "expected"), [((0, 1, 2, 3), ALL), ((0, 0, 0, 0), [])])
def test_after_a_long_introduction_only_unrelated_sections_are_stories(subjects, expected):
    sections = (f'<h2>{t}</h2><p><a href="{u}">See</a> {prose(n)}</p>' for (t, u), n in zip(ALL, subjects, strict=True))
    assert headlines(LETTER + "".join(sections)) == expected


@pytest.mark.parametrize("opening", ["<b>{n}:</b> Item {n} is", "{n}. Item {n} is", "<b>Item {n}</b> is"])
@pytest.mark.parametrize("related", [False, True])
def test_a_series_of_sourced_paragraphs_gives_a_story_each_unless_they_share_a_subject(opening, related):
    html = "".join(
        f'<p>{opening.format(n=n)} new. <a href="https://a.example/{n}">It</a> {prose(0 if related else n)}</p>'
        for n in range(1, 7)
    )
    assert headlines(html) == [(f"Item {n} is new.", f"https://a.example/{n}") for n in range(1, 7) if not related]


def test_the_paragraphs_of_one_story_stay_under_its_headline():
    parts = '<p><b>Context</b> – <a href="{url}">It</a> {text}</p><p><b>Next</b> – <a href="{url}/2">It</a> {text}</p>'
    html = "".join(f"<h2>{t}</h2>" + parts.format(url=u, text=prose(n)) for n, (t, u) in enumerate(ALL))
    assert headlines(html) == ALL


@pytest.mark.parametrize(
    "under",
    [
        '<h6><a href="https://list.example/tag/{n}">Careers{n}</a> <a href="https://list.example/t">Tips</a></h6>',
        '<p>+ Others saw it coming. (<a href="https://other.example/{n}">Gazette</a>)</p>',
    ],
)
def test_tags_and_further_reading_belong_to_the_story_above(under):
    assert headlines(each(LINKED + under)) == ALL


AD = '<h2><a href="https://ad.example/">Anvils that last a lifetime{}</a></h2><p>They still ring when dropped.</p>{}'
STARS = "".join(f'<li><a href="https://list.example/{n}">{"⭐️" * n} Just as good as that</a>' for n in (3, 2, 1))


@pytest.mark.parametrize(
    "html",
    [
        AD.format(" (Sponsor)", ""),
        AD.format("", "<p>Acme sponsor</p>"),
        AD.format("", "<p>Promoted by Acme</p>"),
        "<p>Friday's issue is presented by Acme</p>" + AD.format("", ""),
        f"<p>Tell us what you thought.</p><ul>{STARS}</ul>",
    ],
)
def test_marked_adverts_and_ratings_are_no_stories(html):
    assert headlines(html + each(LINKED)) == ALL


PAGE = "https://gazette.example/a?id=7"
ENCODED = urlsafe_b64encode(f"{PAGE}&utm_source=mail".encode()).decode()


@pytest.mark.parametrize(
    "link",
    [
        f"https://track.example/CL0/{quote(PAGE, safe=':')}/1/0100-reader/signature=1",
        f"https://click.example/reader/link/{ENCODED}",
        f"https://link.example/click/123.45/{ENCODED.rstrip('=')}/reader",
    ],
)
def test_a_tracker_that_spells_out_its_target_gives_way_to_it(link):
    lead = LINKED.format(url=link, title="Council resigns at last", summary="It was time.")
    assert headlines(lead + each(LINKED))[0] == ("Council resigns at last", PAGE)


@pytest.mark.parametrize(
    "link",
    ["https://t.example/ss/c/u001.opaque", "https://t.example/aHR0c_-_-", "https://archive.example/1/https://a.b/"],
)
def test_any_other_link_stays_as_it_is(link):
    assert target_of(link) == link
