"""Finds a few terms in one text, word by word. For many queries at once, there is the matcher."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from alertd.query.keys import Demand, Pattern
from alertd.query.patterns import patterns
from alertd.query.tree import Term
from alertd.text.words import chunks, written_words

_LONGEST_REMEMBERED = 40


class Span(NamedTuple):
    """Where a term stands in a text, counted in words."""

    start: int
    stop: int
    name: str  # the term's text


class Phrases:
    """Files patterns under their first key, so that a text meets few of a long list's."""

    def __init__(self, named: Iterable[tuple[str, Pattern]], language: str) -> None:
        self.named = list(named)
        self.by_first_key: dict[str, list[tuple[str, Pattern]]] = {}
        for entry in self.named:
            self.by_first_key.setdefault(entry[1][0], []).append(entry)
        self.demand = Demand.of((key for _, pattern in self.named for key in pattern), language)

    @classmethod
    def of(cls, terms: Iterable[Term], language: str) -> Self:
        return cls(((term.text, pattern) for term in terms for pattern in patterns(term, language)), language)


def _chunk_keys(chunk: str, demand: Demand) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(demand.offered_keys(word)) for word in written_words(chunk))


_remembered_keys = lru_cache(20_000)(_chunk_keys)


class ScannedText:
    def __init__(self, text: str, demand: Demand) -> None:
        self._words = [
            keys
            for chunk in chunks(text)
            for keys in (_remembered_keys if len(chunk) <= _LONGEST_REMEMBERED else _chunk_keys)(chunk, demand)
        ]
        self._present = set[str]().union(*self._words)

    def find(self, phrases: Phrases) -> Iterator[Span]:
        words, present = self._words, self._present
        for first_key in phrases.by_first_key.keys() & present:
            for name, pattern in phrases.by_first_key[first_key]:
                if present.issuperset(pattern):
                    starts: Iterable[int] = range(len(words) - len(pattern) + 1)
                    for offset, key in enumerate(pattern):
                        starts = [start for start in starts if key in words[start + offset]]
                    yield from (Span(start, start + len(pattern), name) for start in starts)
