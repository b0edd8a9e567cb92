"""Latent semantic analysis learns without votes which words go together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.columns import ColumnSet, frequent_columns
from alertd.learning.features import Floats, unit_values
from alertd.learning.recipe import RECIPE
from alertd.text.ragged import Ints

_MOST_TERMS = 40_000
_SPARE_DIRECTIONS, _POWER_STEPS = 10, 4
_LEAST_SHARE = 1e-6  # A direction that is weaker than this beside the first is only rounding.


@dataclass(frozen=True, eq=False)
class Lsa:
    columns: Ints
    idf: Floats
    basis: Floats  # a row for each column
    centre: Floats

    @cached_property
    def _column_set(self) -> ColumnSet:
        return ColumnSet(self.columns)

    def project(self, terms: csr_array) -> Floats:
        """Returns a unit vector of components for each row."""
        components = _weighted(terms, self._column_set, self.idf) @ self.basis - self.centre
        unit: Floats = components / (np.linalg.norm(components, axis=1, keepdims=True) + np.float32(1e-9))
        return unit


def fit_lsa(terms: csr_array) -> Lsa | None:
    """Finds the main components of a stream. Returns None if it is too monotonous to have any."""
    columns, counts = frequent_columns(terms, 3)
    if len(columns) < 4 * RECIPE.lsa_components:
        return None
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_TERMS])
    # Squared, so that components form around subjects and not around styles of writing.
    columns, idf = columns[kept], (np.log(terms.shape[0] / counts[kept]) ** 2).astype(np.float32)
    weighted = _weighted(terms, ColumnSet(columns), idf)
    basis = _main_directions(weighted, RECIPE.lsa_components)
    return Lsa(columns, idf, basis, (weighted @ basis).mean(axis=0))


def _main_directions(rows: csr_array, count: int) -> Floats:
    """Returns a column for each main direction but the first, which is only what all items share.

    This is a randomised SVD. scikit-learn has one, but a daemon would keep all its modules in memory just for that.
    """
    probes = np.random.RandomState(0).normal(size=(rows.shape[0], count + 1 + _SPARE_DIRECTIONS)).astype(np.float32)
    for _ in range(_POWER_STEPS):
        probes = np.linalg.qr(rows @ (rows.T @ probes)).Q
    # Only small matrices are decomposed, since NumPy would hold several double-precision copies of the long one.
    span = rows.T @ probes
    scores = rows @ span
    squares, axes = np.linalg.eigh(probes.T.astype(float) @ scores)
    to_unit = axes / np.sqrt(np.maximum(squares, squares[-1] * _LEAST_SHARE + 1e-12))
    mixes = to_unit @ np.linalg.svd(scores @ to_unit, full_matrices=False).Vh[1 : count + 1].T
    directions: Floats = span @ mixes.astype(np.float32)
    return directions


def _weighted(terms: csr_array, columns: ColumnSet, idf: Floats) -> csr_array:
    rows = columns.select(terms)
    rows.data = unit_values(rows.data * idf.take(rows.indices), rows.indptr)
    return rows
