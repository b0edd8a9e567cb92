"""Guesses where in a text its terms are by plain search, which is far quicker than reading every word."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

from alertd.query.highlight import Pieces, snippet
from alertd.query.rule import Rule
from alertd.text.words import stems

_BEFORE, _AFTER = 110, 150  # characters around a term; together a little more than a snippet
_MOST_TRIES = 30
_MOST_TERMS = 6
_LONGEST_ENDING = 8


class _Clue(NamedTuple):
    start: str  # how the term begins in most inflections
    length: int
    stems: list[str]  # that confirm it; none for a term with a wildcard


def mentions(text: str, rule: Rule) -> bool:
    lowered = text.lower()
    return any(_find(lowered, _clue(term.text, rule.language), rule.language) >= 0 for term in rule.terms)


def excerpt(title: Pieces, text: str, rule: Rule, extra_words: Sequence[str]) -> tuple[str, Pieces]:
    """What was read of the text, and its snippet. All is read only if neither the title nor a guess shows a term."""
    read = passages(text, rule, extra_words)
    pieces = snippet(read, rule, extra_words)
    if read == text or any(marked for _, marked in (*title, *pieces)):
        return read, pieces
    return text, snippet(text, rule, extra_words)


def passages(text: str, rule: Rule, extra_words: Iterable[str]) -> str:
    """The text around each term's first place, or else its opening. A term in an unusual form may be missed."""
    if len(text) <= _BEFORE + _AFTER:
        return text
    lowered, language = text.replace("İ", "i").lower(), rule.language  # İ alone would grow, and shift the places
    clues = (_clue(term, language) for term in (*(term.text for term in rule.terms), *extra_words))
    places = [(place, clue.length) for clue in clues if (place := _find(lowered, clue, language)) >= 0]
    spans: list[list[int]] = []
    for place, length in sorted(places[:_MOST_TERMS]) or [(0, 0)]:
        start = _sentence_start(text, place)
        end = max(start + _BEFORE + _AFTER, place + length + _LONGEST_ENDING)
        if spans and start <= spans[-1][1]:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    return ("… " if spans[0][0] else "") + " ".join(_piece(text, *span) for span in spans)


def _piece(text: str, start: int, end: int) -> str:
    space = text.find(" ", end, end + 30)
    return text[start:] if end + 30 >= len(text) else text[start : max(space, end)] + " …"


def _sentence_start(text: str, place: int) -> int:
    """If it is near; or else a word's start."""
    if place <= _BEFORE + _BEFORE // 2:
        return 0
    stop = max(text.rfind(mark, place - _BEFORE, place) for mark in (". ", ".\n"))
    return stop + 2 if stop >= 0 else max(text.find(" ", place - _BEFORE, place) + 1, place - _BEFORE)


@lru_cache(10_000)
def _clue(term: str, language: str) -> _Clue:
    written = term.lower().strip('"“”*')
    found = stems(written, language)
    start = commonprefix([written, *found[:1]]) or written  # noqa: RUF071 (words, not paths)
    return _Clue(start, len(written), [] if "*" in term else found)


def _find(lowered: str, clue: _Clue, language: str) -> int:
    place = -1
    for _ in range(_MOST_TRIES):
        if (place := lowered.find(clue.start, place + 1)) < 0:
            break
        if clue.start.isascii() and lowered[max(0, place - 1) : place].isalpha():
            continue
        there = lowered[place : place + clue.length + _LONGEST_ENDING]
        if not clue.stems or stems(there, language)[: len(clue.stems)] == clue.stems:
            return place
    return -1
