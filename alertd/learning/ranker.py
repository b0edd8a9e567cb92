"""The ranker scores how far an item stands out from the stream, in the direction of the topic.

It is fitted three times, each time without a third of the examples, and the three are averaged. So every example
also has a score from a fit that never saw it, from which calibration learns how far scores can be trusted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.columns import ColumnSet, frequent_columns
from alertd.learning.examples import Examples, Origin
from alertd.learning.features import (
    Flags,
    Floats,
    Reals,
    scale_columns,
    unit_rows,
    with_values,
)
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
        weighted = scale_columns(ColumnSet(columns).select(examples.terms), idf)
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
    """Scores items. A score counts standard deviations above the background's median."""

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
    parts = (folds[:, None] != np.arange(FOLDS)) | (examples.origins == Origin.QUERY)[:, None]
    if classifier:
        fits = [_chosen_fit(vocabulary, liked * part, disliked * part, classifier) for part in parts.T]
        return _chosen_ranker(examples, vocabulary, fits, folds)

    centre = examples.dense.mean(axis=0)
    sides = np.hstack([liked[:, None] * parts, disliked[:, None] * parts])
    solutions, scores = _ridge(vocabulary.examples, examples.dense - centre, sides, background, recipe)
    weights = solutions.mean(axis=1)
    blank = -centre @ weights[terms:]
    held_out, middle, spread = _standardised(scores.T, blank, folds, background)
    weights /= spread
    plain, dense = vocabulary.heaviest(weights[:terms], _MOST_TERMS), weights[terms:]
    dropped = vocabulary.examples @ (weights[:terms] * (plain == 0))
    offset = (blank - middle) / spread + dropped[background].mean()
    return Ranker(plain, dense, float(offset), held_out)


def _ridge(sparse: csr_array, dense: Floats, sides: Floats, background: Flags, recipe: Recipe) -> tuple[Floats, Floats]:
    """Fits a ridge regression for every fold, and returns a column of weights and one of scores for each.

    `sides` holds the examples' weights as relevant in each fold, and then as not. These are conjugate gradients, as
    in SciPy, but the folds share each pass over the examples, which takes a third of the time.
    """
    terms, transposed = sparse.shape[1], sparse.T

    def summed(values: Floats) -> Floats:
        return np.vstack([transposed @ values, dense.T @ values])

    totals = sides.sum(axis=0) + np.float32(1e-9)
    liked_means, disliked_means = np.hsplit(summed(sides / totals), 2)
    shares = (sides[:, :FOLDS] + sides[:, FOLDS:]) / (totals[:FOLDS] + totals[FOLDS:])
    scale = np.ones_like(liked_means)
    scale[:terms] = _squared_stretch(sparse, liked_means[:terms], disliked_means[:terms], shares, background, recipe)
    residual = liked_means - disliked_means
    weights, scores, direction = np.zeros_like(scale), np.zeros_like(shares), np.zeros_like(scale)
    size = np.ones(FOLDS, np.float32)
    for steps_left in reversed(range(recipe.solver_steps)):
        earlier, size = size, np.einsum("ij,ij,ij->j", residual, residual, scale) + np.float32(1e-20)
        direction = residual + direction * (size / earlier)
        move = direction * scale
        change = sparse @ move[:terms] + dense @ move[terms:]
        centred = change - (shares * change).sum(axis=0)
        curvature = (shares * centred**2).sum(axis=0) + recipe.ridge * np.einsum("ij,ij->j", direction, move)
        step = size / (curvature + np.float32(1e-20))
        weights += move * step
        scores += change * step
        if steps_left:
            residual -= (summed(shares * centred) + recipe.ridge * direction) * step
    return weights, scores


def _squared_stretch(
    terms: csr_array, liked: Floats, disliked: Floats, shares: Floats, background: Flags, recipe: Recipe
) -> Floats:
    """Stretches each term by its naive Bayes evidence, as in NBSVM, while the mean example keeps its length."""
    evidence = np.log((liked + recipe.smoothing) / (disliked + recipe.smoothing))
    squared = np.maximum(evidence, -recipe.contrary_evidence * evidence) ** (2 * recipe.stretch)
    if background.sum() >= recipe.ample_background:
        holders = background.astype(np.float32) @ with_values(terms, np.ones_like(terms.data))
        squared[holders > recipe.filler_share * background.sum()] = 0
    lengths = shares.mean(axis=1) @ with_values(terms, terms.data**2) @ squared
    scaled: Floats = squared / (lengths + np.float32(1e-9))
    return scaled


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
    rows, columns, idf = unit_rows(vocabulary.examples), ColumnSet(vocabulary.columns), vocabulary.idf
    scores = np.zeros((FOLDS, len(folds)), np.float32)
    for fold, fit in enumerate(fits):
        scores[fold, folds == fold] = fit(rows[folds == fold])
    blank = np.mean([fit(csr_array((1, len(idf)), dtype=np.float32)) for fit in fits], dtype=np.float32)
    held_out, middle, spread = _standardised(scores, blank, folds, examples.background)

    def scorer(terms: csr_array) -> Floats:
        new = unit_rows(scale_columns(columns.select(terms), idf))
        standard: Floats = (np.mean([np.asarray(fit(new), np.float32) for fit in fits], axis=0) - middle) / spread
        return standard

    return Ranker(np.zeros_like(idf), np.zeros(examples.dense.shape[1], np.float32), 0.0, held_out, scorer)
