"""Scores how much each term says about the labels, from counts of the items that hold it."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from alertd.learning.classifiers.corpus import Rows, Scores, Truth


class Contingency(NamedTuple):
    """Every term's two-by-two table against one label."""

    both: Scores
    with_term: Scores
    with_label: float
    total: float


def entropy(*counts: Scores | float) -> Scores:
    """Returns the entropy in bits."""
    total = sum(counts)
    return np.asarray(sum(entr(count / total) for count in counts) / np.log(2))


def ratio(above: Scores, below: Scores | float) -> Scores:
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=np.asarray(below) > 0)


def chi_square(t: Contingency) -> Scores:
    margins = t.with_term * (t.total - t.with_term) * t.with_label * (t.total - t.with_label)
    return ratio(t.total * (t.both * t.total - t.with_term * t.with_label) ** 2, margins)


def _separate_entropies(t: Contingency) -> Scores:
    return entropy(t.with_term, t.total - t.with_term) + entropy(t.with_label, t.total - t.with_label)


def information_gain(t: Contingency) -> Scores:
    neither = t.total - t.with_term - t.with_label + t.both
    return _separate_entropies(t) - entropy(t.both, t.with_term - t.both, t.with_label - t.both, neither)


def likelihood_ratio(t: Contingency) -> Scores:
    """Returns G², which is the information gain in another unit."""
    return np.asarray(2 * t.total * np.log(2) * information_gain(t))


def symmetric_uncertainty(t: Contingency) -> Scores:
    return ratio(2 * information_gain(t), _separate_entropies(t))


def pmi(t: Contingency) -> Scores:
    """Returns pointwise mutual information, cut at zero.

    Otherwise its average over labels is highest for the terms that say nothing.
    """
    return np.log2(np.maximum(ratio(t.both * t.total, t.with_term * t.with_label), 1))


def _averaged(score: Callable[[Contingency], Scores]) -> Callable[[Iterator[Contingency]], Scores]:
    def average(tables: Iterator[Contingency]) -> Scores:
        weighted, weights = np.zeros(1), 0.0
        for table in tables:
            weighted, weights = weighted + table.with_label * score(table), weights + table.with_label
        return weighted / weights

    return average


def _one_table(tables: Iterator[Contingency]) -> Scores:
    """Returns the chi-square of the table with a column per label and rows for holding the term or not."""
    holding, squares, total = np.zeros(1), np.zeros(1), 0.0
    for table in tables:
        holding, squares = holding + table.both, squares + table.both**2 / table.with_label
        total += table.with_label
    share = holding / total
    return ratio(squares - holding * share, share * (1 - share))


RANKINGS: Mapping[str, Callable[[Iterator[Contingency]], Scores]] = {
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
        Contingency(present[np.flatnonzero(label)].sum(axis=0), with_term, float(label.sum()), float(len(label)))
        for label in truth.T
        if label.any()
    )
    return RANKINGS[ranking](tables)


def best_first(ranking: str, counts: csr_array, truth: Truth) -> Rows:
    """Sorts the columns by falling score. Among equals the commoner term comes first."""
    scores = term_scores(ranking, counts, truth).round(10)
    return np.lexsort((-(counts > 0).sum(axis=0), -scores))
