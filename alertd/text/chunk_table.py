"""Looks up the chunks of many texts at once, several times faster than a dict can one by one."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 17
_LONGEST = 16  # bytes, so that a chunk fits into two numbers
_NO_WORD = -1
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class ChunkTable:
    """Caches the word id of short chunks that hold one word or none. Each chunk has one slot, which it may share."""

    def __init__(self, packed_ids: Callable[[bytes], bytes]) -> None:
        """`packed_ids` gives the word ids of any chunk, as int32 in a row."""
        self._packed_ids = packed_ids
        # Each holds a chunk's two halves and its id. A spare fourth number makes it quicker to fetch.
        self._slots = np.zeros((1 << _SLOT_BITS, 4), np.int64)

    def encode(self, spaced_texts: Sequence[bytes]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Gives the word ids of all texts in a row, and the number of words up to each text's end."""
        joined = b" ".join([b"", *spaced_texts, b" " * _LONGEST])
        is_filled = np.frombuffer(joined, np.uint8) > ord(" ")
        edges = (is_filled[1:] != is_filled[:-1]).nonzero()[0] + 1
        starts, ends = edges[::2], edges[1::2]
        ids, counts = self._word_ids(joined, starts, ends)
        chunks_before = starts.searchsorted(list(accumulate([len(text) + 1 for text in spaced_texts])))
        return ids, np.concatenate([[0], counts.cumsum()]).take(chunks_before)

    def _word_ids(
        self, joined: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Gives the word ids of all chunks in a row, and how many each has."""
        sizes = ends - starts
        eights: NDArray[np.uint64] = np.ndarray(len(joined) - 7, "<u8", joined, strides=(1,))  # from every byte on
        front = eights[starts] & _FIRST_BYTES.take(sizes, mode="clip")
        back = eights[starts + 8] & _FIRST_BYTES.take(sizes - 8, mode="clip")
        slots = ((front + back * _SCATTER) * _SCATTER >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        halves, cached = (front.view(np.int64), back.view(np.int64)), self._slots.take(slots, axis=0)
        is_missed = (cached[:, 0] != halves[0]) | (cached[:, 1] != halves[1]) | (sizes > _LONGEST)
        missed = is_missed.nonzero()[0]

        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        packed = list(map(self._packed_ids, [joined[start:end] for start, end in spans]))
        found = np.frombuffer(b"".join(packed), np.int32)
        found_counts = np.fromiter(map(len, packed), np.int64, len(packed)) // found.itemsize
        only_ids = np.where(found_counts, np.append(found, 0).take(found_counts.cumsum() - 1), _NO_WORD)
        fits = (found_counts <= 1) & (sizes[missed] <= _LONGEST)
        new = missed[fits]
        self._keep(slots[new], np.column_stack([halves[0][new], halves[1][new], only_ids[fits]]))

        ids = cached[:, 2].astype(np.int32)
        counts = (ids != _NO_WORD).astype(np.int64)
        counts[missed] = found_counts
        ids = ids.repeat(counts)
        ids[is_missed.repeat(counts)] = found
        return ids, counts

    def _keep(self, slots: NDArray[np.int64], rows: NDArray[np.int64]) -> None:
        """Fills free slots, and those that were missed more than once, so that a rare word ousts no common one."""
        slots, firsts, misses = np.unique(slots, return_index=True, return_counts=True)
        taken = (misses > 1) | (self._slots[slots, 0] == 0)
        self._slots[slots[taken], :3] = rows[firsts[taken]]
