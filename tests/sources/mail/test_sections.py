"""Newsletters whose headlines are not links, and essays that look like them."""

import re
import tomllib

import pytest

from alertd.sources.mail.message import read_mail
from tests.support.dovecot import letter
from tests.support.mail_samples import BULK, STORIES, URLS, each, html_mail

TITLES = [title for title, _ in STORIES]
DETAILS = [
    "Unions rejected overtime proposals, so companies diverted containers towards smaller northern terminals.",
    "Chemists replaced lithium entirely, but factories cannot manufacture the electrodes cheaply until next decade.",
    "Researchers published exploit samples, so vendors hurried updates to affected customers worldwide.",
    "Melting exposed paving stones which legions probably marched across, according to museum curators in the valley.",
]
FOOTER = '<p>Written by the desk</p><p>Wire Ltd, 1 High Street</p><p><a href="https://list.example/u">Unsubscribe</a>'
HEADINGS = {
    "headings": "<h2>{title}</h2>",
    "numbered bold lines": "<p><b>{n}. {title}</b></p>",
    "large spans": '<table><tr><td><span style="font-size: 27px">{title}</span></td></tr></table>',
    "a style sheet": '<div class="hed">{title}</div>',
    "font tags": '<p><font size="+2">{title}</font></p>',
    "a small label above": "<h5>DESK {n}</h5><h1>{title}</h1>",
    "a large label above": "<h1>Desk {n}</h1><h3>{title}</h3>",
}
SHEET = "<style>.hed { font-size: 1.5em } @media (max-width: 9px) { p { font-size: 40px } } a:::{font-size:1px}</style>"


def story(number, heading=HEADINGS["headings"], linked=True):
    (title, summary), url = STORIES[number], URLS[number]
    source = f'<a href="{url}">one report</a>' if linked else "one report"
    return (
        f"{heading.format(n=number + 1, title=title)}<p>{summary} So {source} says.</p>"
        f"<p><b>Why it matters</b></p><ul><li>{DETAILS[number]}</li></ul>"
    )


def split(html):
    raw = html_mail("Wire", f"{SHEET}<p>Good morning. Here is the news.</p>{html}{FOOTER}", **BULK)
    items = read_mail(raw)
    assert words(items) >= words(read_mail(raw, split=False))
    return items


def words(items):
    return {word for item in items for word in re.findall(r"[^\W\d]+", f"{item.title} {item.text}")}


def headlines(items):
    return [(item.title, item.url) for item in items[:-1]]


ALL = list(zip(TITLES, URLS, strict=True))


@pytest.mark.parametrize("kind", HEADINGS)
def test_each_heading_opens_a_story_with_its_own_link_and_subheadings(kind):
    items = split("".join(story(number, HEADINGS[kind]) for number in range(4)))
    assert headlines(items) == ALL
    assert all(item.text.endswith(detail) for item, detail in zip(items, DETAILS, strict=False))
    assert "High Street" in items[-1].text


def test_a_story_without_a_link_takes_none_from_its_neighbour():
    items = split("".join(story(number, linked=number != 2) for number in range(4)))
    assert headlines(items) == [(title, "" if url == URLS[2] else url) for title, url in ALL]


FURNITURE = {
    "an advert": "<p><b>A message from Acme</b></p><h2>Anvils that last a lifetime</h2>"
    '<p>Our anvils have been dropped from every cliff in the desert, and <a href="https://ad.example">still ring</a>.',
    "a share button": "<h2>Share the Wire</h2><p>You currently have 0 referrals, and are only one away from a mug.</p>"
    '<p><a href="https://list.example/r">Click to Share</a></p>',
    "a poll": "<p><b>How was this edition?</b></p><ul>"
    + "".join(f'<li><a href="https://list.example/{n}">Really quite good, {n} stars</a>' for n in range(3))
    + "</ul>",
    "an embedded post": '<h2>Joke of the day</h2><p><a href="https://s.example/1">Wire Desk @wiredesk</a></p>'
    '<p><a href="https://s.example/2">Why did the crane stand idle all week long?</a></p>',
}


@pytest.mark.parametrize("kind", FURNITURE)
@pytest.mark.parametrize("heading", ["<h2>{title}</h2>", '<h2><a href="URL">{title}</a></h2>'])
def test_adverts_buttons_polls_and_posts_are_no_stories(kind, heading):
    stories = [story(number, heading.replace("URL", URLS[number])) for number in range(4)]
    items = split("".join([*stories[:2], FURNITURE[kind], *stories[2:]]))
    assert headlines(items) == ALL
    assert items[1].text.endswith(DETAILS[1])


def test_a_section_of_paragraphs_with_their_own_headlines_gives_a_story_for_each():
    briefs = "".join(
        f'<p><b>{title}.</b> {summary} So <a href="{url}">one report</a> says.</p>'
        for (title, summary), url in zip(STORIES[2:], URLS[2:], strict=True)
    )
    assert headlines(split(f"{story(0)}<h2>In brief</h2>{briefs}{story(1)}")) == [ALL[0], *ALL[2:], ALL[1]]


@pytest.mark.parametrize("label", ["<p><b>Also today:</b></p>", '<p style="font-size:22px">Tools</p>', "<p>TOOLS</p>"])
def test_a_sections_label_is_no_part_of_the_story_above(label):
    items = split(each(label + '<p><a href="{url}">{title}</a> — {summary}</p>'))
    assert [(item.title, item.text) for item in items[:-1]] == STORIES


def test_a_menu_is_no_list_of_stories():
    menu = "".join(f'<p><a href="https://shop.example/{n}">Our best deals {n}</a></p>' for n in range(4))
    assert headlines(split(menu + each('<h2><a href="{url}">{title}</a></h2><p>{summary}</p>'))) == ALL


def test_a_table_of_contents_shows_the_headlines_of_plain_text():
    contents = "".join(f"* {title}\n" for title in TITLES)
    texts = [
        f"{title}\n\n{summary}\n\n{more}\n\nIt is at {url} now.\n\n"
        for (title, summary), more, url in zip(STORIES, DETAILS, URLS, strict=True)
    ]
    assert headlines(read_mail(letter("Wire", f"{contents}\n{''.join(texts)}", **BULK))) == ALL


ARGUMENT = "Interest payments on government borrowing depend on inflation, as "
ESSAYS = {
    "a long introduction": "<h1>On change</h1>"
    + "<p>Let me begin with a thought that has kept me awake for the better part of a week.</p>" * 9
    + "".join(map(story, range(4))),
    "a title like its subheadings": '<h2>On change</h2><p>Jan 29</p><p>It is <a href="https://a.example">odd</a>.'
    + "<p>Let me begin with a thought that has kept me awake for the better part of a week.</p>" * 9
    + "".join(map(story, range(4))),
    "one subject": "<h1>On debt</h1>"
    + each(f'<h2>The argument, part {{n}}</h2><p>{ARGUMENT}<a href="{{url}}">{{title}}</a> shows. {{summary}}</p>'),
    "no sources": "".join(story(number, "<h2>Step {n}</h2>", linked=False) for number in range(4))
    + each('<a href="{url}"><img></a>'),
    "buttons and captions": each(
        '<p><a href="{url}">Chart {n} is from the archive</a></p>' + f"<p>{' '.join(DETAILS)}</p>" * 4
    ),
}


@pytest.mark.parametrize("kind", ESSAYS)
def test_an_essay_stays_one_item(kind):
    assert len(split(ESSAYS[kind])) == 1


def test_public_newsletters_give_about_as_many_items_as_they_have_stories(public_data):
    folder = public_data / "newsletters"
    for name, stories in tomllib.loads((folder / "stories.toml").read_text()).items():
        raw = html_mail("Wire", (folder / f"{name}.html").read_text(), **BULK)
        items = read_mail(raw)
        assert len(items) == 1 if stories == 1 else 0.75 * stories <= len(items) <= 1.25 * stories + 1, name
        assert words(items) >= words(read_mail(raw, split=False)) - {"Wire"}
