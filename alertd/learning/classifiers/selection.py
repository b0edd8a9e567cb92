"""Chooses the terms that a classifier gets to see. Only training items are ever passed here."""

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.classifiers.corpus import Rows, Truth
from alertd.learning.classifiers.merits import MERITS
from alertd.learning.classifiers.ranking import best_first
from alertd.learning.classifiers.searches import search
from alertd.learning.classifiers.spec import FeatureOptions

CANDIDATES, MOST_CANDIDATES = 100, 500  # of the best-ranked terms, among which a subset is sought
FREQUENT_WORDS = 50


def frequent_enough(counts: csr_array, min_count: int) -> Rows:
    return np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= min_count)


def select_terms(options: FeatureOptions, counts: csr_array, truth: Truth, seed: int) -> Rows:
    """Returns the columns to keep, the best first if they had to be ranked."""
    columns = frequent_enough(counts, options.min_count)
    if options.stop_words == "frequent":
        columns = columns[best_first("frequency", counts[:, columns], truth)[FREQUENT_WORDS:]]
    limit = options.vocabulary
    if options.subset != "none":
        limit = min(limit or CANDIDATES, MOST_CANDIDATES)
    if limit:
        columns = columns[best_first(options.ranking, counts[:, columns], truth)[:limit]]
    if options.subset == "none" or not len(columns):
        return columns
    classes = np.unique(truth, axis=0, return_inverse=True)[1].ravel()  # any-of: a class per combination of labels
    merit = MERITS[options.subset](counts[:, columns].toarray() > 0, classes, seed)
    return columns[search(options.search, merit, len(columns), seed) or [0]]
