"""Decides NEAR: it finds, among the items that hold both sides, those that hold them close enough."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from alertd.query.compiler import Circuit
from alertd.query.terms import Occurrences, Run
from alertd.text.ragged import Ints, ranges


class _Sides(NamedTuple):
    sections: Ints
    starts: Ints
    ends: Ints


class Nears:
    def __init__(self, circuit: Circuit) -> None:
        gates, self.lefts, self.rights, self.distances = np.array(circuit.nears, np.int64).reshape(-1, 4).T.copy()
        self.places = np.full(len(circuit.levels), -1)  # by signal
        self.places[gates] = np.arange(len(gates))
        self.is_side = np.zeros(len(circuit.levels), bool)
        self.is_side[self.lefts] = self.is_side[self.rights] = True


class Proximity:
    """Answers for one run of words."""

    def __init__(self, nears: Nears, run: Run, occurrences: Occurrences) -> None:
        self._nears, self._run, self._all = nears, run, occurrences
        self._row_count = int(run.rows.max()) + 1
        self._span = len(run.word_ids) + 1

    @cached_property
    def _sides(self) -> tuple[Ints, _Sides, Ints, Ints]:
        """Gives the occurrences in order of signal and row, and their starts and ends in order of signal."""
        kept = self._nears.is_side[self._all.signals].nonzero()[0]
        by_row = self._all.signals[kept] * self._row_count + self._run.rows[self._all.sections[kept]]
        order = by_row.argsort()
        kept = kept[order]
        sides = _Sides(self._all.sections[kept], *self._all.spans(kept))
        offsets = self._all.signals[kept] * self._span
        return by_row[order], sides, np.sort(offsets + sides.starts), np.sort(offsets + sides.ends)

    def holds(self, rows: Ints, gates: Ints) -> NDArray[np.bool_]:
        """Tells for each item and gate whether its NEAR holds. It is true for a gate that is no NEAR."""
        places = self._nears.places[gates]
        result: NDArray[np.bool_] = places < 0
        asked = (~result).nonzero()[0]
        if len(asked):
            result[asked[self._close(rows[asked], places[asked])]] = True
        return result

    def _close(self, rows: Ints, places: Ints) -> Ints:
        by_row, sides, starts, ends = self._sides
        lefts, rights = self._nears.lefts[places], self._nears.rights[places]
        both = np.stack([lefts, rights]) * self._row_count + rows
        firsts = by_row.searchsorted(both)
        counts = by_row.searchsorted(both, "right") - firsts
        # Look around each occurrence of the rarer side for the other.
        swap = counts[1] < counts[0]
        owners, at = ranges(np.where(swap, firsts[1], firsts[0]), counts.min(axis=0))
        other = (np.where(swap, lefts, rights) * self._span)[owners]
        distance, section = self._nears.distances[places][owners], sides.sections[at]
        start, end, bounds = sides.starts[at], sides.ends[at], self._run.bounds
        after = _any_between(starts, other + end, other + np.minimum(end + distance, bounds[section + 1] - 1))
        before = _any_between(ends, other + np.maximum(start - distance, bounds[section] + 1), other + start)
        return owners[after | before]


def _any_between(ordered: Ints, lowest: Ints, highest: Ints) -> NDArray[np.bool_]:
    nearest = ordered.take(ordered.searchsorted(lowest), mode="clip")
    return (lowest <= nearest) & (nearest <= highest)
