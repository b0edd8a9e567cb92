"""Articles behind items, and feeds behind pages."""

from functools import partial

import pytest

from alertd.base.errors import SourceError
from alertd.polling import discovery
from alertd.polling.discovery import Discovered
from tests.support.feed_server import FeedServer, entry, rss

HTML = {"Content-Type": "text/html; charset=utf-8"}
PARAGRAPH = (
    "<p>Prospectors in the northern hills have struck gold, and the café in the valley has never been so full.</p>"
)
ARTICLE = f"<html><body><nav><a href='/'>Sitemap</a></nav><article>{PARAGRAPH * 4}</article></body></html>"


def test_only_new_items_get_their_article_and_keep_it_through_edits(server, follow):
    link = server.serve("/story", ARTICLE, headers=HTML)
    reader = follow(news={"url": server.url("/feed"), "full_text": True})
    for teaser in ("A find.", "A big find.", "A huge find."):
        server.serve(
            "/feed", rss(entry("Hills", teaser, link), entry("Old", link=server.url("/old"), date="2016/6/29"))
        )
        reader.poll()
    text = reader.items[-1].text
    assert "the café in the valley" in text and text.endswith("full.\n\nA huge find.") and "Sitemap" not in text
    assert reader.alerts == ["Hills"]
    assert [request.path for request in server.requests if request.path != "/feed"] == ["/story"]


def test_the_feeds_own_text_serves_where_the_article_cannot_or_may_not_be_had(server, follow, caplog):
    with FeedServer("127.0.0.2") as inner:
        private = inner.serve("/admin", ARTICLE, headers=HTML)
        links = [
            private,
            server.serve("/detour", status=302, headers={"Location": private}),
            server.url("/missing"),
            server.serve("/paper.pdf", "%PDF", headers={"Content-Type": "application/pdf"}),
            server.serve("/blank", "<html></html>", headers=HTML),
        ]
        feed = server.serve("/feed", rss(*(entry(f"Item {n}", "Gold teaser", link) for n, link in enumerate(links))))
        reader = follow(news={"url": feed, "full_text": True})
        assert reader.poll().error is None
        assert inner.requests == []
    assert [item.text for item in reader.items] == ["Gold teaser"] * 5
    assert "4 of 5 items keep the feed's own text" in caplog.text


@pytest.mark.parametrize("failure", [{"status": 503}, {"status": 429}, {"headers": {"Content-Length": 99}}])
def test_a_page_that_failed_is_tried_again_and_its_match_alerts_once(server, follow, failure):
    link = server.serve("/story", **failure)
    source = {
        "url": server.serve("/feed", rss(entry("Hills", "A find.", link)), headers={"ETag": "1"}),
        "full_text": True,
    }
    assert [follow(news=source).poll().new for _ in range(2)] == [1, 0]
    server.serve("/feed", rss())
    server.serve("/story", ARTICLE, headers=HTML)
    reader = follow(news=source)
    assert [reader.poll().decisions for _ in range(2)] == [1, 0]
    assert reader.items[0].text.endswith("full.\n\nA find.")
    assert (reader.alerts, len(server.asked("/story"))) == (["Hills"], 3)


def test_an_item_that_is_edited_while_its_page_fails_gets_its_newest_text_and_the_article(server, follow):
    reader = follow(news={"url": server.url("/feed"), "full_text": True})
    for teaser, status in (("Gold.", 500), ("More gold.", 500), ("Most gold.", 200)):
        server.serve("/feed", rss(entry("Hills", teaser, server.serve("/story", ARTICLE, status, HTML))))
        reader.poll()
        assert reader.items[0].text.split("\n\n")[-1] == teaser
    assert ("Prospectors" in reader.items[0].text, reader.alerts) == (True, ["Hills"])


def test_a_page_that_keeps_failing_is_tried_ever_less_often_and_a_missing_one_only_once(server, follow, clock):
    links = server.serve("/down", status=500), server.url("/missing")
    reader = follow(
        news={"url": server.serve("/feed", rss(*(entry(link, link=link) for link in links))), "full_text": True}
    )
    tries = []
    for _ in range(60):
        reader.poll()
        tries.append(len(server.asked("/down")))
        clock(6 * 3600)
    assert tries[:3] == [1, 2, 3] and tries[45] == tries[-1] < 12
    assert len(server.asked("/missing")) == 1


def test_no_lock_is_held_while_an_article_is_fetched(server, follow):
    def page(exchange):
        free.append(reader.app.intake.turn.acquire(wait=False))
        reader.app.intake.turn.release()
        exchange.answer(ARTICLE, headers=HTML)

    free = []
    reader = follow(
        news={"url": server.serve("/feed", rss(entry("a", link=server.route("/a", page)))), "full_text": True}
    )
    assert (reader.poll().decisions, free) == (1, [True])


@pytest.fixture
def discover(follow):
    return partial(discovery.discover, follow().app)


def test_a_feeds_own_address_is_discovered_as_itself(server, discover):
    assert discover(server.serve("/feed", rss(title="News"))) == [Discovered(server.url("/feed"), "News", [])]


def test_announced_feeds_are_read_and_comments_come_last(server, discover):
    links = "".join(
        f'<link rel="Alternate" type="application/rss+xml" href="{href}">'
        for href in ("c.xml", "dead.xml", "../main.xml")
    )
    server.serve("/blog/c.xml", rss(title="Comments on News"))
    server.serve("/main.xml", rss(title="News"))
    found = discover(server.serve("/blog/", f"<html><head>{links}</head></html>", headers=HTML))
    assert [feed.url for feed in found] == [server.url("/main.xml"), server.url("/blog/c.xml")]


@pytest.mark.parametrize(("page", "path"), [('<a href="/syndicate">RSS</a>', "/syndicate"), ("Hello", "/atom.xml")])
def test_a_feed_that_is_only_linked_or_in_a_usual_place_is_found(server, discover, page, path):
    url = server.serve(path, rss())
    assert discover(server.serve("/blog", f"<html>{page}</html>", headers=HTML))[0].url == url


def test_a_page_cannot_lead_discovery_to_another_private_host(server, discover):
    with FeedServer("127.0.0.2") as inner:
        page = f'<html><link rel="alternate" type="application/atom+xml" href="{inner.serve("/feed", rss())}">'
        with pytest.raises(SourceError, match="found no feed"):
            discover(server.serve("/", page, headers=HTML))
        assert inner.requests == []


def test_a_feed_found_on_a_private_page_keeps_the_pages_login_and_path(server, discover):
    server.serve("/wiki/index.php?feed=atom", rss())
    page = server.serve("/wiki/index.php", '<html><link rel="alternate" type="application/atom+xml" href="?feed=atom">')
    page = page.replace("//", "//ana:hush@")
    assert discover(page)[0].url == f"{page}?feed=atom"
