"""Turns counts of terms into the vectors that a classifier sees."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

Weigher = Callable[[csr_array], csr_array]


def narrow(matrix: csr_array) -> csr_array:
    """Returns the matrix with the 32-bit indices that liblinear and the trees demand."""
    arrays = matrix.data.astype(np.float64), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return csr_array(arrays, matrix.shape)


def reweigh(counts: csr_array, weighting: str, unit_length: bool) -> csr_array:
    """Returns the vectors as counts, or as binary."""
    vectors = narrow(counts > 0 if weighting == "binary" else counts)
    return normalize(vectors) if unit_length else vectors


def fit_weigher(train: csr_array, weighting: str, unit_length: bool) -> Weigher:
    if weighting != "tfidf":
        return lambda counts: reweigh(counts, weighting, unit_length)
    transformer = TfidfTransformer(sublinear_tf=True).fit(train)
    return lambda counts: narrow(transformer.transform(narrow(counts)))
