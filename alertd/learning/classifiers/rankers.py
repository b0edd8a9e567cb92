"""Makes a workbench classifier a topic's ranker, on the daemon's own vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from alertd.learning.classifiers.corpus import Rows, Scores, Truth, learnable
from alertd.learning.classifiers.methods import METHODS, Scorer, fit_classifier
from alertd.learning.classifiers.selection import frequent_enough, select_terms
from alertd.learning.classifiers.spec import Setup, parse_setup
from alertd.learning.classifiers.weighting import narrow, reweigh
from alertd.learning.columns import ColumnSet


@dataclass(frozen=True)
class ClassifierRanker:
    scores: Scorer  # one per row; higher is more relevant


def fit_ranker(spec: str, X: csr_array, y: ArrayLike, sample_weight: ArrayLike) -> ClassifierRanker:
    """Fits a ranker. `y` is true or false for each row. Without both kinds, or without terms, every score is zero."""
    setup, relevant, weights = parse_setup(spec), np.asarray(y, dtype=bool), np.asarray(sample_weight, dtype=float)
    truth = np.column_stack([~relevant, relevant])
    if not X.nnz or not learnable(truth).all() or not len(columns := _chosen_columns(setup, X, truth)):
        return ClassifierRanker(lambda new: np.zeros(new.shape[0]))

    column_set = ColumnSet(columns)

    def vectors(matrix: csr_array) -> csr_array:
        chosen = narrow(column_set.select(matrix))
        binary = setup.features.weighting == "binary"
        return reweigh(chosen, "binary", METHODS[setup.classifier].unit_length) if binary else chosen

    scorer = fit_classifier(setup, vectors(X), truth, any_of=False, seed=0, weights=weights)

    def scores(new: csr_array) -> Scores:
        return scorer(vectors(new))[:, 1] if new.shape[0] else np.zeros(0)

    return ClassifierRanker(scores)


def _chosen_columns(setup: Setup, vectors: csr_array, truth: Truth) -> Rows:
    columns = frequent_enough(vectors, 1)
    vectors = ColumnSet(columns).select(vectors)
    # A rule hit without a vote comes twice, as mostly relevant and as a little not. Terms are counted in the first.
    prints = vectors @ np.random.default_rng(0).random(len(columns))
    rows = np.flatnonzero(truth[:, 1] | ~np.isin(prints, prints[truth[:, 1]]))
    options = METHODS[setup.classifier].limit(setup.features)
    return np.sort(columns[select_terms(options, vectors[rows], truth[rows], seed=0)])
