import gzip
import json
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.base.errors import SourceError
from alertd.sources.dates import read_date
from alertd.sources.feeds.feed import MAX_ENTRIES, MAX_FEED_BYTES
from alertd.sources.feeds.parsing import parse_feed
from alertd.sources.feeds.xml_repair import MAX_EXPANSION
from alertd.sources.links import clean_link
from tests.support.feed_server import entry, rss

BASE = "https://site.example/blog/feed.xml"


def atom(*entries, attributes=""):
    written = "".join(f"<entry>{one}</entry>" for one in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {attributes}>{written}</feed>'.encode()


def only(body):
    (item,) = parse_feed(body, BASE).items
    return item


TITLES = {
    "Party &#55357;&#56832; time": "Party 😀 time",
    "Party &#xD83D;&#xde00;": "Party 😀",
    "<![CDATA[Party &#55357;&#56832;]]>": "Party 😀",
    "Party &amp;#55357;&amp;#56832;": "Party 😀",
    "Half &#55357; and &#99999999; too": "Half \ufffd and \ufffd too",
    "Bell\x07 and&#8; nul\x00": "Bell and nul",
    "AT&amp;T": "AT&T",
    "AT&T and R&D; too": "AT&T and R&D; too",
    "AT&amp;amp;T": "AT&T",
    "Caf&eacute;&nbsp;&mdash; &#146;": "Café — ’",
    "Vec&lt;T&gt; in Rust": "Vec<T> in Rust",
    "<![CDATA[Vec<T> &amp; Box<U>]]>": "Vec<T> & Box<U>",
    "Vec<T> if a < b": "Vec<T> if a < b",
    "The &lt;div&gt;&lt;/div&gt; element": "The <div></div> element",
    "&lt;b&gt;Bold&lt;/b&gt; move": "Bold move",
    "<i>Raw</i> italics": "Raw italics",
}


def test_untidy_titles_arrive_as_they_were_meant(server, follow):
    feeds = {f"s{n}": server.serve(f"/{n}", rss(f"<item><title>{t}</title></item>")) for n, t in enumerate(TITLES)}
    reader = follow(**feeds)
    reader.poll_all()
    found = {item.source: item.title for item in reader.items}
    assert [found.get(name) for name in feeds] == list(TITLES.values())


def test_visible_text_is_matched_and_markup_is_not(server, follow):
    feed = rss(
        entry("linked", 'The <a href="/x">interest</a> rate fell'),
        entry("escaped", "AT&amp;T buys a rival"),
        entry("styled", '<p class="center">Nothing</p><script>center()</script>'),
    )
    reader = follow('"the interest rate" OR AT&T OR center', news=server.serve("/feed", feed))
    reader.poll()
    assert reader.alerts == ["escaped", "linked"]


def test_a_feed_that_is_cut_off_gives_no_half_item_and_the_rest_at_the_next_poll(server, follow):
    whole = rss(entry("Gold é one", guid=1), entry("Gold é two", "All of it", guid=2))
    reader = follow(news=server.serve("/feed", whole[: whole.index(b" of it")], headers={"ETag": '"same"'}))
    assert "cut off" in reader.poll().error
    assert reader.alerts == ["Gold é one"]
    server.serve("/feed", whole, headers={"ETag": '"same"'})
    assert reader.poll().error is None
    assert [item.text for item in reader.items] == ["", "All of it"]


def test_wherever_a_feed_is_cut_only_whole_entries_come_of_it():
    tricky = "<item><title>Čaj</title><description><![CDATA[a </item></rss> b]]></description></item>"
    whole = rss(entry("Éa", "one", guid=1), tricky, entry("Ž", "three"))
    items = parse_feed(whole).items
    for end in range(whole.index(b"<channel>"), whole.rindex(b"</channel>")):
        feed = parse_feed(whole[:end])
        assert "cut off" in feed.flaw
        assert feed.items == items[: len(feed.items)]


def test_a_first_poll_passes_over_old_items_but_loses_none_to_an_odd_date(server, follow):
    today = datetime.now(UTC)
    dates = [None, "soon", f"{today.year}/{today.month}/{today.day}", "01/02/03", "2999-01-01", "0001-01-01T00:00:00Z"]
    odd = [entry(f"Gold {n}", date=date, guid=n) for n, date in enumerate(dates)]
    reader = follow(news=server.serve("/feed", rss(*odd, entry("Gold of old", date="2016/6/29"))))
    assert (reader.poll().new, len(reader.alerts)) == (7, 6)
    server.serve("/feed", rss(entry("Gold backdated", date="2016/6/28")))
    assert reader.poll().decisions == 1


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2016/6/29", "2016-06-29T00:00:00"),
        ("2016-6-29 7:05", "2016-06-29T07:05:00"),
        ("2016-06-29T12:00:00.5+02:00", "2016-06-29T10:00:00"),
        ("Wed, 29 Jun 2016 12:00:00 EDT", "2016-06-29T16:00:00"),
        ("Wed, 29 Jun 2016 12:00:00 +09:00", "2016-06-29T03:00:00"),
        ("2016/6/29 12:00 +09:00", "2016-06-29T03:00:00"),
        ("29 Jun 16 12:00 GMT+9", "2016-06-29T03:00:00"),
        ("Mi, 01 Jun 2016 12:00:00 +0200 (CEST)", "2016-06-01T10:00:00"),
        ("2016-06-29 12:00:00 +0200 CEST", "2016-06-29T10:00:00"),
        ("29 Jun 2016 12:00:00 Greenwich Standard Time", "2016-06-29T12:00:00"),
        ("29 Jun 2016 12:00:00 +-0500", "2016-06-29T17:00:00"),
        ("Wed, 01 Jun 2016 12:00:00 -0330", "2016-06-01T15:30:00"),
        ("Wed, 01 Jun 2016 12:00:00 -0000", "2016-06-01T12:00:00"),
        ("2016-06-01T12:00:00.123456789Z", "2016-06-01T12:00:00"),
        ("Wed, 31 Jun 2016 12:00:00 GMT", None),
        ("0001-01-01T00:00:00+01:00", None),
        ("Wed, 29 Jun 2016 12:00:00 JST+0900", "2016-06-29T03:00:00"),
        ("Wed, 29 Jun 2016 12:00:00 +09:00 JST", "2016-06-29T03:00:00"),
        ("June 2016", None),
        ("12:00", None),
        ("June 29, 2016", "2016-06-29T00:00:00"),
        ("Mon, 01 Jan 0001 00:00:00 +0000", None),
        ("Thu, 01 Jan 1970 00:00:00 GMT", None),
        ("06/07/2016", None),
        ("06/29/2016", "2016-06-29T00:00:00"),
        ("06.07.2016 12:30", "2016-07-06T12:30:00"),
        ("2016-13-45", None),
        ("99999999999999999999 Jan 2016 00:00", None),
    ],
)
def test_a_date_is_read_only_if_it_is_beyond_doubt(text, date):
    found = read_date(text)
    assert (found and f"{found:%Y-%m-%dT%H:%M:%S}") == date


def test_relative_links_become_absolute(server, follow):
    reader = follow(news=server.serve("/blog/feed", rss(entry("Gold", link="../posts/1"))))
    reader.poll()
    assert reader.items[0].url == server.url("/posts/1")
    assert only(atom('<link href="a"/>', attributes='xml:base="/docs/"')).url == "https://site.example/docs/a"
    from_disk = parse_feed(rss(entry("Gold", link="/1"), head="<link>https://home.example/</link>"))
    assert from_disk.items[0].url == "https://home.example/1"


@pytest.mark.parametrize(
    ("link", "cleaned"),
    [
        ("https://a.example/p?id=1&utm_source=x&fbclid=y#part", "https://a.example/p?id=1#part"),
        ("https://a.example/p?UTM_medium=x#utm_source=rss", "https://a.example/p"),
        ("https://a.example/p?b=%7E+1&a", "https://a.example/p?b=%7E+1&a"),
        ("https://www.google.co.uk/url?q=https://a.example/c%2B%2B&sa=D", "https://a.example/c++"),
        ("https://scholar.google.com/scholar_url?url=https://a.example/x.pdf&hl=en", "https://a.example/x.pdf"),
        ("https://notgoogle.com/url?url=https://a.example/", "https://notgoogle.com/url?url=https://a.example/"),
        ("https://google.com/url?url=javascript:x", "https://google.com/url?url=javascript:x"),
        ("//cdn.example/a b\n", "https://cdn.example/a%20b"),
        ("www.a.example/1", "https://www.a.example/1"),
        ("java\tscript:alert(1)", ""),
        ("http://[broken", ""),
    ],
)
def test_links_are_cleaned(link, cleaned):
    assert clean_link(link, BASE) == cleaned


@pytest.mark.parametrize(
    "link", ["https://a.example/?a=1&copy=2", "https://a.example/?x=1&lang=en&reg=eu", "https://a.example/é"]
)
def test_a_link_survives_whether_or_not_its_ampersands_are_escaped(link):
    assert only(rss(entry(link=link))).url == only(rss(f"<item><link>{link}</link></item>")).url == link


def test_a_guid_stands_in_for_a_link_only_if_it_is_an_address():
    assert only(rss("<item><title>a</title><guid>https://a.example/1</guid></item>")).url == "https://a.example/1"
    item = only(rss("<item><title>a</title><guid>12345</guid></item>"))
    assert (item.url, item.guid) == ("", "12345")


def test_atom_says_what_is_markup():
    plain = only(atom("<title>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title><summary>Use &lt;i&gt;y&lt;/i&gt;</summary>"))
    assert (plain.title, plain.text) == ("<b>x</b> &amp;", "Use <i>y</i>")
    xhtml = '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>a &lt; b</p><p>c</p></div></content>'
    marked = only(atom(f'<title type="html">&lt;b&gt;Vec&amp;lt;T&amp;gt;&lt;/b&gt;</title>{xhtml}'))
    assert (marked.title, marked.text) == ("Vec<T>", "a < b\nc")


def test_a_summary_is_kept_only_if_it_says_something_else():
    body = "Talks broke down on Monday after a long night of bargaining over pay, and a strike now looks certain."
    for summary, text in ((body[:70] + " […]", body), (body[:20] + "...", body), ("Pits shut.", f"Pits shut.\n{body}")):
        assert only(atom(f"<summary>{summary}</summary><content>{body}</content>")).text == text


def test_authors_tags_and_language_are_read():
    extra = "<author>ana@example.org (Ana)</author><category>Mining</category>"
    item = only(rss(entry("a", extra=extra), head="<language>de-AT</language>"))
    assert (item.author, item.tags, item.language) == ("Ana", ("Mining",), "de-AT")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
        lambda text: b"\r\n " + text.replace("utf-8", "windows-1251").encode("windows-1251"),
        lambda text: b"<br><b>Warning</b>: headers already sent\n" + text.encode() + b"<script>ads()</script>",
        lambda text: text.encode().replace(b"</title>", b"\x1b</title>"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_feed_reads_the_same_however_it_was_saved(save):
    clean = rss(entry("Золото дорожает", "Цена выросла", link="https://a.example/1"))
    assert parse_feed(save(clean.decode())) == parse_feed(clean)


def test_an_emoji_saved_as_the_bytes_of_two_surrogates_garbles_nothing():
    body = rss(entry("Café X")).replace(b"X", "\ud83d\ude00".encode(errors="surrogatepass"))
    assert only(body).title == "Café 😀"


def test_the_charset_of_the_response_counts():
    body = "<rss><channel><item><title>Золото</title></item></channel></rss>".encode("koi8-r")
    assert parse_feed(body, BASE, "text/xml; charset=koi8-r").items[0].title == "Золото"


def test_entities_expand_one_level_within_an_allowance_and_never_from_outside(server):
    laughs = "".join(f'<!ENTITY l{n + 1} "{f"&l{n};" * 10}">' for n in range(12))
    outside = f'<!ENTITY out SYSTEM "{server.serve("/secret", "hush")}">'
    doctype = f'<!DOCTYPE rss [<!ENTITY l0 "lol"><!ENTITY big "{"x" * 50_000}">{laughs}{outside}]>'
    item = f"<item><title>&l0; &l12; &out;</title><description>{'&big;' * 50_000}</description></item>"
    found = only(f"{doctype}<rss><channel>{item}</channel></rss>".encode())
    assert found.title == f"lol {'&l11;' * 10} &out;"
    assert len(found.text) <= MAX_EXPANSION
    assert server.requests == []


def test_feeds_past_the_limits_are_refused():
    with pytest.raises(SourceError, match="limit of 32 MB"):
        parse_feed(gzip.compress(b" " * (MAX_FEED_BYTES // 8), 1) * 100)
    for body in (rss("<item/>" * (MAX_ENTRIES + 1)), json.dumps({"items": [{}] * (MAX_ENTRIES + 1)}).encode()):
        with pytest.raises(SourceError, match="limit of 50,000 entries"):
            parse_feed(body)


def test_json_feed_items_survive_fields_of_the_wrong_type():
    entries = [
        {
            "id": 1,
            "url": "/1",
            "content_html": "<p>Gold</p>",
            "tags": ["a", 2],
            "date_published": "2026-01-02T03:04:05Z",
        },
        {"id": None, "title": ["x"], "content_text": "Vec<T>", "authors": "me", "date_published": 5},
        "stray",
    ]
    first, second = parse_feed(json.dumps({"author": {"name": "Ana"}, "items": entries}).encode(), BASE).items
    assert (first.guid, first.url, first.text, first.tags) == ("1", "https://site.example/1", "Gold", ("a",))
    assert (first.published.day, second.text, second.author, second.published) == (2, "Vec<T>", "Ana", None)


ELEMENTS = ["title", "link", "guid", "description", "image", "content", "author", "name", "category", "source", "width"]
SCRAPS = ["<link/>", "]]>", "-->", "<!", "<![", "<?", "&", "&#0;", "&#xD800;", "<", ">", "x", "http://[", "<item>"]
PIECES = [*SCRAPS, *(f"<{name}>" for name in ELEMENTS), *(f"</{name}>" for name in ELEMENTS)]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_mess_in_one_entry_costs_the_entries_around_it(pieces):
    first, last = entry("First", "a &amp; b", guid=1), entry("Last", link="https://a.example/?a&b")
    items = parse_feed(rss(first, f"<item>{''.join(pieces)}</item>", last)).items
    assert [items[0], items[-1]] == parse_feed(rss(first, last)).items


def test_a_malformed_entry_is_still_read_and_one_that_cannot_be_is_reported():
    feed = parse_feed(rss("<item><title>Loose</title><x:y>z</item>", "<item></width></item>", head="<ttl>5</ttl>"))
    assert ([item.title for item in feed.items], feed.title, feed.ttl) == (["Loose"], "Test feed", 300)
    assert "1 of its entries cannot be read" in feed.flaw


def test_public_feeds_give_the_entries_titles_and_links_that_another_parser_finds(public_data):
    readings = sorted(public_data.glob("feeds/*/*.serde.json"))
    assert readings
    for reading in readings:
        suffix = ".json" if reading.parent.name == "jsonfeed" else ".xml"
        items = parse_feed(reading.with_name(reading.name.replace(".serde.json", suffix)).read_bytes(), BASE).items
        for item, expected in zip(items, json.loads(reading.read_bytes())["entries"], strict=True):
            assert item.title == " ".join((expected["title"] or {"content": ""})["content"].split()), reading.name
            for link in expected["links"][:1]:
                wanted = urljoin(BASE, link["href"]).partition("?utm_")[0]
                assert item.url.lower().rstrip("/") == wanted.lower().rstrip("/"), reading.name


@pytest.mark.parametrize(
    ("feed", "link", "cleaned"),
    [
        ("/feed/hush", "#1", "/feed/#1"),
        ("/feed/hush.xml?key=hush", "?id=1", "/feed/?id=1"),
        ("/u/hush7f3a9c2e41b0/posts/rss.xml", "1.html", "/u/1.html"),
        ("/2026/annual-report-2026/rss.xml", "1.html", "/2026/annual-report-2026/1.html"),
        ("/rss?feed_token=hu%73h&author=7", "https://site.example/1?author=7&feed_token=hush", "/1?author=7"),
    ],
)
def test_a_link_takes_on_no_secret_from_its_feeds_address(feed, link, cleaned):
    (item,) = parse_feed(rss(entry("Gold", link=link)), f"https://ana:hush@site.example{feed}").items
    assert item.url == f"https://site.example{cleaned}"


def test_the_source_of_an_entry_stands_in_for_its_author():
    source = '<source url="https://wire.example/rss">The Wire</source>'
    assert only(rss(entry("a", extra=source))).author == "The Wire"
    assert only(rss(entry("a", extra=f"{source}<author>Ana</author>"))).author == "Ana"
    copied = "<title>a</title><source><title>Blog</title><author><name>Bo</name></author></source>"
    assert only(atom(copied)).author == "Bo"


def test_a_feed_that_is_titled_with_its_address_has_no_title():
    assert parse_feed(rss(title="Feed at https://site.example/hush")).title == ""
