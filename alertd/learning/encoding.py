"""Gives an item's dense features: its LSA components, then its sentence vector. A model may do without either."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from alertd.learning.features import Floats
from alertd.learning.lsa import Lsa
from alertd.learning.recipe import RECIPE


@dataclass(frozen=True, slots=True)
class Encoding:
    """Models that have the same one can be scored together."""

    language: str
    embeddings: str
    lsa_id: int | None
    lsa: Lsa | None = field(compare=False)

    def dense(self, terms: csr_array, sentences: Sequence[NDArray[np.float16]]) -> Floats:
        parts = [np.zeros((terms.shape[0], 0), np.float32)]
        fullness = np.minimum(np.diff(terms.indptr) / RECIPE.full_text, 1).astype(np.float32)[:, None]
        if self.lsa:
            parts.append(self.lsa.project(terms) * (RECIPE.lsa_length * fullness**0.7))
        if self.embeddings:
            length = RECIPE.headline_sentence * (1 - fullness) + RECIPE.full_text_sentence * fullness
            parts.append(np.array(sentences, np.float32) * length)
        return np.hstack(parts)
