"""Text that is not an item's own stays out of it, and its own sentences stay in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd import Item
from alertd.sources.feeds.boilerplate import without_boilerplate
from alertd.sources.feeds.parsing import parse_feed
from alertd.sources.fingerprints import fingerprints_of
from tests.support.feed_server import entry, rss

NAME = "Copper Valley Gazette"
STORIES = {
    "Mr. Bell retires. Who is next?": "The head teacher leaves after thirty years.",
    "Bridge shut": "Engineers found cracks. Repairs will take a month […]",
    "Fair returns": "It opens on Friday, with fireworks!",
    "Copper mine to reopen": "Prices have made the old pit pay again.",
    "Library hours": "It now stays open until nine.",
}


def feed(template, count=5):
    listed = list(enumerate(STORIES.items()))[:count]
    links = [f"https://gazette.example/{n}" for n in range(count)]
    texts = [template.format(title=title, text=text, link=links[n]) for n, (title, text) in listed]
    return rss(*map(entry, STORIES, texts, links), title=NAME)


def texts(document):
    return [item.text for item in parse_feed(document).items]


WORDPRESS = f"<p>{{text}}</p><p>The post <a href='{{link}}'>{{title}}</a> appeared first on <a>{NAME}</a>.</p>"


@pytest.mark.parametrize(
    ("template", "count"),
    [
        (WORDPRESS, 5),
        (WORDPRESS, 1),
        (f"{{text}} Der Beitrag {{title}} erschien zuerst auf {NAME}.", 2),
        ("<p>{text}</p><p>The post {title} first appeared on The Valley's Paper.</p>", 4),
        ("<p>{text}</p><p>Read more at {link}</p>", 2),
        (f"{{text}} More from the {NAME}.", 3),
        ("<p>{text}</p><hr>© 2026 Valley Media<br>Terms<br>Privacy", 2),
        ("<p>{text}</p><p>Support local news. Become a member today!</p>", 4),
        ("<p>This story is free to read, thanks to our sponsors.</p><p>{text}</p>", 4),
        ("<p>{text}</p> <a href='{link}'>Continue reading...</a>", 4),
        ("{text} <a href='{link}'>Read more</a>", 4),
        (f"<p>{{text}}</p><p>投稿 {{title}} は {NAME} に最初に表示されました。</p>", 1),
    ],
)
def test_what_a_feed_adds_to_every_entry_is_taken_out(template, count):
    assert texts(feed(template, count)) == list(STORIES.values())[:count]


@pytest.mark.parametrize(
    ("template", "count"),
    [
        ("{text} The flaw is being exploited in the wild.", 3),
        ("{text}\nSeverity: critical", 5),
        ("{text} Fixed for everyone who runs the version in {title} or later. {text}", 5),
        ("{title} can now be downloaded from the usual mirrors. {text}", 5),
        (f"{{text}} The council went on to discuss {{title}} with the {NAME}.", 1),
        ("All systems are working again after the outage.", 5),
    ],
)
def test_a_real_sentence_stays_although_every_entry_has_it(template, count):
    expected = [template.format(title=title, text=text) for title, text in STORIES.items()]
    assert texts(feed(template, count)) == expected[:count]


def test_a_sentence_that_only_some_entries_share_stays_and_the_footer_after_it_goes():
    own = [f"Flaw {n} was found." + " It is being exploited in the wild." * (n < 7) for n in range(10)]
    footer = "<p>Subscribe to our advisories by mail.</p>"
    assert texts(rss(*(entry(f"Advisory {n}", f"<p>{text}</p>{footer}") for n, text in enumerate(own)))) == own


def test_a_sections_feed_loses_its_footer_even_where_a_title_is_spelt_otherwise():
    footer = f"<p>The post {{}} appeared first on {NAME}.</p>"
    first = entry("The post is late", "<p>The post office shuts.</p>" + footer.format("The post is late"))
    second = entry("It's open", "The post is back. " + footer.format("It’s open"))
    assert texts(rss(first, second, title=f"Town Archives - {NAME}")) == ["The post office shuts.", "The post is back."]


@pytest.mark.parametrize("own", [["It found cracks", "It has fireworks"], ['She said "No."', "He said “Yes!”"]])
def test_a_teaser_that_runs_into_its_footer_keeps_every_letter(own):
    listed = zip(STORIES, own, strict=False)
    entries = (entry(title, f"{text} The post {title} appeared first on {NAME}.") for title, text in listed)
    assert texts(rss(*entries, title=NAME)) == own


def test_a_signature_may_name_each_entrys_author_and_a_feed_with_a_stop_in_its_name():
    footer, authors = "It is so. The post {} by {} appeared first on St. Paul News.", {"Fair": "Ann", "Fire": "Bob"}
    entries = (entry(one, footer.format(one, name), extra=f"<author>{name}</author>") for one, name in authors.items())
    assert texts(rss(*entries, title="St. Paul News")) == ["It is so."] * 2


def test_one_entry_may_really_name_its_title_and_the_feed():
    own = ["It opens on Friday.", f"Crews fought all night. The Fire was first reported by the {NAME}."]
    assert texts(rss(entry("Fair", own[0]), entry("Fire", own[1]), title=NAME)) == own


def test_a_footer_matches_no_topic(server, follow):
    reader = follow("copper", news=server.serve("/feed", feed(WORDPRESS)))
    reader.poll()
    assert reader.alerts == ["Copper mine to reopen"]


@pytest.mark.parametrize("kind", ["new", "replace-cross"])
def test_arxivs_announcement_is_no_part_of_the_abstract(kind):
    text = f"arXiv:2601.00001v2 Announce Type: {kind} \nAbstract: We study gold. Announce Type: is a label."
    assert texts(rss(entry("Gold", text))) == ["We study gold. Announce Type: is a label."]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("AT&amp;amp;T", "AT&T"),
        ("It&amp;#8217;s &amp;quot;on&amp;quot;", 'It’s "on"'),
        ("Write &amp; as &amp;amp;", "Write & as &amp;"),
        ("R&amp;D; more", "R&D; more"),
    ],
)
@pytest.mark.parametrize("kind", ["", ' type="text"'])
def test_an_atom_title_that_is_escaped_twice_reads_as_it_was_meant(written, meant, kind):
    document = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title{kind}>{written}</title></entry></feed>'
    assert parse_feed(document.encode()).items[0].title == meant


def test_an_item_is_still_known_by_the_text_that_was_sent():
    sent = Item(
        url="https://arxiv.org/abs/2601.00001",
        title="AT&amp;T",
        text=f"arXiv:2601.00001v1 Announce Type: new\nAbstract: Gold.\nThe post AT&T appeared first on {NAME}.",
    )
    read = parse_feed(rss(entry("AT&amp;amp;T", sent.text, sent.url), title=NAME))
    assert (read.items[0].title, read.items[0].text) == ("AT&T", "Gold.")
    assert read.fingerprints[0].stored == fingerprints_of(sent).stored


words = st.lists(st.sampled_from(["Gold", " rose", ". ", "\n", NAME, "©", "\x01", "。"]), max_size=8).map("".join)


@given(st.lists(st.builds(Item, title=words, text=words), max_size=6), words)
def test_text_is_only_ever_taken_away(items, footer):
    items = [Item(title=item.title, text=item.text + footer) for item in items]
    for before, after in zip(items, without_boilerplate(items, NAME), strict=True):
        remaining = iter(before.text)
        assert all(character in remaining for character in after.text)
