"""An item's dense features: its components, then its sentence vector. A model may do without either."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from alertd.learning.features import Floats
from alertd.learning.lsa import Lsa

# Beside terms, whose vectors are about 1 long.
LSA_LENGTH = 0.45
SENTENCE_LENGTH = 0.9


@dataclass(frozen=True, slots=True)
class Encoding:
    """Models that have the same one can be scored together."""

    language: str
    embeddings: str
    lsa_id: int | None
    lsa: Lsa | None = field(compare=False)

    def dense(self, terms: csr_array, sentences: Sequence[NDArray[np.float16]]) -> Floats:
        parts = [np.zeros((terms.shape[0], 0), np.float32)]
        if self.lsa:
            parts.append(self.lsa.project(terms) * np.float32(LSA_LENGTH))
        if self.embeddings:
            parts.append(np.array(sentences, np.float32) * np.float32(SENTENCE_LENGTH))
        return np.hstack(parts)
