"""The ranker: how far an item stands out from the stream, in the direction of the topic.

It is fitted three times, each time without a third of the examples, and the three are averaged. So every example
also has a score from a fit that never saw it, from which calibration learns how far scores can be trusted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from alertd.learning.examples import Examples
from alertd.learning.features import (
    Flags,
    Floats,
    frequent_columns,
    scale_columns,
    select_columns,
    unit_rows,
    with_values,
)
from alertd.learning.weighing import example_weights
from alertd.text.ragged import Ints

Scorer = Callable[[csr_array], Floats]
# Takes TF-IDF rows, whether each is relevant, and their weights.
Classifier = Callable[[csr_array, Flags, Floats], Callable[[csr_array], NDArray[np.floating]]]

FOLDS = 3
_RIDGE = 0.019
_STEPS = 3  # of the solver; more change nothing
_SMOOTHING = 0.0004
_CONTRARY_STRETCH = 1.4
_MOST_TERMS = 2000
_HIGHEST_BLANK = 1.3  # the score of an item without a known word; in varied streams it is below this by itself


class Vocabulary(NamedTuple):
    """The terms of one topic's examples."""

    columns: Ints
    counts: Ints
    idf: Floats  # inverse document frequency, scaled so that the average example has unit length
    examples: csr_array  # in these columns, times their idf

    @classmethod
    def of(cls, examples: Examples) -> "Vocabulary":
        columns, counts = frequent_columns(examples.terms, 1)
        idf = (1 + np.log((len(examples.hit) + 1) / (counts + 1))).astype(np.float32)
        weighted = scale_columns(select_columns(examples.terms, columns), idf)
        length = np.float32(np.sqrt(weighted.data @ weighted.data / len(examples.hit)) or 1)
        weighted.data /= length
        return cls(columns, counts, idf / length, weighted)

    def heaviest(self, weights: Floats, most: int) -> Floats:
        """Weights for plain vectors, of which all are zero but those that move scores most."""
        plain: Floats = weights * self.idf
        plain[np.argsort(-np.abs(plain) * np.sqrt(self.counts))[most:]] = 0
        return plain


@dataclass(frozen=True, slots=True)
class Ranker:
    """A score counts standard deviations above the background's median."""

    terms: Floats  # by the vocabulary's columns
    dense: Floats
    offset: float
    held_out: Floats  # each example's score
    scorer: Scorer | None = None  # in place of the weights, for a classifier that the user chose


def fit_ranker(examples: Examples, vocabulary: Vocabulary, classifier: Classifier | None = None) -> Ranker:
    terms, count, background = len(vocabulary.columns), len(examples.hit), examples.background
    if examples.positives.sum() < FOLDS or background.sum() < 2 * FOLDS or not terms:
        nothing = np.zeros(terms, np.float32), np.zeros(examples.dense.shape[1], np.float32)
        return Ranker(*nothing, 0.0, np.zeros(count, np.float32))
    folds = np.empty(count, np.intp)
    folds[np.lexsort([background, ~examples.positives])] = np.arange(count) % FOLDS
    parts = [folds != fold for fold in range(FOLDS)]
    if classifier:
        return _chosen_ranker(examples, vocabulary, classifier, parts)

    centre = examples.dense.mean(axis=0)
    rows = hstack([vocabulary.examples, _as_sparse(examples.dense - centre)], format="csr")
    fits = [_least_squares(rows, terms, *example_weights(examples, vocabulary.examples, part)) for part in parts]
    weights = np.mean(fits, axis=0)
    blank = weights[-1] - centre @ weights[terms:-1]
    held_out, middle, spread = _standardised([rows @ fit for fit in fits], blank, parts, background)
    weights /= spread
    plain, dense = vocabulary.heaviest(weights[:terms], _MOST_TERMS), weights[terms:-1]
    dropped = vocabulary.examples @ (weights[:terms] * (plain == 0))
    offset = (blank - middle) / spread + dropped[background].mean()
    return Ranker(plain, dense, float(offset), held_out)


def _as_sparse(dense: Floats) -> csr_array:
    """With a last column of ones, for the intercept."""
    count, width = len(dense), dense.shape[1] + 1
    values = np.column_stack([dense, np.ones(count, np.float32)]).ravel()
    columns, bounds = np.tile(np.arange(width, dtype=np.int32), count), np.arange(count + 1, dtype=np.int32) * width
    return csr_array((values, columns, bounds), (count, width))


def _least_squares(rows: csr_array, terms: int, liked: Floats, disliked: Floats) -> Floats:
    """Ridge regression, with each term stretched by its naive Bayes evidence, as in NBSVM."""
    from sklearn.linear_model import ridge_regression

    used = np.flatnonzero(liked + disliked)
    rows, liked, disliked = rows[used], liked[used], disliked[used]
    shares = (liked + disliked) / (liked + disliked).sum()
    among_liked, among_disliked = ((side / side.sum() @ rows)[:terms] for side in (liked, disliked))
    evidence = np.log((among_liked + _SMOOTHING) / (among_disliked + _SMOOTHING))
    stretch = np.sqrt(np.abs(evidence)) * np.where(evidence < 0, np.float32(_CONTRARY_STRETCH), np.float32(1))
    stretch /= np.sqrt((shares @ with_values(rows, rows.data**2))[:terms] @ stretch**2) + np.float32(1e-9)
    stretch = np.append(stretch, np.ones(rows.shape[1] - terms, np.float32))

    targets, roots = liked / (liked + disliked), np.sqrt(shares)
    rows.data *= stretch.take(rows.indices) * roots.repeat(np.diff(rows.indptr))
    targets = (targets - shares @ targets) * roots
    weights = ridge_regression(rows, targets, _RIDGE, solver="lsqr", max_iter=_STEPS, check_input=False)
    stretched: Floats = weights.astype(np.float32) * stretch
    return stretched


def _standardised(
    scores: list[Floats], blank: np.float32, parts: list[Flags], background: Flags
) -> tuple[Floats, np.float32, np.float32]:
    """Each row's standard score from the fit that left it out, then the scale's zero and its unit."""
    middles = np.array([np.median(one[background & ~part]) for one, part in zip(scores, parts, strict=True)])
    held_out = np.select([~part for part in parts], [one - middle for one, middle in zip(scores, middles, strict=True)])
    # A background of look-alikes has next to no spread. Merely being unlike it must not make an item stand out.
    least = max(float(blank - middles.mean()) / _HIGHEST_BLANK, float(held_out.std()) / 10, 1e-9)
    spread = np.float32(max(held_out[background].std(), least))
    return held_out / spread, middles.mean(), spread


def _chosen_ranker(examples: Examples, vocabulary: Vocabulary, classifier: Classifier, parts: list[Flags]) -> Ranker:
    rows, columns, idf = unit_rows(vocabulary.examples), vocabulary.columns, vocabulary.idf
    fits = []
    for part in parts:
        liked, disliked = example_weights(examples, vocabulary.examples, part)
        yes, no = np.flatnonzero(liked), np.flatnonzero(disliked)
        labels = np.repeat([True, False], [len(yes), len(no)])
        weights = np.append(liked[yes], disliked[no])
        fits.append(classifier(rows[np.append(yes, no)], labels, weights / weights.mean()))
    scores = [np.zeros(len(examples.hit), np.float32) for _ in parts]
    for one, fit, part in zip(scores, fits, parts, strict=True):
        one[~part] = fit(rows[~part])
    blank = np.mean([fit(csr_array((1, len(columns)), dtype=np.float32)) for fit in fits], dtype=np.float32)
    held_out, middle, spread = _standardised(scores, blank, parts, examples.background)

    def scorer(terms: csr_array) -> Floats:
        new = unit_rows(scale_columns(select_columns(terms, columns), idf))
        standard: Floats = (np.mean([np.asarray(fit(new), np.float32) for fit in fits], axis=0) - middle) / spread
        return standard

    return Ranker(np.zeros_like(idf), np.zeros(examples.dense.shape[1], np.float32), 0.0, held_out, scorer)
