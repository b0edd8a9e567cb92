"""Indexes a fixed list of queries, so that an item meets only those that it may match."""

import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alertd.query.compiler import Circuit
from alertd.query.filters import FilterIndex
from alertd.query.gates import Gates
from alertd.query.grammar import parse
from alertd.query.keys import sections
from alertd.query.proximity import Nears, Proximity
from alertd.query.rule import Rule
from alertd.query.terms import Run, TermFinder
from alertd.query.tree import DEFAULT_FIELDS, TEXT_FIELDS
from alertd.text.ragged import Ints, Ragged, distinct
from alertd.text.tokens import Tokens

# Items are matched in slices, so that the working arrays stay in the processor's cache. More queries fill them sooner.
_WORDS_AT_ONCE, _QUERIES_THAT_HALVE_IT = 30_000, 100_000


class Matches(NamedTuple):
    ends: list[int]  # by item, in `positions`
    positions: Ints  # within the index; item after item, and ascending for each


class QueryIndex:
    def __init__(self, queries: Sequence[str | Rule], first_position: int, language: str) -> None:
        self.queries, self.first_position = queries, first_position
        circuit = Circuit(language)
        signal_of = {
            query: circuit.signal(parse(query) if isinstance(query, str) else query.tree)
            for query in dict.fromkeys(queries)
        }
        signals = np.fromiter(map(signal_of.__getitem__, queries), np.int64, len(queries))
        self._positions = Ragged.grouping(signals, np.arange(len(queries), dtype=np.int32), len(circuit.levels))
        self._terms = TermFinder(circuit)
        self._other_fields = [field for field in self._terms.fields if field not in DEFAULT_FIELDS]
        self._filters = FilterIndex(circuit.filters) if circuit.filters else None
        self._nears = Nears(circuit) if circuit.nears else None
        self._gates = Gates(circuit)
        self._position_bits = len(queries).bit_length()
        self._most_rows = min(self._gates.most_rows, 1 << (30 - self._position_bits))
        places = np.arange(2 * self._most_rows)
        self._section_rows, self._section_fields = places // 2, places % 2
        self._lock = threading.Lock()

    def matches(self, tokens: Tokens) -> list[Matches]:
        """Returns the matches, in one piece for each slice of the items."""
        with self._lock:
            return [self._match_rows(tokens, first, stop) for first, stop in self._slices(tokens)]

    def _slices(self, tokens: Tokens) -> Iterator[tuple[int, int]]:
        first, bounds = 0, tokens.bounds.tolist()
        words = int(_WORDS_AT_ONCE / (1 + len(self.queries) / _QUERIES_THAT_HALVE_IT))
        while first < len(tokens.items):
            fitting = (bisect_right(bounds, bounds[2 * first] + words) - 1) // 2
            stop = max(first + 1, min(fitting, first + self._most_rows))
            yield first, stop
            first = stop

    def _match_rows(self, tokens: Tokens, first: int, stop: int) -> Matches:
        run, shift = self._run(tokens, first, stop), self._gates.shift
        occurrences = self._terms.find(run, tokens.lexicon)
        cells = (run.rows << shift).take(occurrences.sections) + occurrences.signals
        if self._filters:
            rows = ((row << int(shift), item) for row, item in enumerate(tokens.items[first:stop]))
            passed = [row + signal for row, item in rows for signal in self._filters.passed(item)]
            cells = np.concatenate([cells, np.array(passed, np.int64)])
        cells = self._gates.open(cells, Proximity(self._nears, run, occurrences) if self._nears else None)
        return self._query_matches(cells, stop - first)

    def _query_matches(self, cells: Ints, rows: int) -> Matches:
        owners, positions = self._positions.lookup(cells & self._gates.signal_mask)
        if rows == 1:
            positions = distinct(positions)
            return Matches([len(positions)], positions)
        # Sorted by row and position at once, in 32 bits, which is twice as fast as 64.
        positions += ((cells >> self._gates.shift) << self._position_bits).astype(np.int32).take(owners)
        positions = distinct(positions)
        ends = positions.searchsorted(np.arange(1, rows + 1, dtype=np.int32) << self._position_bits)
        positions &= (1 << self._position_bits) - 1
        return Matches(ends.tolist(), positions)

    def _run(self, tokens: Tokens, first: int, stop: int) -> Run:
        bounds, count = tokens.bounds[2 * first : 2 * stop + 1], 2 * (stop - first)
        word_ids = tokens.word_ids[bounds[0] : bounds[-1]].astype(np.int64)
        run = Run(word_ids, bounds - bounds[0], self._section_rows[:count], self._section_fields[:count])
        return self._with_other_fields(run, tokens, first, stop) if self._other_fields else run

    def _with_other_fields(self, run: Run, tokens: Tokens, first: int, stop: int) -> Run:
        others = [
            (text, row, TEXT_FIELDS.index(field))
            for field in self._other_fields
            for row, item in enumerate(tokens.items[first:stop])
            for text in sections(item, field)
            if text
        ]
        if not others:
            return run
        texts, rows, fields = zip(*others, strict=True)
        more_ids, more_bounds = tokens.lexicon.encode(texts)
        more = Run(more_ids, more_bounds[1:] + len(run.word_ids), np.array(rows), np.array(fields))
        return Run(*(np.concatenate(pair) for pair in zip(run, more, strict=True)))
