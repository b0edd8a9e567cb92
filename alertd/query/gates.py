"""From the terms and filters that items hold to all the gates that they open.

Each gate is filed under the signals of its rarest clause, its anchor, and only looked at when one of them is on.
A *cell* is a signal in an item: `row << shift | signal`. The *board* shows the cells that are on, with a column
for each signal that some gate has to check.
"""

import numpy as np
from numpy.typing import NDArray

from alertd.query.compiler import EXCLUDED, Circuit
from alertd.query.proximity import Proximity
from alertd.text.ragged import Ints, Ragged, distinct

_BOARD_CELLS = 1 << 21
_MOST_ROWS = 256
_WORTH_OF_A_GUARD = 4  # a clause that cannot be a guard is the better anchor, unless it is this much more common
_WORTH_SORTING_OUT = 1000  # cells; below this, each further NumPy call costs more than it saves
_ALWAYS_ON, _UNREAD = 0, 1  # columns
# Anchors are chosen again after this many vain looks for each input, so that choosing never costs much.
_FIRST_PATIENCE, _LAST_PATIENCE = 2, 512
_UNCOUNTED_SHARE = 0.6  # signals are counted only as the next choice draws near


class Gates:
    def __init__(self, circuit: Circuit) -> None:
        self._count = len(circuit.levels)
        bits = self._count.bit_length()
        self.shift, self.signal_mask = np.array(bits), np.array((1 << bits) - 1)  # quicker operands than Python's ints
        self._levels = np.array(circuit.levels)
        self._is_flat = self._levels.max(initial=0) <= 1
        self._inputs = gates, places, signals = np.array(circuit.inputs, np.int32).reshape(-1, 3).T
        checked = distinct(signals[np.isin(gates, gates[places > 0], kind="table")])
        self._columns = np.full(self._count, _UNREAD, np.int32)
        self._columns[checked] = np.arange(len(checked)) + 2
        self._width = len(checked) + 2
        self.most_rows = max(1, min(_MOST_ROWS, _BOARD_CELLS // self._width, 1 << (31 - bits)))
        self._board = np.zeros(self.most_rows * self._width, bool)
        self._board[_ALWAYS_ON :: self._width] = True
        self._guesses = np.array(circuit.guesses)
        self._seen = np.zeros(self._count, np.int64)
        self._patience = _FIRST_PATIENCE
        self._choose_anchors()

    def _choose_anchors(self) -> None:
        gates, places, signals = self._inputs
        firsts = ((np.diff(gates, prepend=-1) != 0) | (np.diff(places, prepend=-1) != 0)).nonzero()[0]
        sizes = np.diff(firsts, append=len(gates))
        clause_of = np.arange(len(firsts)).repeat(sizes)
        costs = np.bincount(clause_of, (self._seen + self._guesses)[signals], len(firsts)).astype(float)
        costs[places[firsts] == EXCLUDED] = np.inf
        cannot_guard = sizes > 2
        cannot_guard[clause_of[self._levels[signals] > 0]] = True  # a guard is read before any gate is settled
        anchors = self._cheapest(gates[firsts], np.where(cannot_guard, costs / _WORTH_OF_A_GUARD, costs))
        anchored = np.isin(clause_of, anchors, kind="table")
        costs[anchors] = costs[cannot_guard] = np.inf
        guards = self._cheapest(gates[firsts], costs)
        self._file(anchored, firsts[guards], firsts[guards] + sizes[guards] - 1)
        self._list_checks(~(anchored | np.isin(clause_of, guards, kind="table")))
        self._seen >>= 1  # what is common changes over the years
        self._vain_looks = 0

    def _cheapest(self, gates: Ints, costs: NDArray[np.float64]) -> Ints:
        """Picks for each gate one of its clauses of the lowest cost, if any is finite."""
        lowest = np.full(self._count, np.finfo(float).max)
        np.minimum.at(lowest, gates, costs)
        best: Ints = (costs == lowest[gates]).nonzero()[0]
        return best.compress(np.diff(gates[best], prepend=-1) != 0)

    def _file(self, anchored: NDArray[np.bool_], *guard_inputs: Ints) -> None:
        """Files each gate under its anchor.

        Beside each filed gate stands a guard: a second clause of one or two signals, which turns most items away.
        """
        gates, _, signals = self._inputs
        self._filed = Ragged.grouping(signals[anchored], gates[anchored], self._count)
        by_gate = np.full((self._count, 2), _ALWAYS_ON, np.uint16 if self._width <= 1 << 16 else np.int32)
        for side, inputs in enumerate(guard_inputs):
            by_gate[gates[inputs], side] = self._columns[signals[inputs]]
        self._guards = by_gate[self._filed.values]

    def _list_checks(self, remaining: NDArray[np.bool_]) -> None:
        gates, places, signals = self._inputs[:, remaining]
        self._checks = Ragged.grouping(gates, self._columns[signals], self._count)
        self._bits = (1 << places).astype(np.int32)
        self._needed = np.zeros(self._count, np.int32)
        np.bitwise_or.at(self._needed, gates, self._bits & ~(1 << EXCLUDED))
        self._has_checks = np.bincount(gates, minlength=self._count) > 0

    def open(self, cells: Ints, proximity: Proximity | None) -> Ints:
        """Returns all cells that are on, some more than once, given the cells of terms and filters."""
        found, marked = [_distinct_cells(cells)], []
        waiting = cells[:0]
        try:
            while True:
                signals, rows = found[-1] & self.signal_mask, found[-1] >> self.shift
                marked.append(rows * self._width + self._columns[signals])
                self._board[marked[-1]] = True
                ready, waiting = self._lowest(self._filed_under(rows, signals), waiting)
                if len(ready):
                    found.append(self._passing(ready, proximity))
                if self._is_flat or not len(ready):
                    break
        finally:
            for places in marked:
                self._board[places] = False
        cells = np.concatenate(found)
        self._adapt(cells)
        return cells

    def _adapt(self, cells: Ints) -> None:
        allowed = self._patience * (self._inputs.shape[1] + 1000)
        if self._vain_looks > allowed * _UNCOUNTED_SHARE:
            np.add.at(self._seen, cells & self.signal_mask, 1)
        if self._vain_looks > allowed:
            self._patience = min(4 * self._patience, _LAST_PATIENCE)
            self._choose_anchors()

    def _filed_under(self, rows: Ints, signals: Ints) -> Ints:
        """Returns the cells of the gates that these signals anchor and that their guards let through."""
        owners, places = self._filed.places(signals)
        offsets = (rows * self._width).astype(np.int32).take(owners)
        guards = self._guards.take(places, axis=0)
        admitted = self._board.take(offsets + guards[:, 0]) | self._board.take(offsets + guards[:, 1])
        kept = admitted.nonzero()[0]
        self._vain_looks += len(places) - len(kept)
        cells: Ints = (rows << self.shift).take(owners.take(kept))
        cells += self._filed.values.take(places.take(kept))
        return cells

    def _lowest(self, new: Ints, waiting: Ints) -> tuple[Ints, Ints]:
        """Divides the cells into those of the lowest level, whose inputs are all settled, and the rest."""
        if self._is_flat:
            return new, waiting
        cells = np.concatenate([new, waiting])
        levels = self._levels[cells & self.signal_mask]
        lowest = levels == levels.min(initial=np.iinfo(levels.dtype).max)
        return cells.compress(lowest), cells.compress(~lowest)

    def _passing(self, cells: Ints, proximity: Proximity | None) -> Ints:
        if len(cells) < _WORTH_SORTING_OUT:
            passing = self._checked(cells)
        else:
            doubtful = self._has_checks.take(cells & self.signal_mask)
            passing = np.concatenate([cells.compress(~doubtful), self._checked(cells.compress(doubtful))])
        self._vain_looks += len(cells) - len(passing)
        if proximity or not self._is_flat:
            passing = _distinct_cells(passing)
        if proximity:
            return passing.compress(proximity.holds(passing >> self.shift, passing & self.signal_mask))
        return passing

    def _checked(self, cells: Ints) -> Ints:
        gates = cells & self.signal_mask
        owners, places = self._checks.places(gates)
        on = self._board[((cells >> self.shift) * self._width)[owners] + self._checks.values[places]].nonzero()[0]
        met = np.zeros(len(cells), np.int32)
        if len(on):
            np.bitwise_or.at(met, owners[on], self._bits[places[on]])
        return cells.compress(met == self._needed[gates])


def _distinct_cells(cells: Ints) -> Ints:
    """Sorts them in 32 bits, which is twice as fast as 64."""
    return distinct(cells.astype(np.int32)).astype(np.int64)
