"""How much each term says about the labels, from counts of the items that hold it."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from alertd.learning.classifiers.corpus import Rows, Scores, Truth


class Table(NamedTuple):
    """Every term's two-by-two table against one label."""

    both: Scores
    with_term: Scores
    with_label: float
    total: float


def entropy(*counts: Scores | float) -> Scores:
    """In bits."""
    total = sum(counts)
    return np.asarray(sum(entr(count / total) for count in counts) / np.log(2))


def ratio(above: Scores, below: Scores | float) -> Scores:
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=np.asarray(below) > 0)


def chi_square(t: Table) -> Scores:
    margins = t.with_term * (t.total - t.with_term) * t.with_label * (t.total - t.with_label)
    return ratio(t.total * (t.both * t.total - t.with_term * t.with_label) ** 2, margins)


def _separate_entropies(t: Table) -> Scores:
    return entropy(t.with_term, t.total - t.with_term) + entropy(t.with_label, t.total - t.with_label)


def information_gain(t: Table) -> Scores:
    neither = t.total - t.with_term - t.with_label + t.both
    return _separate_entropies(t) - entropy(t.both, t.with_term - t.both, t.with_label - t.both, neither)


def likelihood_ratio(t: Table) -> Scores:
    """G², which is the information gain in another unit."""
    return np.asarray(2 * t.total * np.log(2) * information_gain(t))


def symmetric_uncertainty(t: Table) -> Scores:
    return ratio(2 * information_gain(t), _separate_entropies(t))


def pmi(t: Table) -> Scores:
    """Cut at zero: otherwise its average over labels is highest for the terms that say nothing."""
    return np.log2(np.maximum(ratio(t.both * t.total, t.with_term * t.with_label), 1))


def _averaged(score: Callable[[Table], Scores]) -> Callable[[Iterator[Table]], Scores]:
    def average(tables: Iterator[Table]) -> Scores:
        weighted, weights = np.zeros(1), 0.0
        for table in tables:
            weighted, weights = weighted + table.with_label * score(table), weights + table.with_label
        return weighted / weights

    return average


def _one_table(tables: Iterator[Table]) -> Scores:
    """Chi-square of the table with a column per label and rows for holding the term or not."""
    holding, squares, total = np.zeros(1), np.zeros(1), 0.0
    for table in tables:
        holding, squares = holding + table.both, squares + table.both**2 / table.with_label
        total += table.with_label
    share = holding / total
    return ratio(squares - holding * share, share * (1 - share))


RANKINGS: Mapping[str, Callable[[Iterator[Table]], Scores]] = {
    "chi-square": _averaged(chi_square),
    "chi-square-table": _one_table,
    "likelihood-ratio": _averaged(likelihood_ratio),
    "pmi": _averaged(pmi),
    "weighted-pmi": _averaged(lambda t: t.both * pmi(t)),
    "information-gain": _averaged(information_gain),
    "symmetric-uncertainty": _averaged(symmetric_uncertainty),
    "frequency": lambda tables: next(tables).with_term,
}


def term_scores(ranking: str, counts: csr_array, truth: Truth) -> Scores:
    present = (counts > 0).astype(np.float64)
    with_term = present.sum(axis=0)
    tables = (
        Table(present[np.flatnonzero(label)].sum(axis=0), with_term, float(label.sum()), float(len(label)))
        for label in truth.T
        if label.any()
    )
    return RANKINGS[ranking](tables)


def best_first(ranking: str, counts: csr_array, truth: Truth) -> Rows:
    """The columns by falling score. Among equals the commoner term comes first."""
    scores = term_scores(ranking, counts, truth).round(10)
    return np.lexsort((-(counts > 0).sum(axis=0), -scores))
