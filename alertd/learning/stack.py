"""Lays many models side by side, so that a batch meets them all in one product."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from alertd.learning.calibration import strength
from alertd.learning.examples import Match
from alertd.learning.features import WIDTH, Flags, Floats, frequent_columns, select_columns
from alertd.learning.model import Model
from alertd.text.ragged import Ints

_SHARED_BY = 8  # a column that one model in so many weighs is quicker to keep dense


class Predictions(NamedTuple):
    """Holds arrays with a row for every item and a column for every model."""

    scores: Floats
    probabilities: Floats
    alert: Flags
    ask: Flags  # true for alerts too


class ModelStack:
    """Predicts with many models at once. They must share their dense features."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        by_model = _weight_rows(models)
        held, counts = frequent_columns(by_model, 1)
        shared = counts * _SHARED_BY > by_model.shape[0]
        self._shared, self._rare = held[shared], held[~shared]
        self._shared_weights = select_columns(by_model, self._shared).T.toarray(order="C")
        self._rare_weights = select_columns(by_model, self._rare).T.tocsr()
        self._dense = np.column_stack([model.dense for model in models])
        self._offsets = np.array([model.offset for model in models], np.float32)
        self._calibrations = np.hstack([model.calibration for model in models], dtype=np.float32)
        self._firsts = np.arange(len(models)) * len(Match)
        self._scorers = {position: model.scorer for position, model in enumerate(models) if model.scorer}

    def predictions(self, terms: csr_array, dense: Floats, matches: Ints) -> Predictions:
        """Scores items. `matches` holds a `Match` for each item and model."""
        sums = select_columns(terms, self._shared) @ self._shared_weights
        if len(self._rare):
            sums += (select_columns(terms, self._rare) @ self._rare_weights).toarray()
        scores = sums[:, : len(self.models)] + dense @ self._dense + self._offsets
        for position, scorer in self._scorers.items():
            scores[:, position] = scorer(terms)
        base, slope, alert, ask = self._calibrations.take(self._firsts + matches, axis=1)
        probabilities = expit(base + slope * strength(scores) + sums[:, len(self.models) :]).astype(np.float32)
        return Predictions(scores, probabilities, probabilities >= alert, probabilities >= ask)


def _weight_rows(models: Sequence[Model]) -> csr_array:
    """Returns a row for each model's ranker, then one for each model's likeness."""
    rows = [(model, side, model.weights[:, side] != 0) for side in (0, 1) for model in models]
    bounds = np.cumsum([0, *(int(kept.sum()) for _, _, kept in rows)], dtype=np.int32)
    columns = np.concatenate([model.columns[kept] for model, _, kept in rows])
    weights = np.concatenate([model.weights[kept, side] for model, side, kept in rows])
    return csr_array((weights, columns, bounds), (len(rows), WIDTH))
