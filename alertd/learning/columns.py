"""Picks columns out of sparse vectors, whose columns are hashes."""

import numpy as np
from scipy.sparse import csr_array

from alertd.text.ragged import Ints, run_bounds

COLUMN_BITS = 20
WIDTH = 1 << COLUMN_BITS


class ColumnSet:
    """Holds ascending columns as one bit each, with running counts, which is small enough to stay in the cache."""

    def __init__(self, columns: Ints) -> None:
        self._count = len(columns)
        flags = np.zeros(WIDTH, bool)
        flags[columns] = True
        self._bits = np.packbits(flags, bitorder="little").view("<i4")
        counts = np.bitwise_count(self._bits.view(np.uint32))
        self._before = counts.cumsum(dtype=np.int32) - counts - 1

    def find(self, wanted: Ints) -> tuple[Ints, Ints]:
        """Returns which of the wanted columns are in the set, and where they stand in it."""
        blocks = (wanted >> 5).astype(np.intp)
        # The shift drops the bits of later columns, and makes the wanted one the sign.
        up_to = self._bits.take(blocks) << (~wanted & 31).astype(np.int32, copy=False)
        found = (up_to < 0).nonzero()[0]
        return found, self._before.take(blocks.take(found)) + np.bitwise_count(up_to.take(found).view(np.uint32))

    def select(self, vectors: csr_array) -> csr_array:
        """Returns `vectors[:, columns]`."""
        entries, places = self.find(vectors.indices)
        bounds = entries.searchsorted(vectors.indptr).astype(np.int32)
        return csr_array((vectors.data.take(entries), places, bounds), (vectors.shape[0], self._count))


def frequent_columns(vectors: csr_array, least: int) -> tuple[Ints, Ints]:
    """Returns the columns that at least so many rows hold, and how many hold each."""
    held = np.sort(vectors.indices)
    bounds = run_bounds(held)
    starts, counts = bounds[:-1], np.diff(bounds)
    return held[starts[counts >= least]], counts[counts >= least]
