"""Tags with very many attributes reach the parsers cut down, and nothing else is touched."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from alertd.sources.feeds.parsing import parse_feed
from alertd.sources.feeds.xml_repair import repair
from alertd.text.attributes import MAX_ATTRIBUTES, trimmed_html
from alertd.text.html import parse_html, visible_text
from tests.support.feed_server import entry, rss

FORMS = [' a{}="1"', " a{}", 'a{}=">"', "/a{}", "\na{}=1", " a{} = '<'", ' xmlns:a{}="u"']


def many(form, count=5000):
    return " " + "".join(map(form.format, range(count)))


@pytest.mark.parametrize("form", FORMS)
def test_html_keeps_its_text_and_the_attributes_that_matter(form):
    html = f"<p>one <a{many(form)} href='/x'>two</a> <b{many(form)} hidden>secret</b> three"
    link = parse_html(html).css_first("a").attributes
    assert (len(link), link["href"]) == (MAX_ATTRIBUTES + 1, "/x")
    assert visible_text(html) == "one two three"


@pytest.mark.parametrize("comment", ["<!-->", "<!--->", "<!-- a --!>"])
def test_a_comment_that_ends_oddly_hides_no_tag(comment):
    assert len(parse_html(f"{comment}<p{many(FORMS[0])}>Gold").css_first("p").attributes) == MAX_ATTRIBUTES


def test_attributes_cannot_be_heaped_on_the_body_a_few_at_a_time():
    html = "".join(f"<body a{n} b{n}>" for n in range(2000)) + "Gold"
    assert len(parse_html(html).body.attributes) <= 20
    assert visible_text(html) == "Gold"


@pytest.mark.parametrize("form", FORMS)
def test_a_feed_keeps_its_entries(form):
    feed = rss(entry("Gold", extra=f"<category{many(form)}>metals</category>"), entry("Silver"))
    assert len(repair(feed.decode()).text) < 20 * MAX_ATTRIBUTES
    assert [item.title for item in parse_feed(feed).items] == ["Gold", "Silver"]


@pytest.mark.parametrize(
    "wrapping", ["<script>{}</script>", "<!-- {} -->", "<textarea>{}</textarea>", '<p title="{}">']
)
def test_what_only_looks_like_a_long_tag_is_left_alone(wrapping):
    html = wrapping.format("if a<b " + "word " * 1000) + "Gold"
    assert trimmed_html(html) == html


@given(st.lists(st.sampled_from(["<p", "<a", "</a", " x", "=", '"', "'", ">", "/", "<!--", "-->", "<style", "text "])))
def test_ordinary_markup_parses_as_it_did(pieces):
    html = "<p>" + "padding " * 300 + "".join(pieces)
    assert parse_html(html).html == LexborHTMLParser(html).html
