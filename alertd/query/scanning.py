"""Finds a few terms in one text, word by word. For many queries at once, there is the matcher."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, compress, repeat
from operator import contains
from typing import NamedTuple, Self

from alertd.query.keys import Demand, Pattern
from alertd.query.patterns import patterns
from alertd.query.tree import Term
from alertd.text.words import chunk_words, spaced, word_places

_LONGEST_REMEMBERED, _MOST_REMEMBERED, _MOST_DEMANDS = 40, 20_000, 100
_STRETCH = re.compile(r".{1,400}\S*", re.DOTALL)

_Keys = tuple[str, ...]  # of one word


class Span(NamedTuple):
    """Where a term stands in a text, counted in words."""

    start: int
    stop: int
    name: str  # the term's text


class Phrases:
    """Files patterns under their first key, so that a text meets few of a long list's."""

    def __init__(self, named: Iterable[tuple[str, Pattern]], language: str) -> None:
        self.by_first_key: dict[str, list[tuple[str, Pattern]]] = {}
        for entry in named:
            self.by_first_key.setdefault(entry[1][0], []).append(entry)
        self.patterns = list({pattern: None for entries in self.by_first_key.values() for _, pattern in entries})
        self.demand = Demand.of(chain.from_iterable(self.patterns), language)

    @classmethod
    def of(cls, terms: Iterable[Term], language: str) -> Self:
        return cls(((term.text, pattern) for term in terms for pattern in patterns(term, language)), language)


class _ChunkKeys(dict[bytes, tuple[_Keys, ...]]):
    """Remembers the keys of each word in a chunk. It fills itself, so that `map` needs no Python loop."""

    def __init__(self, demand: Demand) -> None:
        self._demand = demand

    def __missing__(self, chunk: bytes) -> tuple[_Keys, ...]:
        keys = tuple(tuple(self._demand.offered_keys(word)) for word in chunk_words(chunk))
        if len(chunk) <= _LONGEST_REMEMBERED:
            self[chunk] = keys
        return keys


_remembered: dict[Demand, _ChunkKeys] = {}


def _chunk_keys(demand: Demand) -> _ChunkKeys:
    if len(_remembered) > _MOST_DEMANDS or sum(map(len, list(_remembered.values()))) > _MOST_REMEMBERED:
        _remembered.clear()
    return _remembered.setdefault(demand, _ChunkKeys(demand))


class ScannedText:
    """Knows which keys a text holds. It works out their order, and the places of words, only when it is asked."""

    def __init__(self, text: str, demand: Demand) -> None:
        self._stretches = _STRETCH.findall(text)
        self._chunks = [spaced(stretch).split() for stretch in self._stretches]
        distinct = set[bytes]().union(*self._chunks)
        self._keys = dict(zip(distinct, map(_chunk_keys(demand).__getitem__, distinct), strict=True))
        self._present = set(chain.from_iterable(chain.from_iterable(self._keys.values())))
        self._places: dict[int, list[tuple[int, int]]] = {}  # by stretch

    @cached_property
    def _order(self) -> tuple[list[_Keys], list[int]]:
        """Gives the keys of each word, and the number of each stretch's first word."""
        words: list[_Keys] = []
        firsts = []
        for pieces in self._chunks:
            firsts.append(len(words))
            words += chain.from_iterable(map(self._keys.__getitem__, pieces))
        return words, firsts

    def holds(self, phrases: Phrases) -> bool:
        return any(len(pattern) == 1 or self._starts(pattern) for _, pattern in self._possible(phrases))

    def find(self, phrases: Phrases) -> Iterator[Span]:
        for name, pattern in self._possible(phrases):
            yield from (Span(start, start + len(pattern), name) for start in self._starts(pattern))

    def place(self, number: int) -> tuple[int, int]:
        """Gives where a word starts and ends in the text."""
        firsts = self._order[1]
        stretch = bisect_right(firsts, number) - 1
        if stretch not in self._places:
            offset = sum(map(len, self._stretches[:stretch]))
            self._places[stretch] = [
                (offset + start, offset + end) for start, end in word_places(self._stretches[stretch])
            ]
        return self._places[stretch][number - firsts[stretch]]

    def _possible(self, phrases: Phrases) -> Iterator[tuple[str, Pattern]]:
        for first_key in phrases.by_first_key.keys() & self._present:
            yield from (entry for entry in phrases.by_first_key[first_key] if self._present.issuperset(entry[1]))

    def _starts(self, pattern: Pattern) -> list[int]:
        words = self._order[0]
        starts = list(compress(range(len(words) - len(pattern) + 1), map(contains, words, repeat(pattern[0]))))
        for offset in range(1, len(pattern)):
            starts = [start for start in starts if pattern[offset] in words[start + offset]]
        return starts
