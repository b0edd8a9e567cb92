import re

import pytest

from alertd.sources.mail.message import read_mail
from tests.support.dovecot import letter
from tests.support.mail_samples import (
    BULK,
    GOOGLE,
    STORIES,
    URLS,
    each,
    google_alert,
    html_mail,
    plain_google_alert,
    scholar_alert,
)

TITLES = [title for title, _ in STORIES]
INTRO = "Our editor spent the week at a conference on volcanoes."
HTML_LAYOUTS = {
    "linked headings": '<h2><a href="{url}">{title}</a></h2><p>{summary}</p>',
    "a link round the heading": '<a href="{url}"><img src="x"><h3>{title}</h3></a><p>{summary}</p>',
    "a link round the card": '<a href="{url}"><div><b>{title}</b></div><div>{summary}</div></a>',
    "a list": '<ul><li><a href="{url}">{title}</a> — {summary}</li></ul>',
    "a list without dashes": '<ul><li><a href="{url}">{title}</a> {summary}</li></ul>',
    "table rows": '<table><tr><td>{n}.</td><td><a href="{url}"><b>{title}</b></a><br>{summary}</td></tr></table>',
    "table cells": '<table><tr><td><a href="{url}">{title}</a></td><td>{summary}</td></tr></table>',
    "headings and buttons": '<h2>{title}</h2><p>{summary}</p><p><a href="{url}">Read more</a></p>',
    "foreign buttons": '<p><strong>{title}</strong></p><p>{summary} <a href="{url}">Pročitaj više</a></p>',
    "unmarked titles": '<div>{title}</div><div>{summary}</div><div><a href="{url}">Read the full story</a></div>',
    "title and button": '<h2><a href="{url}">{title}</a></h2><p>{summary}</p><a href="{url}&x={n}">Read more</a>',
    "sections": '<h2>Desk {n}</h2><p><a href="{url}">{title}</a><br>{summary} <a href="http://c.test/{n}">Share</a>',
}
PLAIN_LAYOUTS = {
    "link last": "{title}\n{summary}\n{url}\n\n",
    "link second": "{n}. {title}\n   <{url}>\n   {summary}\n\n",
    "link beside": "* {title} ({url})\n  {summary}\n",
    "no blank lines": "{title}\n{summary}\n{url}\n",
    "paragraphs": "{title}\n\n{summary}\n\nRead more: {url}\n\n",
    "underlined": "** {title}\n------------\n{summary}\n{url}\n\n",
    "markdown": "- [{title}]({url}): {summary}\n",
    "fields": "-------\n\\\\\nNo: {n}\n\nTitle: {title}\nAuthors: A Author\n\\\\\n  {summary}\n\\\\ ( {url} , 9kb)\n",
}


def html_newsletter(layout, subject="The Weekly Wire", **headers):
    top = '<a href="https://list.example/web">View this email in your browser</a><h1>The Weekly Wire</h1>'
    end = '<p>Wire Ltd, 1 High Street</p><p><a href="https://list.example/leave">Unsubscribe</a></p>'
    return html_mail(subject, f"{top}<p>Hello Ana,</p><p>{INTRO}</p>{each(layout)}{end}", **headers)


def words(items):
    return {word for item in items for word in re.findall(r"[^\W\d]+", f"{item.title} {item.text}")}


def assert_split_into_the_stories(items, count=None):
    stories = [item for item in items if item.url]
    assert [(item.title, item.url) for item in stories] == list(zip(TITLES, URLS, strict=True))[:count]
    for story, (_, summary) in zip(stories, STORIES, strict=False):
        assert [item for item in items if summary in item.text] == [story]
    assert len({item.guid for item in items}) == len(items)


@pytest.mark.parametrize("layout", HTML_LAYOUTS)
def test_an_html_newsletter_gives_an_item_for_each_story_and_loses_no_word(layout):
    raw = html_newsletter(HTML_LAYOUTS[layout])
    items = read_mail(raw)
    assert_split_into_the_stories(items)
    assert words(items) >= words(read_mail(raw, split=False))
    assert (items[-1].title, items[-1].url) == ("The Weekly Wire", "")
    assert INTRO in items[-1].text
    assert "High Street" in items[-1].text


@pytest.mark.parametrize("layout", PLAIN_LAYOUTS)
@pytest.mark.parametrize("headers", [BULK, {}])
def test_a_plain_newsletter_gives_an_item_for_each_story(layout, headers):
    items = read_mail(letter("The Weekly Wire", f"{INTRO}\n\n{each(PLAIN_LAYOUTS[layout])}", **headers))
    assert_split_into_the_stories(items)
    assert INTRO in items[-1].text


def test_links_in_footnotes_find_their_titles():
    text = each("{title} [{n}]\n\n{summary}\n\n") + "Links:\n------\n" + each("[{n}] {url}\n")
    assert_split_into_the_stories(read_mail(letter("Wire", text, **BULK)))


def test_paragraphs_that_end_in_their_source_are_stories():
    html = "<h2>In brief</h2>" + each('<p><b>{title}.</b> {summary} (<a href="{url}">Paper {n}</a>)</p>')
    stories = [item for item in read_mail(html_mail("Wire", html, **BULK)) if item.url]
    assert [(item.title.rstrip("."), item.url) for item in stories] == list(zip(TITLES, URLS, strict=True))


@pytest.mark.parametrize("title", ["Nvidia beats", "httpx", "Share prices tumble", "More layoffs expected"])
@pytest.mark.parametrize("layout", ["linked headings", "table rows", "a list"])
def test_a_title_that_is_short_or_begins_like_a_button_is_still_a_story(title, layout):
    odd = HTML_LAYOUTS[layout].format(n=5, title=title, summary="It came as no great surprise.", url="https://o.test/")
    stories = [item for item in read_mail(html_mail("Wire", each(HTML_LAYOUTS[layout]) + odd, **BULK)) if item.url]
    assert [item.title for item in stories] == [*TITLES, title]
    assert "surprise" in stories[-1].text


def test_a_title_ends_at_the_dash_before_its_summary():
    html = each('<p><b>{title}</b> — {summary} <a href="{url}">Read more</a></p>')
    assert_split_into_the_stories(read_mail(html_mail("Wire", html, **BULK)))


def test_linked_headings_show_a_newsletter_even_with_a_greeting_and_no_list_headers():
    assert_split_into_the_stories(
        read_mail(html_mail("Wire", "<p>Hi all,</p>" + each(HTML_LAYOUTS["linked headings"])))
    )


@pytest.mark.parametrize("between", [" - ", "<br>"])
def test_a_result_on_one_line_with_googles_buttons_is_kept(between):
    flag = '<a href="https://www.google.com/alerts/feedback?ffu={n}">Flag as irrelevant</a>'
    html = each(f'<p><a href="{{url}}">{{title}}</a>{between}{{summary}} {flag}</p>')
    assert_split_into_the_stories(read_mail(html_mail("Google Alert", html, **GOOGLE)))


def test_a_scholar_result_that_links_to_scholars_own_page_is_kept():
    page = "https://scholar.google.com/citations?view_op=view_citation&citation_for_view=1"
    first, _ = read_mail(scholar_alert(1, f'<h3><a href="{page}">On airships</a></h3><div>C Author - 1931</div>'))
    assert (first.title, first.url) == ("On airships", page)


def test_googles_footer_is_no_part_of_the_last_result():
    footer = '<p>You have received this email about zeppelin.</p><p><a href="https://list.example/u">Unsubscribe</a>'
    items = read_mail(html_mail("Google Alert", each(HTML_LAYOUTS["table rows"]) + footer, **GOOGLE))
    assert_split_into_the_stories(items)
    assert "zeppelin" not in words(items)


def test_a_table_of_contents_adds_no_stories():
    contents = "<ul>" + each('<li><a href="{url}">{title}</a></li>') + "</ul>"
    assert_split_into_the_stories(
        read_mail(html_mail("Wire", contents + each(HTML_LAYOUTS["linked headings"]), **BULK))
    )


def test_chinese_headlines_are_stories():
    titles = ["港口罢工蔓延至三个城市", "新型电池五分钟充满电", "冰川消退露出古罗马道路"]
    html = "".join(f'<p><a href="{url}">{title}</a></p>' for title, url in zip(titles, URLS, strict=False))
    assert [item.title for item in read_mail(html_mail("周报", html, **BULK))] == [*titles, "周报"]


@pytest.mark.parametrize("alert", [google_alert, plain_google_alert, scholar_alert])
@pytest.mark.parametrize("count", [1, 4])
def test_a_google_or_scholar_alert_gives_its_results_and_nothing_else(alert, count):
    items = read_mail(alert(count))
    assert_split_into_the_stories(items, count)
    assert len(items) == count
    assert not words(items) & {"zeppelin", "irrelevant", "Unsubscribe", "PDF"}
    assert "zeppelin" in items[0].tags[0]


def test_a_scholar_citation_without_a_link_is_kept():
    first, _ = read_mail(scholar_alert(1, "<h3>[CITATION] On airships</h3><div>C Author - 1931</div>"))
    assert (first.title, first.text, first.url) == ("[CITATION] On airships", "C Author - 1931", "")


def test_a_forwarded_google_alert_is_split_too():
    assert_split_into_the_stories(read_mail(google_alert(subject="Fwd: alert", From="ben@example.org")))


def test_a_story_that_comes_again_in_another_mail_keeps_its_identity():
    assert read_mail(google_alert(1))[0].guid == read_mail(google_alert(2))[0].guid


def test_a_headline_in_the_subject_does_not_match_twice():
    raw = html_newsletter(HTML_LAYOUTS["linked headings"], "Wire #9: Harbour cranes stand idle, and a Roman road")
    assert read_mail(raw)[-1].title == "Wire #9"


SIGNATURE = """<p>Ben Ortiz<br><a href="https://firm.example">Ortiz and Partners Limited</a><br>
    <a href="https://firm.example/meet">Book a meeting with me</a><br>
    <a href="https://in.example/b">Find me on the web</a>"""
ESSAY = "<h2>Part {n} of the argument</h2><p>" + "One more careful sentence follows here. " * 9
LETTERS = {
    "links in a letter": letter("Reading", "Hi Ana,\n\n" + each(PLAIN_LAYOUTS["link last"]) + "Best,\nBen"),
    "links in an html letter": html_mail("Reading", "<p>Dear Ana</p>" + each(HTML_LAYOUTS["a list"]) + "<p>Ben</p>"),
    "a letter in another language": html_mail(
        "Linkovi", f"<p>Poštovana Ana</p>{each(HTML_LAYOUTS['a list'])}<p>Pozdrav<br>Ben</p>", From="Ben <b@x.example>"
    ),
    "a tracker's notice": html_mail(
        "Fix the parser",
        each(HTML_LAYOUTS["a list"]) + "<p>Reply to this email directly, or unsubscribe.</p>",
        List_Post="<mailto:reply@example.org>",
    ),
    "a signature": html_mail("Contract", f"<p>See attached.</p>{SIGNATURE}"),
    "a receipt": html_mail(
        "Your order",
        "<table>" + each('<tr><td><a href="{url}">{title}</a><br>Qty {n}</td><td>$1{n}.99</td></tr>') + "</table>",
        **BULK,
    ),
    "an essay": html_mail("Essay", each(ESSAY + 'As <a href="{url}">{title}</a> shows, it matters.</p>'), **BULK),
    "an advisory with references": letter(
        "Advisory", "The flaw lets a remote user read files. " * 20 + "\n\n" + each("{title}\n{url}\n\n"), **BULK
    ),
    "a reply that quotes a list": letter("Re: Wire", each(PLAIN_LAYOUTS["link last"]), **BULK),
    "a post to a discussion list": letter(
        "Papers", "Hello all,\n\n" + each(PLAIN_LAYOUTS["link last"]), List_Post="<mailto:l@example.org>", **BULK
    ),
    "bare links": letter("Links", each("{url}\n")),
    "two stories": html_mail("Wire", each(HTML_LAYOUTS["linked headings"], count=2), **BULK),
}


@pytest.mark.parametrize("kind", LETTERS)
def test_an_ordinary_letter_stays_one_item(kind):
    assert read_mail(LETTERS[kind]) == read_mail(LETTERS[kind], split=False)
