import pytest

from alertd.sources.feeds.parsing import parse_feed
from tests.support.feed_server import entry, rss
from tests.support.search_services import Result, google_news


def test_a_feed_added_by_hand_gives_its_items_to_their_publishers(desk, server):
    headline = "Council votes to close the old river bridge - for good"
    results = [Result(1, headline), Result(2, headline, site="post.example"), Result(3, "Bridge", site="spam.example")]
    topics = {"ana_t": {"query": "bridge -site:spam.example -site:google.com"}, "bo_t": {"query": "gazette"}}
    desk.configure(f'[sources.news]\nurl = "{server.serve("/rss", google_news(results, {}))}"', **topics).poll()
    assert (desk.alerts(), desk.alerts("bo")) == ([headline, headline], [])
    [mail] = desk.mails()
    assert mail.count(headline) == 1 and "Also at" in mail
    assert "gazette.example" in mail or "post.example" in mail


@pytest.mark.parametrize(
    ("link", "source", "site"),
    [
        ("https://blog.example/posts/1", "https://feeds.example/blog.xml", "https://blog.example/posts/1"),
        ("https://news.blog.example/posts/1", "https://www.blog.example/", "https://news.blog.example/posts/1"),
        ("https://hub.example/r/1", "https://me:hush@blog.example/rss?key=hush", "https://blog.example"),
        ("https://relay.example/r/1", "https://blog.example/", "https://blog.example"),
        ("https://relay.example/r/1", "javascript:alert(1)", "https://relay.example/r/1"),
    ],
)
def test_the_source_stands_for_the_site_only_where_the_link_hides_it(link, source, site):
    body = rss(entry("A - B", "Text", link, extra=f'<source url="{source}">Blog</source>'))
    [item] = parse_feed(body, "https://hub.example/rss").items
    assert (item.title, item.text, item.site_url) == ("A - B", "Text", site)
