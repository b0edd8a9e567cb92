import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from alertd import Item
from alertd.learning.calibration import fit_shifts
from alertd.learning.columns import WIDTH, ColumnSet
from alertd.learning.features import MOST_WORDS, vectorize
from alertd.learning.habits import Evidence
from alertd.text.tokens import tokenize


def vectors(*titles, language="en"):
    return vectorize(tokenize([Item(title=title) for title in titles], language))


def likeness(first, second, language="en"):
    both = vectors(first, second, language=language)
    return (both @ both.T).toarray()[0, 1]


def test_related_words_are_alike_through_their_stems_and_their_pieces():
    assert likeness("mergers", "merger") > likeness("nephritis", "nephrotic") > likeness("nephritis", "football") == 0


def test_in_chinese_the_order_of_letters_counts():
    assert likeness("上海银行", "上海", "zh") > likeness("海上银行", "上海", "zh") > 0


def test_only_an_article_s_opening_is_read():
    opening = "gold " * MOST_WORDS
    both = vectorize(tokenize([Item(text=opening), Item(text=opening + "silver " * 1000)], "en"))
    assert (both[[0]] != both[[1]]).nnz == 0


@settings(max_examples=40)
@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_a_vector_has_unit_length_or_none_and_does_not_depend_on_its_batch(titles):
    together = vectors(*titles)
    for row, title in enumerate(titles):
        alone = vectors(title)
        assert (together[[row]] != alone).nnz == 0
        assert alone.data @ alone.data == pytest.approx(float(alone.nnz > 0), abs=1e-5)


@pytest.mark.parametrize("count", [1, 300])
def test_selecting_columns_equals_indexing_for_few_rows_and_for_many(news, count):
    terms = vectorize(tokenize(news.items(count, "cats"), "en"))
    columns = np.unique([0, WIDTH - 1, *terms.indices[::3]])
    assert (ColumnSet(columns).select(terms) != terms[:, columns]).nnz == 0


def test_calibration_finds_the_most_probable_log_odds():
    def improbability(log_odds):
        meant = 1 / (1 + np.exp(-log_odds))
        yes = meant * (1 - 0.04) + (1 - meant) * 0.04
        return (log_odds - 1.5) ** 2 / (2 * 4) - 2 * np.log(yes) - 6 * np.log(1 - yes)

    evidence = Evidence(np.arange(8), np.log(0.96 / 0.04) * np.repeat([1, -1], [2, 6]), np.ones(8), np.ones(8))
    [shift] = fit_shifts(np.full((8, 1), 2.0), np.full(8, 1.5), evidence)
    assert 1.5 + 2 * shift == pytest.approx(minimize_scalar(improbability, (-2, 2)).x, abs=0.05)
