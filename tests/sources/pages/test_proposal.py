"""`alertd add` on pages that have no feed."""

import json

import pytest

from alertd.sources.pages.html_list import read_html_list
from alertd.sources.pages.proposal import propose_select
from alertd.text.html import parse_page
from tests.support.feed_reader import config_text

URL = "https://agency.example/press/"
TITLES = ["Gold reserves rise again", "New rules for miners take effect", "Board meets", "Annual report is published"]
MENU = "".join(f'<li><a href="/about/{n}">About our organisation, part {n}</a></li>' for n in range(9))
LAYOUTS = {
    "a list": ('<ul class="news">{}</ul>', '<li><a href="{link}">{title}</a> 4 March 2026</li>'),
    "a bare list": ("<div><ul>{}</ul></div>", '<li><a href="{link}">{title}</a></li>'),
    "cards with a picture first": (
        '<div class="grid">{}</div>',
        '<div class="card css-1x9"><a href="{link}"><img src="a.png"></a><h3><a href="{link}">{title}</a></h3></div>',
    ),
    "cards that are links": ("<section>{}</section>", '<a href="{link}"><h2>{title}</h2><p>A few words.</p></a>'),
    "articles with a category first": (
        "<main>{}</main>",
        '<article class="post-{n}"><header><a href="/tag/{n}">News</a><h2><a href="{link}">{title}</a></h2></header>',
    ),
    "headings and read more": (
        '<div id="content">{}</div>',
        '<div class="teaser"><h3>{title}</h3><p>A few words.</p><a href="{link}">Read more</a></div>',
    ),
    "cards with a header of their own": (
        '<div class="posts">{}</div>',
        '<div class="post"><header><h2><a href="{link}">{title}</a></h2></header><p>A few words.</p></div>',
    ),
    "cards that are links without a heading": (
        "<div>{}</div>",
        '<a class="card" href="{link}"><div>4 March</div><div class="card-title">{title}</div><p>A few words.</p></a>',
    ),
    "a linked date first": ("<ol>{}</ol>", '<li><a href="{link}">4 March</a> <a href="{link}">{title}</a></li>'),
    "a long author after each": (
        "<ol>{}</ol>",
        '<li><a href="{link}">{title}</a> by <a href="/by/{n}">The Department for Mines and Rural Affairs</a></li>',
    ),
    "paragraphs after a welcome": ("<div><p>Welcome.</p>{}</div>", '<p>4 March: <a href="{link}">{title}</a></p>'),
    "a table that links only its files": (
        "<table>{}</table>",
        '<tr><td>4 March<td>{title}<td><a href="{link}">PDF</a>',
    ),
    "rows that alternate with rows about them": (
        "<table>{}</table>",
        '<tr class="story"><td><a href="{link}">{title}</a><tr><td><a href="/talk/{n}">{n} comments</a>',
    ),
    "a table": (
        "<table><tr><th>Number<th>Title{}</table>",
        '<tr><td><a href="/pdf/{n}">PDF</a><td><a href="{link}">{title}</a>',
    ),
}


def page(layout):
    around, one = LAYOUTS[layout]
    closing = "</article>" if "<article" in one else ""
    items = "".join(one.format(n=n, title=title, link=f"item?id={n}") + closing for n, title in enumerate(TITLES))
    menus = f'<header><ul>{MENU}</ul></header><div class="sidebar"><ul>{MENU}</ul></div>'
    return f"<html><title>Press</title>{menus}{around.format(items)}<footer><ul>{MENU}</ul></footer></html>"


def read(html):
    tree = parse_page(html)
    return [(item.title, item.url) for item in read_html_list(tree, URL, propose_select(tree, URL)).items]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_proposal_reads_the_headlines_and_no_menu(layout):
    assert read(page(layout)) == [(title, f"{URL}item?id={n}") for n, title in enumerate(TITLES)]


@pytest.mark.parametrize(
    "around",
    [
        '<div class="mega-menu__panel">{}</div>',
        '<div id="leftNav">{}</div>',
        '<div class="filters">{}</div>',
        '<div style="display: none">{}</div>',
        "<aside><h2>Popular</h2>{}</aside>",
    ],
)
def test_a_longer_list_of_other_links_is_passed_over(around):
    others = "".join(f'<li><a href="/{word}">How to apply for a {word} licence</a>' for word in "abcdefghijklmnop")
    news = "".join(f'<li><a href="/{n}">{title}</a>' for n, title in enumerate(TITLES))
    html = f'<main class="has-sidebar">{around.format(f"<ul>{others}</ul>")}<div id="col2"><ul>{news}</ul></div></main>'
    assert [title for title, _ in read(html)] == TITLES


def test_the_parts_of_a_page_are_not_taken_for_its_items():
    codes = "".join(f'<li><a href="/{n}">E{n}</a>' for n in range(100, 600))
    top = '<div><h1>The index of our error codes</h1><a href="/print">Print</a></div>'
    assert len(read(f"{top}<div><h1>All the errors that there are</h1><ul>{codes}</ul></div>")) == 500


def test_an_archives_years_are_no_headlines():
    years = "".join(f'<li><a href="/{year}">Press releases {year}</a>' for year in range(1995, 2027))
    assert [title for title, _ in read(f'<ul class="years">{years}</ul>{page("a list")}')] == TITLES


def test_a_list_that_is_split_into_rows_or_years_is_read_whole():
    links = [f'<li><a href="/{n}">{title}</a></li>' for n, title in enumerate(TITLES)]
    years = "".join(f'<section class="year"><h2>{n}</h2><ul>{links[n]}{links[n + 1]}</ul></section>' for n in (0, 2))
    assert [title for title, _ in read(f"<main>{years}</main>")] == TITLES


def test_a_page_of_menus_has_no_proposal():
    assert propose_select(parse_page(f"<nav><ul>{MENU}</ul></nav><p>Welcome. <a href='/x'>More</a>"), URL) is None


def test_add_shows_the_proposal_and_writes_it_once_it_is_accepted(server, write_config, cli):
    config = write_config(config_text())
    url = server.serve("/press", page("a list"), headers={"Content-Type": "text/html"})
    shown = cli("add", url, status=1).stdout
    assert 'select = { item = "ul.news > li" }, it reads 4 items' in shown and TITLES[1] in shown and "--yes" in shown
    assert len(json.loads(cli("add", url, "--json", status=1).stdout)["items"]) == 4
    assert "sources" not in config.read_text()
    assert "Added 1 source" in cli("add", url, "--yes").stdout
    assert "1 already here" in cli("add", url, "--yes").stdout
    assert "4 new items" in cli("poll", "press").stdout


def test_add_takes_a_selector_of_ones_own(server, write_config, cli):
    write_config(config_text())
    url = server.serve("/press", page("a list"), headers={"Content-Type": "text/html"})
    assert "is not a CSS selector" in cli("add", url, "--select", "li[", status=2).stderr
    assert "finds no items" in cli("add", url, "--select", "ol li", status=1).stderr
    assert "reads 9 items" in cli("add", url, "--select", "footer li").stdout
