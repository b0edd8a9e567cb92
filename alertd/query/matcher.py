"""Matches many items against many queries at once."""

import threading
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.query.found import FoundHits
from alertd.query.index import QueryIndex
from alertd.query.rule import Rule
from alertd.text.languages import LANGUAGES
from alertd.text.ragged import Ints
from alertd.text.tokens import Tokens, tokenize

_SMALL_INDEX = 200  # up to here, rebuilding an index costs less than consulting one more for every batch
_LARGE_INDEX = 5000  # from here on, `add` leaves an index alone


class Matcher:
    """Finds the queries that each item matches. Threads may share it.

    A query that cannot be read raises `QueryError`. One that names a watchlist is passed as a `Rule`.
    """

    def __init__(self, queries: Iterable[str | Rule], language: str = "en") -> None:
        if language not in LANGUAGES:
            raise UsageError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")
        self.language = language
        self._indexes: list[QueryIndex] = []
        self._found = FoundHits(language)
        self._adding = threading.Lock()
        self.add(queries)

    def __len__(self) -> int:
        return sum(len(index.queries) for index in self._indexes)

    def add(self, queries: Iterable[str | Rule]) -> range:
        """Gives the positions of the new queries. If one cannot be read, none is added."""
        if isinstance(queries, str):
            raise UsageError("Pass a list of queries, not one string.")
        merged = new = list(queries)
        with self._adding:
            kept, first = list(self._indexes), len(self)
            positions = range(first, first + len(merged))
            while merged and kept and len(kept[-1].queries) <= min(max(len(merged), _SMALL_INDEX), _LARGE_INDEX):
                first, merged = kept[-1].first_position, [*kept.pop().queries, *merged]
            if merged:
                self._indexes = [*kept, QueryIndex(merged, first, self.language)]
            self._found.add(positions, new)
        return positions

    def match(self, items: Iterable[Item]) -> list[list[int]]:
        """Returns for each item the positions of the queries that it matches, ascending."""
        tokens = tokenize(list(items), self.language)
        first, *later = [_by_item(index, tokens) for index in self._indexes] or [[[] for _ in tokens.items]]
        for matched in later:
            for positions, more in zip(first, matched, strict=True):
                positions += more
        for row, position in self._found.pairs(tokens.items):
            first[row] = sorted({*first[row], position})
        return first

    def pairs(self, tokens: Tokens) -> tuple[Ints, Ints]:
        """Returns the item row and the query position of every match, in order of both."""
        if tokens.language != self.language:
            raise ValueError(f"Tokens in {tokens.language} cannot be matched in {self.language}")
        indexes, nothing = self._indexes, [np.zeros(0, np.int64)]
        pieces = [(index, piece) for index in indexes for piece in index.matches(tokens)]
        counts = np.array([end - start for _, (ends, _) in pieces for start, end in pairwise([0, *ends])], np.int64)
        rows = np.tile(np.arange(len(tokens.items)), len(indexes)).repeat(counts)
        positions = np.concatenate(nothing + [piece.positions + index.first_position for index, piece in pieces])
        if found := self._found.pairs(tokens.items):
            rows, positions = np.unique(np.hstack([[rows, positions], np.transpose(found)]), axis=1)
            return rows, positions
        order = rows.argsort(kind="stable") if len(indexes) > 1 else slice(None)
        return rows[order], positions[order]


def _by_item(index: QueryIndex, tokens: Tokens) -> list[list[int]]:
    found: list[list[int]] = []
    for ends, positions in index.matches(tokens):
        numbers = positions + index.first_position if index.first_position else positions
        found += [numbers[start:end].tolist() for start, end in pairwise([0, *ends])]
    return found
