"""Each case is a series of polls of one feed, with the number of new items that each must give."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd import Item
from alertd.app.retention import prune
from alertd.sources.fingerprints import fingerprints_of
from alertd.sources.identity import identify
from tests.support.feed_server import entry, rss

NOW = datetime.now(UTC).replace(microsecond=0)
HOME = "https://site.example/advisories"
TITLES = ["Gold miners strike", "Bank buys gold", "Gold coins found", "Thieves take gold", "Gold tax dropped"]
BODIES = [
    "Workers at three pits walked out on Monday after talks over pay and shift lengths broke down again",
    "The central lender added forty tonnes to its reserves, its largest purchase since the currency crisis",
    "A farmer ploughing near the river turned up a clay pot that archaeologists date to late antiquity",
    "Police are looking for two men who cut through the roof of an airport warehouse during the night",
    "Parliament voted narrowly to abolish the levy that jewellers had blamed for driving trade abroad",
]


def story(n, **changes):
    fields = {
        "title": TITLES[n],
        "text": BODIES[n],
        "link": f"https://site.example/{n}",
        "guid": f"g{n}",
        "date": at(n),
    }
    return entry(**fields | {name: value(n) if callable(value) else value for name, value in changes.items()})


def stories(*numbers, **changes):
    return [story(n, **changes) for n in numbers]


def at(hours):
    return NOW - timedelta(hours=100 - hours)


def restored(guid, hour, **changes):
    fields = {"title": "Gold service restored", "text": "All systems work again.", "link": HOME}
    return entry(**fields | {"guid": guid, "date": hour and at(hour)} | changes)


def points(count):
    return lambda n: f"Points: {count + n}<img src='https://cdn.example/{count}.png'> https://t.example/x{count}"


def renamed(n):
    return f"new{n}"


def announced(n, version, kind, text=None, **changes):
    id = f"2601.0000{n}"
    text = f"arXiv:{id}v{version} Announce Type: {kind} \nAbstract: {text or BODIES[n]}"
    return story(n, text=text, link=f"https://arxiv.org/abs/{id}", guid=f"oai:arXiv.org:{id}v{version}", **changes)


CASES = {
    "every guid is new": [(stories(0, 1, 2), 3), (stories(0, 1, 2, guid=renamed), 0)],
    "the guid of the only entry is new": [(stories(0), 1), (stories(0, guid=renamed), 0)],
    "every guid is new, and so is one story": [(stories(0, 1, 2), 3), (stories(1, 2, 3, guid=renamed), 1)],
    "every guid and every date is new": [(stories(0, 1), 2), (stories(0, 1, guid=renamed, date=at(50)), 0)],
    "every guid and every body is new": [(stories(0, 1, 2), 3), (stories(0, 1, 2, guid=renamed, text="Read on"), 0)],
    "guids are new at each fetch under one link": [
        (stories(0, 1, 2, link=HOME), 3),
        (stories(0, 1, 2, 3, link=HOME, guid=renamed, date=at(50)), 1),
        (stories(1, 2, 3, link=HOME, guid=lambda n: f"again{n}", date=at(51)), 0),
    ],
    "http becomes https": [
        (stories(0, 1, link=lambda n: f"http://site.example/{n}", guid=lambda n: f"http://site.example/{n}"), 2),
        (stories(0, 1, guid=lambda n: f"https://site.example/{n}"), 0),
    ],
    "the site moves, without dates": [
        (stories(0, 1, 2, date=None), 3),
        (stories(0, 1, 2, 3, date=None, guid=renamed, link=lambda n: f"https://moved.example/p/{n}"), 1),
    ],
    "guids disappear and return": [(stories(0, 1), 2), (stories(0, 1, guid=None), 0), (stories(0, 1, 2), 1)],
    "a title is edited under a new guid": [
        (stories(0, 1), 2),
        ([story(0), story(1, title="Central bank piles up gold", guid="x", text=BODIES[1] + ", it said")], 0),
    ],
    "title and link are edited under the same guid": [
        (stories(0, 1), 2),
        ([story(0), story(1, title="Lender piles up gold", link="https://site.example/piles", date=at(9))], 0),
    ],
    "title and body are rewritten under the same guid and link": [
        (stories(0, 1), 2),
        ([story(0), story(1, title=TITLES[4], text=BODIES[4])], 0),
    ],
    "one guid on all, and dates invalid": [
        (stories(0, guid="one", date="never"), 1),
        (stories(1, guid="one", date="never"), 1),
        (stories(0, 1, 2, guid="one", date="never"), 1),
        (stories(3, 2, guid="one", date="never"), 1),
    ],
    "guids are positions": [
        ([story(n, guid=place) for place, n in enumerate((1, 0))], 2),
        ([story(n, guid=place) for place, n in enumerate((2, 1, 0))], 1),
        ([story(n, guid=place) for place, n in enumerate((3, 2, 1))], 1),
    ],
    "guids are positions, and entries come from one template on one day": [
        ([story(n, guid=place, text=f"{BODIES[0]} {n}", date=at(1)) for place, n in enumerate(ids)], new)
        for ids, new in (((1, 0), 2), ((2, 1), 1), ((3, 2, 1), 1))
    ],
    "one guid, one entry at a time, and no links or dates": [
        (stories(n, guid=1, link=None, date=None), 1) for n in (0, 1)
    ],
    "one guid and link, one entry at a time, and no dates": [
        (stories(n, guid=1, link=HOME, date=None), new) for n, new in ((0, 1), (1, 1), (1, 0), (2, 1), (0, 0))
    ],
    "one guid and title, one entry at a time, and no dates": [
        (stories(n, guid=1, title="Gold news", date=None), 1) for n in (0, 1, 2)
    ],
    "one guid and link, and one release at a time from a template": [
        ([restored(1, n, title=f"Gold {n}.0 is out", text=f"Version {n}.0 can be downloaded")], 1) for n in (1, 2, 3)
    ],
    "one link, one advisory at a time from a template, and no dates": [
        ([restored(n, None, title=f"Gold advisory {n}", text=f"Update to 2.{n} now")], 1) for n in (1, 2, 3)
    ],
    "one guid, and one advisory at a time from a template on one day": [
        ([restored(1, 1, title=f"Gold advisory {n}", text="", link=f"{HOME}/{n}")], 1) for n in (1, 2, 3)
    ],
    "an undated status feed replaces its posts with the same words under new links": [
        ([restored(n, None, link=f"{HOME}/{n}") for n in ids], 2) for ids in ((1, 2), (3, 4))
    ],
    "the only entry is edited, and has no date": [
        (stories(0, date=None), 1),
        (stories(0, date=None, title="Gold pits stand idle", text=BODIES[0] + ", unions said"), 0),
        (stories(0, date=None, title="Gold pits stand idle", text=BODIES[1]), 0),
    ],
    "one link on all": [(stories(0, 1, link=HOME), 2), (stories(1, 2, link=HOME), 1), (stories(1, 2, link=HOME), 0)],
    "one link on all, no guids and no dates": [
        (stories(0, link=HOME, guid=None, date=None), 1),
        (stories(1, link=HOME, guid=None, date=None), 1),
        (stories(2, 1, 0, link=HOME, guid=None, date=None), 1),
    ],
    "advisories from one template, on one day, under one link and title": [
        ([restored(n, 1, text=f"A flaw in the parser lets attackers run code: CVE-2026-{n}") for n in ids], new)
        for ids, new in (((1, 2), 2), ((2, 3), 1), ((4, 5), 2))
    ],
    "advisories with one body, under one link": [
        ([restored(None, 1, title=f"Gold advisory {n}", text=BODIES[0]) for n in ids], new)
        for ids, new in (((1, 2), 2), ((2, 3), 1), ((4,), 1))
    ],
    "no guid, and bodies that change at each fetch": [
        (stories(0, 1, guid=None, text=points(10)), 2),
        (stories(0, 1, 2, guid=None, text=points(25)), 1),
    ],
    "no guid, link or date, and bodies that change at each fetch": [
        (stories(0, 1, guid=None, link=None, date=None, text=points(10)), 2),
        (stories(0, 1, 2, guid=None, link=None, date=None, text=points(25)), 1),
    ],
    "no guid, and dates that change at each fetch": [
        (stories(0, guid=None), 1),
        (stories(0, 1, guid=None, date=at(50)), 1),
        (stories(0, 1, guid=None, date=at(51)), 0),
    ],
    "no guid, and a session in every link": [
        (stories(0, 1, guid=None, link=lambda n: f"https://site.example/{n}?sid=a"), 2),
        (stories(0, 1, 2, guid=None, link=lambda n: f"https://site.example/{n}?sid=b"), 1),
    ],
    "bodies alone": [
        ([entry(text=f"gold {BODIES[n]} ({likes} likes)") for n in ids], new)
        for ids, likes, new in (((0, 1), 3, 2), ((0, 1, 2), 7, 1), ((1, 2, 3), 7, 1))
    ],
    "the same story gets a new opaque link and guid": [
        (stories(0, 1), 2),
        ([story(0), story(1, guid="CBMi2", link="https://news.example/articles/CBMi2")], 0),
    ],
    "a status feed repeats itself beside the earlier post": [
        ([restored("a", 1)], 1),
        ([restored("b", 2), restored("a", 1)], 1),
    ],
    "a status feed repeats a post that has left": [
        ([restored("a", 1), story(0)], 2),
        ([restored("b", 2), story(0)], 1),
        ([restored("c", 3)], 1),
    ],
    "a status feed repeats itself without dates": [
        ([restored("a", None), story(0, link=HOME)], 2),
        ([restored("b", None), story(0, link=HOME)], 1),
    ],
    "a status feed repeats itself without guids": [
        ([restored(None, 1), story(0, link=HOME, guid=None)], 2),
        ([restored(None, 2), story(0, link=HOME, guid=None)], 1),
    ],
    "a status feed replaces both its posts with the same words": [
        ([restored("a", 1, title="Gold outage"), restored("b", 2)], 2),
        ([restored("c", 3, title="Gold outage"), restored("d", 4)], 2),
    ],
    "a copy under a new guid stands beside the original": [(stories(0), 1), ([story(0), story(0, guid="copy")], 1)],
    "a rolling release returns with a new date and a new body": [
        ([story(0), story(1)], 2),
        ([story(0, text=BODIES[2], date=at(10)), story(1)], 1),
        ([story(0, text=BODIES[2] + ", it said", date=at(11)), story(1)], 0),
        ([story(0, text=BODIES[3], date=at(20)), story(1)], 1),
        ([story(0, text=BODIES[3] + " again", date=at(20)), story(1)], 0),
    ],
    "a rolling release has the feed to itself": [(stories(0, text=BODIES[n], date=at(n)), 1) for n in range(4)],
    "a rolling release has no guid": [(stories(0, guid=None, text=BODIES[n], date=at(n)), 1) for n in range(3)],
    "all entries are rolling releases": [
        (stories(0, 1, 2, text=lambda n, day=day: BODIES[(n + day) % 5], date=at(day)), 3) for day in range(3)
    ],
    "a rolling release keeps its date, and says when it was updated": [
        ([story(0, text=BODIES[n], extra=f"<updated>{at(n).isoformat()}</updated>"), story(4)], new)
        for n, new in ((0, 2), (1, 1), (2, 1))
    ],
    "an advisory gains a new date and a long addition": [
        (stories(0, 1), 2),
        ([story(0, text=" ".join((BODIES[0], BODIES[2], BODIES[3])), date=at(9)), story(1)], 0),
    ],
    "an empty entry gains a new date and a body": [(stories(0, 1, text=""), 2), ([story(0, date=at(9))], 0)],
    "a paper is announced again in a second version": [
        ([announced(0, 1, "new"), announced(1, 1, "new")], 2),
        ([announced(0, 1, "cross", date=at(30))], 0),
        ([announced(2, 1, "new"), announced(0, 2, "replace", title="Gold, revisited", text=BODIES[4], date=at(50))], 1),
        ([announced(3, 2, "replace"), announced(3, 1, "new")], 1),
    ],
    "a paper's versions have links of their own": [
        ([story(0, link=link, guid=link, date=at(version), text=BODIES[version])], int(version == 1))
        for start in ("http://arxiv.org/abs/2601.00001v", "https://www.medrxiv.org/content/10.1101/2026.01.02.123456v")
        for version, link in ((1, f"{start}1"), (2, f"{start}2?rss=1"))
    ],
    "an entry is listed twice": [(stories(0, 0, 1), 2), (stories(1, 0, 0), 0)],
    "tracking parameters come and go": [
        (stories(0, guid=None, link="https://site.example/0?utm_campaign=monday"), 1),
        (stories(0, guid=None, link="https://site.example/0?utm_campaign=friday"), 0),
    ],
}


@pytest.fixture
def reader(server, follow):
    return follow(news=server.url("/feed"))


@pytest.mark.parametrize("case", CASES)
def test_each_item_alerts_once_when(case, server, reader):
    found = []
    for entries, _ in CASES[case]:
        server.serve("/feed", rss(*entries))
        found.append(reader.poll().new)
    assert found == [new for _, new in CASES[case]]
    assert len(reader.alerts) == sum(found)


def test_pruned_items_do_not_return_after_the_feed_was_empty_once(server, follow):
    reader = follow("platinum", news=server.serve("/feed", rss(*stories(0, 1))))
    reader.poll()
    assert prune(reader.app, NOW.timestamp() + 365 * 86400) == 2
    server.serve("/feed", rss())
    assert reader.poll().error is None
    server.serve("/feed", rss(*stories(0, 1, 2)))
    reader.poll()
    assert [item.title for item in reader.items] == [TITLES[2]]


def test_an_item_that_is_edited_until_it_matches_alerts_once(server, reader):
    for text, decisions in (("Silver rose.", 0), ("Silver and gold rose.", 1), ("Gold rose most of all.", 0)):
        server.serve("/feed", rss(story(0, title="Metals", text=text)))
        assert reader.poll().decisions == decisions
    assert [item.text for item in reader.items] == ["Gold rose most of all."]


def test_wrapped_links_are_unwrapped_before_site_filters_see_them(server, follow):
    wrapped = "https://www.google.com/url?rct=j&url=https://mine.example/a%3Fid%3D7%26utm_source%3Dx&ct=ga"
    reader = follow("site:mine.example", news=server.serve("/feed", rss(story(0, link=wrapped))))
    assert reader.poll().decisions == 1
    assert reader.items[0].url == "https://mine.example/a?id=7"


def test_a_feed_of_more_than_one_batch_under_one_guid_and_link_is_known_again(server, reader):
    entries = [restored("one", 1, text=f"Incident {n}") for n in range(600)]
    for listed, new in ((entries[:599], 599), (entries[::-1], 1)):
        server.serve("/feed", rss(*listed))
        assert reader.poll().new == new


parts = st.sampled_from(["", "a", "b", "c"])
marks = st.builds(
    Item,
    guid=parts,
    url=parts,
    title=parts,
    text=st.sampled_from(BODIES),
    published=st.sampled_from([None, at(1), NOW]),
).map(fingerprints_of)


@given(st.lists(marks, unique=True, max_size=8), st.lists(marks, unique=True, max_size=8))
def test_no_two_entries_are_one_old_item_and_an_unchanged_entry_is_never_new(entries, olds):
    pairs = identify(entries, dict(enumerate(olds)))
    assert len(set(pairs.values())) == len(pairs)
    assert all(olds[pairs[position]] == one for position, one in enumerate(entries) if one in olds)
