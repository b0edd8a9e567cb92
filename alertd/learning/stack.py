"""Lays many models side by side, so that a batch meets them all in one product."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from alertd.learning.calibration import strength
from alertd.learning.columns import WIDTH, ColumnSet, frequent_columns
from alertd.learning.examples import Match
from alertd.learning.features import Flags, Floats
from alertd.learning.model import Model, word_weights
from alertd.text.ragged import Ints, ranges

_SHARED_BY = 16  # a column that one model in so many weighs is quicker to keep dense
# A complex number keeps a column's two weights together: the ranker's is the real part, and that of likeness the other.
_SIDES = np.complex64


class Predictions(NamedTuple):
    """Holds arrays with a row for every item and a column for every model."""

    scores: Floats
    probabilities: Floats
    alert: Flags
    ask: Flags  # true for alerts too


class Weighed(NamedTuple):
    """Says what the terms of some items weigh, each item with one model."""

    pairs: Ints  # This numbers the pair of an item and a model,
    terms: Ints  # and this is the place of the term among those of all items.
    weights: Floats


class ModelStack:
    """Predicts with many models at once. They must share their dense features."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        by_model = _weight_rows(models)
        held, counts = frequent_columns(by_model, 1)
        shared = counts * _SHARED_BY > by_model.shape[0]
        self._shared, self._rare = ColumnSet(held[shared]), ColumnSet(held[~shared])
        self._shared_weights = self._shared.select(by_model).T.toarray(order="C")
        self._rare_weights = self._rare.select(by_model).T.tocsr()
        self._dense = np.column_stack([model.dense for model in models])
        self._offsets = np.array([model.offset for model in models], np.float32)
        self._calibrations = np.hstack([model.calibration for model in models], dtype=np.float32)
        self._firsts = np.arange(len(models)) * len(Match)
        self._scorers = {position: model.scorer for position, model in enumerate(models) if model.scorer}

    def predictions(self, terms: csr_array, dense: Floats, matches: Ints) -> Predictions:
        """Scores items. `matches` holds a `Match` for each item and model."""
        # Going by columns reads each shared weight from memory once, however many items hold its term.
        sums = (self._shared.select(terms).tocsc() @ self._shared_weights.view(np.float32)).view(_SIDES)
        entries, positions, weights = self._rare_weights_of(terms.indices)
        rows = np.arange(terms.shape[0]).repeat(terms.indptr[1:] - terms.indptr[:-1])
        cells = (rows * len(self.models)).take(entries) + positions
        np.add.at(sums.ravel(), cells, weights * terms.data.take(entries))
        scores = sums.real + dense @ self._dense + self._offsets
        for position, scorer in self._scorers.items():
            scores[:, position] = scorer(terms)
        base, slope, alert, ask = self._calibrations.take(self._firsts + matches, axis=1)
        probabilities = expit(base + slope * strength(scores) + sums.imag).astype(np.float32, copy=False)
        return Predictions(scores, probabilities, probabilities >= alert, probabilities >= ask)

    def weigh(self, bounds: Ints, columns: Ints, rows: Ints, positions: Ints) -> Weighed:
        """Weighs terms for each pair of a row and a model's position. A row's `columns` lie between its `bounds`."""
        count = len(self.models)
        held, places = self._shared.find(columns)
        starts = held.searchsorted(bounds)
        pairs, chosen = ranges(starts[rows], starts[rows + 1] - starts[rows])
        shared = self._shared_weights.take((places * count).take(chosen) + positions.take(pairs))

        numbers = np.full((len(bounds) - 1) * count, -1, np.int32)
        numbers[rows * count + positions] = np.arange(len(rows))
        entries, rare_positions, rare = self._rare_weights_of(columns)
        firsts = np.arange(0, len(numbers), count).repeat(bounds[1:] - bounds[:-1])
        rare_pairs = numbers.take(firsts.take(entries) + rare_positions)
        kept = (rare_pairs >= 0).nonzero()[0]
        return Weighed(
            np.concatenate([pairs, rare_pairs[kept]]),
            np.concatenate([held.take(chosen), entries[kept]]),
            word_weights(np.concatenate([shared, rare[kept]]).view(np.float32).reshape(-1, 2)),
        )

    def _rare_weights_of(self, columns: Ints) -> tuple[Ints, Ints, NDArray[np.complex64]]:
        """Returns which of the columns each rare weight belongs to, its model's position, and the weight."""
        held, places = self._rare.find(columns)
        starts = self._rare_weights.indptr.take(places)
        owners, found = ranges(starts, self._rare_weights.indptr.take(places + 1) - starts)
        return held.take(owners), self._rare_weights.indices.take(found), self._rare_weights.data.take(found)


def _weight_rows(models: Sequence[Model]) -> csr_array:
    bounds = np.cumsum([0, *(len(model.columns) for model in models)], dtype=np.int32)
    columns = np.concatenate([model.columns for model in models], dtype=np.int32)
    weights = np.concatenate([model.weights for model in models], dtype=np.float32).view(_SIDES).ravel()
    return csr_array((weights, columns, bounds), (len(models), WIDTH))
