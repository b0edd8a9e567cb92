import pytest

from alertd.learning.classifiers.searches import MOST_TRIALS, SEARCHES, search

GOOD = {0, 3, 7}


def merit(subset):
    return len(subset & GOOD) - 0.1 * len(subset - GOOD)


@pytest.mark.parametrize("name", SEARCHES)
def test_each_search_finds_the_useful_terms(name):
    assert set(search(name, merit, 8, seed=0)) == GOOD


@pytest.mark.parametrize("name", ["genetic", "swarm"])
def test_evolving_searches_beat_blind_draws(name):
    assert merit(set(search(name, merit, 60, seed=0))) > merit(set(search("random", merit, 60, seed=0)))


@pytest.mark.parametrize("name", ["random", "genetic", "swarm"])
def test_a_seed_fixes_the_result(name):
    def rugged(subset):
        return hash(tuple(sorted(subset))) % 10_007

    assert search(name, rugged, 40, seed=1) == search(name, rugged, 40, seed=1) != search(name, rugged, 40, seed=2)


def test_best_first_crosses_a_dip_that_stops_greedy_search():
    def pair(subset):
        return {(): 0, (0,): 1, (0, 1): 0.5, (0, 1, 2): 2}.get(tuple(sorted(subset)), -1)

    assert search("forward", pair, 4, seed=0) == [0]
    assert search("best-first", pair, 4, seed=0) == [0, 1, 2]


def test_re_ranking_reaches_a_term_that_helps_only_beside_another():
    def paired(subset):
        return (0 in subset) * (2 + (59 in subset)) - (59 in subset) * 0.5 - 0.01 * len(subset)

    assert search("linear-forward", paired, 60, seed=0) == [0]
    assert search("re-rank", paired, 60, seed=0) == [0, 59]


def test_a_search_stops_at_its_budget_with_the_best_so_far():
    tried = []
    assert search("forward", lambda subset: tried.append(1) or len(subset), 500, seed=0)
    assert len(tried) == MOST_TRIALS
    assert search("forward", len, 500, seed=0, seconds=-1) == []
