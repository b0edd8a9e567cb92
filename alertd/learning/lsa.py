"""Latent semantic analysis learns without votes which words go together."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.features import Floats, frequent_columns, scale_columns, select_columns, unit_rows
from alertd.learning.recipe import RECIPE
from alertd.text.ragged import Ints

_MOST_TERMS = 40_000


@dataclass(frozen=True, eq=False)
class Lsa:
    columns: Ints
    idf: Floats
    basis: Floats  # a row for each column
    centre: Floats

    def project(self, terms: csr_array) -> Floats:
        """Returns a unit vector of components for each row."""
        components = _weighted(terms, self.columns, self.idf) @ self.basis - self.centre
        unit: Floats = components / (np.linalg.norm(components, axis=1, keepdims=True) + np.float32(1e-9))
        return unit


def fit_lsa(terms: csr_array) -> Lsa | None:
    """Finds the main components of a stream. Returns None if it is too monotonous to have any."""
    columns, counts = frequent_columns(terms, 3)
    if len(columns) < 4 * RECIPE.lsa_components:
        return None
    from sklearn.utils.extmath import randomized_svd

    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_TERMS])
    # Squared, so that components form around subjects and not around styles of writing.
    columns, idf = columns[kept], (np.log(terms.shape[0] / counts[kept]) ** 2).astype(np.float32)
    weighted = _weighted(terms, columns, idf)
    directions = randomized_svd(weighted, RECIPE.lsa_components + 1, n_iter=4, random_state=0)[2]
    # The first direction is only what all items share.
    basis = np.ascontiguousarray(directions[1:].T, np.float32)
    return Lsa(columns, idf, basis, (weighted @ basis).mean(axis=0))


def _weighted(terms: csr_array, columns: Ints, idf: Floats) -> csr_array:
    return unit_rows(scale_columns(select_columns(terms, columns), idf))
