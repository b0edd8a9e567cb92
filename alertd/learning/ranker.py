"""The ranker scores how far an item stands out from the stream, in the direction of the topic.

It is fitted three times, each time without a third of the examples, and the three are averaged. So every example
also has a score from a fit that never saw it, from which calibration learns how far scores can be trusted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from alertd.learning.examples import Examples, Origin
from alertd.learning.features import Flags, Floats, Reals, frequent_columns, scale_columns, select_columns, unit_rows
from alertd.learning.recipe import Recipe
from alertd.text.ragged import Ints

Scorer = Callable[[csr_array], Floats]
# Takes TF-IDF rows, whether each is relevant, and their weights.
Classifier = Callable[[csr_array, Flags, Floats], Callable[[csr_array], Reals]]

FOLDS = 3
_MOST_TERMS = 2000
_HIGHEST_BLANK = 1.3  # the score of an item without a known word; in varied streams it is below this by itself


class Vocabulary(NamedTuple):
    """The terms of one topic's examples."""

    columns: Ints
    counts: Ints
    idf: Floats  # It is scaled so that the average example has unit length.
    examples: csr_array  # in these columns, times their idf

    @classmethod
    def of(cls, examples: Examples) -> "Vocabulary":
        columns, counts = frequent_columns(examples.terms, 1)
        idf = (1 + np.log((len(examples.origins) + 1) / (counts + 1))).astype(np.float32)
        weighted = scale_columns(select_columns(examples.terms, columns), idf)
        length = np.float32(np.sqrt(weighted.data @ weighted.data / len(examples.origins)) or 1)
        weighted.data /= length
        return cls(columns, counts, idf / length, weighted)

    def heaviest(self, weights: Floats, most: int) -> Floats:
        """Returns weights for plain vectors, of which all are zero but those that move scores most."""
        plain: Floats = weights * self.idf
        if len(plain) > most:
            plain[np.argpartition(-np.abs(plain) * np.sqrt(self.counts), most)[most:]] = 0
        return plain


@dataclass(frozen=True, slots=True)
class Ranker:
    """A score counts standard deviations above the background's median."""

    terms: Floats  # by the vocabulary's columns
    dense: Floats
    offset: float
    held_out: Floats  # each example's score
    scorer: Scorer | None = None  # in place of the weights, for a classifier that the user chose


def fit_ranker(
    examples: Examples,
    vocabulary: Vocabulary,
    liked: Floats,
    disliked: Floats,
    classifier: Classifier | None,
    recipe: Recipe,
) -> Ranker:
    """Fits the ranker to each example's weights as relevant and as not. With too few, every score is 0."""
    terms, count, background = len(vocabulary.columns), len(liked), examples.background
    if np.count_nonzero(liked) < 2 or np.count_nonzero(disliked[background]) < 2 * FOLDS or not terms:
        nothing = np.zeros(terms, np.float32), np.zeros(examples.dense.shape[1], np.float32)
        return Ranker(*nothing, 0.0, np.zeros(count, np.float32))
    folds = np.empty(count, np.intp)
    folds[np.lexsort([background, examples.labels, liked > 0])] = np.arange(count) % FOLDS
    parts = [(folds != fold) | (examples.origins == Origin.QUERY) for fold in range(FOLDS)]
    if classifier:
        fits = [_chosen_fit(vocabulary, liked * part, disliked * part, classifier) for part in parts]
        return _chosen_ranker(examples, vocabulary, fits, folds)

    centre = examples.dense.mean(axis=0)
    rows = _side_by_side(vocabulary.examples, np.column_stack([examples.dense - centre, np.ones(count, np.float32)]))
    solutions = [_ridge(rows, liked * part, disliked * part, recipe) for part in parts]
    weights = np.mean(solutions, axis=0)
    blank = weights[-1] - centre @ weights[terms:-1]
    held_out, middle, spread = _standardised(np.array([rows @ fit for fit in solutions]), blank, folds, background)
    weights /= spread
    plain, dense = vocabulary.heaviest(weights[:terms], _MOST_TERMS), weights[terms:-1]
    dropped = vocabulary.examples @ (weights[:terms] * (plain == 0))
    offset = (blank - middle) / spread + dropped[background].mean()
    return Ranker(plain, dense, float(offset), held_out)


def _side_by_side(sparse: csr_array, dense: Floats) -> LinearOperator:
    """Returns the two as one matrix, in which each keeps its own quick product."""
    terms, transposed = sparse.shape[1], sparse.T
    return LinearOperator(
        (len(dense), terms + dense.shape[1]),
        lambda weights: sparse @ weights[:terms] + dense @ weights[terms:],
        lambda values: np.concatenate([transposed @ values, values @ dense]),
        dtype=np.float32,
    )


def _ridge(rows: LinearOperator, liked: Floats, disliked: Floats, recipe: Recipe) -> Floats:
    """Fits a weighted ridge regression. Stopping the solver early is part of the regularisation."""
    shares = (liked + disliked) / (liked + disliked).sum()
    targets, roots = liked / np.maximum(liked + disliked, np.float32(1e-20)), np.sqrt(shares)
    weighted = LinearOperator(
        rows.shape,
        lambda weights: rows.matvec(weights.astype(np.float32)) * roots,
        lambda values: rows.rmatvec(values.astype(np.float32) * roots),
        dtype=np.float32,
    )
    solution = lsqr(weighted, (targets - shares @ targets) * roots, recipe.ridge**0.5, iter_lim=recipe.solver_steps)[0]
    return np.asarray(solution, np.float32)


def _standardised(
    scores: Floats, blank: np.float32, folds: Ints, background: Flags
) -> tuple[Floats, np.float32, np.float32]:
    """Returns each row's standard score from the fit that left it out, then the scale's zero and its unit."""
    held_out = scores[folds, np.arange(len(folds))]
    middles = np.array([np.median(held_out[background & (folds == fold)]) for fold in range(FOLDS)])
    held_out -= middles[folds]
    # A background of look-alikes has next to no spread. Merely being unlike it must not make an item stand out.
    least = max(float(blank - middles.mean()) / _HIGHEST_BLANK, float(held_out.std()) / 10, 1e-9)
    spread = np.float32(max(held_out[background].std(), least))
    return held_out / spread, middles.mean(), spread


def _chosen_fit(
    vocabulary: Vocabulary, liked: Floats, disliked: Floats, classifier: Classifier
) -> Callable[[csr_array], Reals]:
    yes, no = np.flatnonzero(liked), np.flatnonzero(disliked)
    weights = np.append(liked[yes], disliked[no])
    labels = np.repeat([True, False], [len(yes), len(no)])
    return classifier(unit_rows(vocabulary.examples[np.append(yes, no)]), labels, weights / weights.mean())


def _chosen_ranker(
    examples: Examples, vocabulary: Vocabulary, fits: list[Callable[[csr_array], Reals]], folds: Ints
) -> Ranker:
    rows, columns, idf = unit_rows(vocabulary.examples), vocabulary.columns, vocabulary.idf
    scores = np.zeros((FOLDS, len(folds)), np.float32)
    for fold, fit in enumerate(fits):
        scores[fold, folds == fold] = fit(rows[folds == fold])
    blank = np.mean([fit(csr_array((1, len(columns)), dtype=np.float32)) for fit in fits], dtype=np.float32)
    held_out, middle, spread = _standardised(scores, blank, folds, examples.background)

    def scorer(terms: csr_array) -> Floats:
        new = unit_rows(scale_columns(select_columns(terms, columns), idf))
        standard: Floats = (np.mean([np.asarray(fit(new), np.float32) for fit in fits], axis=0) - middle) / spread
        return standard

    return Ranker(np.zeros_like(idf), np.zeros(examples.dense.shape[1], np.float32), 0.0, held_out, scorer)
