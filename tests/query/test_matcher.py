import gc
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from alertd import Item, Matcher, QueryError
from alertd.base.errors import UsageError
from alertd.query.gates import Gates
from alertd.query.rule import Rule
from alertd.text import tokens
from tests.query.strategies import acceptable_queries, random_item


def test_equal_queries_each_get_their_position():
    assert Matcher(["oil", "gold", "oils", "oil"]).match([Item(text="oil"), Item()]) == [[0, 2, 3], []]


def test_no_queries_or_no_items_give_no_matches():
    assert Matcher([]).match([Item(text="oil")]) == [[]]
    assert Matcher(["oil"]).match([]) == []


def test_pairs_are_in_order_of_row_and_position():
    batch = tokens.tokenize([Item(text="gold"), Item(), Item(text="gold oil")], "en")
    rows, positions = Matcher(["oil", "gold"]).pairs(batch)
    assert (rows.tolist(), positions.tolist()) == ([0, 2, 2], [1, 0, 1])


def test_an_unknown_language_or_a_lone_string_is_refused():
    with pytest.raises(UsageError, match="Unknown language 'english'"):
        Matcher(["oil"], "english")
    with pytest.raises(UsageError, match="list of queries"):
        Matcher("oil")


def test_adding_queries_equals_building_with_them():
    rng = random.Random(5)
    queries = [query.text for query in acceptable_queries(rng, 260)]
    items = [random_item(rng, number) for number in range(30)]
    matcher = Matcher(queries[:220])
    matcher.match(items)
    assert [matcher.add(queries[n : n + 10]) for n in (220, 230, 240, 250)][1] == range(230, 240)
    expected = Matcher(queries).match(items)
    assert matcher.match(items) == expected
    pairs = zip(*matcher.pairs(tokens.tokenize(items, "en")), strict=True)
    assert list(pairs) == [(row, position) for row, positions in enumerate(expected) for position in positions]


def test_a_rules_limits_rule_out_the_same_items_in_a_matcher():
    rng = random.Random(6)
    rules = [rule for query in acceptable_queries(rng, 300) if (rule := Rule(query.text, "en")).has_limits]
    items, limits = [random_item(rng, number) for number in range(30)], [rule.as_limit() for rule in rules]
    assert {must_match for _, must_match in limits} == {True, False}
    for item, matched in zip(items, Matcher([part for part, _ in limits]).match(items), strict=True):
        broken = [(position in matched) != must_match for position, (_, must_match) in enumerate(limits)]
        assert broken == [rule.ruled_out_by(item) is not None for rule in rules]


def test_a_bad_query_adds_nothing():
    matcher = Matcher(["oil"])
    with pytest.raises(QueryError):
        matcher.add(["gold", "(gold"])
    assert matcher.add(["gold"]) == range(1, 2)
    assert matcher.match([Item(text="oil gold")]) == [[0, 1]]


def test_queries_move_away_from_a_word_that_turns_out_common(monkeypatch):
    looks, adapt = [], Gates._adapt
    monkeypatch.setattr(Gates, "_adapt", lambda gates, cells: (looks.append(gates._vain_looks), adapt(gates, cells)))
    matcher = Matcher([f"government w{n}" for n in range(1000)])
    for _ in range(3):
        assert matcher.match([Item(text="government w7")] * 20) == [[7]] * 20
    assert looks[0] > 10_000
    assert looks[-1] == 0


def test_threads_can_share_a_matcher_while_the_lexicon_is_replaced(monkeypatch):
    monkeypatch.setattr(tokens, "LEXICON_BYTES", 20_000)
    matcher = Matcher([f'"w{n} mergers" OR author:w{n}x' for n in range(200)])
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: matcher.match([Item(text=f"new{n} w{n} mergers", author=f"a{n}")]), range(200))
        assert list(found) == [[[n]] for n in range(200)]


def test_memory_stays_bounded_as_new_words_keep_coming(monkeypatch):
    monkeypatch.setattr(tokens, "LEXICON_BYTES", 300_000)
    matcher = Matcher(["word*"])
    gc.collect()
    tracemalloc.start()
    try:
        for batch in range(100):
            assert matcher.match([Item(text=" ".join(f"word{batch}x{n}" for n in range(200)))]) == [[0]]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000  # keeping them all takes about eight times that
