import random
import time
from dataclasses import replace

import pytest

from alertd import Item, Matcher, QueryError
from alertd.deciding.intake import Arrival
from alertd.store import erasure, items
from alertd.workspace import search as searching
from alertd.workspace.indexing import shrink_index
from alertd.workspace.search import search
from tests.query.cases import CASES
from tests.query.strategies import acceptable_queries, random_item

CONFIG = """
[sources.wire]
[sources.lwn]
[sources.letters]
users = ["bo"]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold"
[users.bo]
email = "bo@example.org"
"""


@pytest.fixture
def app(open_app):
    return open_app(CONFIG)


def store(app, new=(), source="wire", edited=None):
    app.intake.take([Arrival(app.roster.source(source), list(new), lambda ids: None, edited or {})])


def find(app, query, language="en", user="ana", **options):
    return search(app.db, app.roster.user(user), query, language, **options)


def titles(app, query, **options):
    return [stored.item.title for stored in find(app, query, **options).items]


def assert_same_as_matcher(app, queries, language):
    stored = list(items.every(app.db))[::-1]
    matched = Matcher(queries, language).match(each.item for each in stored)
    for position, query in enumerate(queries):
        found = find(app, query, language, limit=len(stored))
        expected = [each.id for each, positions in zip(stored, matched, strict=True) if position in positions]
        assert ([each.id for each in found.items], found.complete) == (expected, True), (query, language)


def delete_all_but(app, kept_id):
    with app.db.write():
        app.db.execute("DELETE FROM items WHERE id != ?", [kept_id])


def test_search_equals_the_matcher_on_random_queries(app):
    rng = random.Random(1)
    for item in (random_item(rng, number) for number in range(100)):
        store(app, [item], item.source)
    assert_same_as_matcher(app, [query.text for query in acceptable_queries(rng, 300)], "en")


def test_search_equals_the_matcher_in_every_language_whatever_the_items_were_stored_in(app):
    examples = [example for case in CASES for example in (*case.yes, *case.no)]
    store(app, [replace(example, tags=(*example.tags, "all")) for example in examples])
    for language in {case.language for case in CASES}:
        queries = [case.query for case in CASES if case.language == language]
        assert_same_as_matcher(app, queries + [f"tag:all -({query})" for query in queries], language)


def test_a_user_finds_nothing_from_another_users_source(app):
    store(app, [Item(url="https://a.example/1", title="public gold")])
    store(app, [Item(url="https://a.example/2", title="private gold")], "letters")
    letters = app.roster.source("letters").id
    for query in ("gold", "url:a.example", "gold OR source:letters"):
        assert titles(app, query) == ["public gold"]
        assert titles(app, query, source_ids=[letters]) == []
        assert titles(app, query, user="bo") == ["private gold", "public gold"]
        assert titles(app, query, user="bo", source_ids=[letters]) == ["private gold"]


def test_pages_follow_each_other_without_gaps_or_repeats(app):
    store(app, [Item(title=f"{'gold' if n % 3 else 'oil'} {n}") for n in range(30)])
    pages = [find(app, "gold", limit=5)]
    while not pages[-1].complete:
        pages.append(find(app, "gold", limit=5, before_id=pages[-1].before_id))
    assert [len(page.items) for page in pages] == [5, 5, 5, 5]
    assert [s.item.title for page in pages for s in page.items] == [f"gold {n}" for n in range(29, 0, -1) if n % 3]


def test_a_fruitless_search_stops_early_says_so_and_can_go_on(app, monkeypatch):
    monkeypatch.setattr(searching, "EFFORT", 10_000)
    store(app, [Item(title="who"), *[Item(title="WHO")] * 200])
    found = find(app, "case:who")
    assert (found.items, found.complete) == ([], False)
    while not (found.items or found.complete):
        found = find(app, "case:who", before_id=found.before_id)
    assert [stored.item.title for stored in found.items] == ["who"]


def test_since_leaves_out_what_was_stored_earlier(app):
    store(app, [Item(title="old gold")])
    since = time.time()
    store(app, [Item(title="new gold")])
    assert titles(app, "gold", since=since) == ["new gold"]
    assert find(app, "gold", since=since).looked_back_to == since
    assert find(app, "gold").looked_back_to < since
    assert titles(app, "gold", since=time.time() + 60) == []


def test_an_edited_item_is_found_by_its_new_words_only(app):
    store(app, [Item(url="https://a.example/1", title="Talks begin")])
    store(app, edited={1: Item(url="https://a.example/1", title="Mergers agreed")})
    assert (titles(app, "merger"), titles(app, "talks")) == (["Mergers agreed"], [])


def test_a_renamed_source_is_found_under_its_new_name(app, open_app):
    store(app, [Item(title="first")])
    store(app, [Item(title="second")], "lwn")
    merged = open_app(CONFIG.replace("[sources.wire]\n[sources.lwn]", '[sources.lwn]\nwas = "wire"'))
    assert titles(merged, "source:lwn") == ["second", "first"]


def test_the_index_shrinks_when_items_are_deleted(app):
    def size():
        return app.db.value("PRAGMA page_count") - app.db.value("PRAGMA freelist_count")

    empty = size()
    for batch in range(5):
        store(
            app, [Item(title="mergers", text=" ".join(f"w{batch}x{n}y{k}ing" for k in range(20))) for n in range(100)]
        )
    full = size()
    delete_all_but(app, 1)
    shrink_index(app)
    assert size() - empty < (full - empty) / 20
    assert titles(app, "merger") == ["mergers"]


def test_a_word_that_was_swept_away_is_found_when_it_returns(app):
    for title in ("gold", "mergers", "mergers"):
        store(app, [Item(title=title)])
    delete_all_but(app, 1)
    shrink_index(app)
    store(app, [Item(title="mergers")])
    assert titles(app, "merger") == ["mergers"]


def test_no_word_of_a_forgotten_mailbox_stays_in_the_file(app):
    store(app, [Item(title="Zyzzyvas galore")], "letters")
    store(app, [Item(title=f"gold {n}") for n in range(50)])
    erasure.erase(app.db, [app.roster.user("bo").id], [])
    shrink_index(app, thoroughly=True)
    app.db.empty_log()
    assert b"yzzyva" not in app.db.path.read_bytes()


def test_a_new_language_catches_up_with_a_large_vocabulary(app):
    store(app, [Item(title="Häuser", text=" ".join(f"wort{n}x" for n in range(5000))), Item(title="Straßen")])
    assert titles(app, "haus OR strasse", language="de") == ["Straßen", "Häuser"]


@pytest.mark.parametrize(
    "query",
    [
        " OR ".join(f"word{n}" for n in range(2000)) + " OR gold",
        "gold " + " ".join(f"-url:x{n}" for n in range(2000)),
        "(gold OR (oil " * 30 + "gold" + "))" * 30,
        "(url:a OR (url:b " * 30 + "url:a" + "))" * 30,
        "gold -(oil OR (rate " * 20 + "gold" + "))" * 20,
        "gold -url:\ud83d\0 -source:';--",
    ],
    ids=["wide", "many addresses", "deep", "deep addresses", "deep exclusions", "odd characters"],
)
def test_extreme_queries_stay_within_what_sqlite_takes(app, query):
    store(app, [Item(url="https://a.example/", title="gold")])
    assert titles(app, query) == ["gold"]


def test_a_bad_query_is_refused(app):
    with pytest.raises(QueryError):
        find(app, "(gold")
