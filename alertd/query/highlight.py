"""Marks a rule's terms in a text, and picks the passage that shows them best."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from alertd.query.keys import Pattern
from alertd.query.rule import Rule
from alertd.query.scanning import Phrases, ScannedText
from alertd.text.stemming import stem
from alertd.text.words import written_words

Pieces = list[tuple[str, bool]]  # text, and whether it is marked

_OPENING = 2000  # characters
_TERM, _EXTRA_WORD = 2, 1  # what each is worth in a snippet
_MOST_MARKS = 300  # that a snippet is chosen from
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]")


class _Mark(NamedTuple):
    start: int
    end: int
    name: str
    worth: int


def highlight(text: str, rule: Rule, extra_words: Iterable[str] = (), field: str = "text") -> Pieces:
    """Cuts a text into marked and plain pieces. Extra words, or their stems, are marked in any inflection."""
    return _pieces(text, _marks(text, rule, extra_words, field), 0, len(text))


def snippet(text: str, rule: Rule, extra_words: Iterable[str] = (), width: int = 240) -> Pieces:
    """Picks about `width` characters on one line, with as many different terms as fit."""
    text, extra_words = " ".join(text.split()), list(extra_words)
    # Most long texts show a term early, and then the rest need not be read.
    opening = text[: max(_OPENING, text.find(" ", _OPENING))]
    marks = list(_marks(opening, rule, extra_words, "text"))
    if opening != text and not any(mark.worth == _TERM and mark.end + width < len(opening) for mark in marks):
        marks = list(islice(_marks(text, rule, extra_words, "text"), _MOST_MARKS))
    start, end = _window(text, marks, width)
    pieces = [("… ", False)] * (start > 0) + _pieces(text, marks, start, end)
    return pieces + [(" …", False)] * (end < len(text))


def _extra_patterns(word: str, language: str) -> list[Pattern]:
    written = [each.written for each in written_words(word)]
    stems = [tuple(f"~{each}" for each in written), tuple(f"~{stem(each, language)}" for each in written)]
    return stems if written else []


def _marks(text: str, rule: Rule, extra_words: Iterable[str], field: str) -> Iterator[_Mark]:
    extra = ((word, pattern) for word in extra_words for pattern in _extra_patterns(word, rule.language))
    sought = [(Phrases(extra, rule.language), _EXTRA_WORD)]
    sought += [(rule.phrases[leaf], _TERM) for leaf in rule.sought if field in leaf.fields]
    scanned = ScannedText(text, rule.demand)
    found = {span[:2]: (span.name, worth) for phrases, worth in sought for span in scanned.find(phrases)}
    for first, stop in sorted(found):
        yield _Mark(scanned.place(first)[0], scanned.place(stop - 1)[1], *found[first, stop])


def _pieces(text: str, marks: Iterable[_Mark], start: int, end: int) -> Pieces:
    merged: list[list[int]] = []
    for mark in marks:
        if mark.end <= start or mark.start >= end:
            continue
        if merged and mark.start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], min(mark.end, end))
        else:
            merged.append([max(mark.start, start), min(mark.end, end)])
    cuts = [start, *(cut for pair in merged for cut in pair), end]
    return [(text[cuts[n] : cuts[n + 1]], n % 2 == 1) for n in range(len(cuts) - 1) if cuts[n] < cuts[n + 1]]


def _window(text: str, marks: list[_Mark], width: int) -> tuple[int, int]:
    if len(text) <= width:
        return 0, len(text)
    shown = _best_marks(marks, width * 3 // 4)
    first, last = (shown[0].start, max(mark.end for mark in shown)) if shown else (0, 0)
    start = _opening(text, max(0, min(first, last - width + width // 8)), first, width)
    end = min(len(text), start + width)
    if end < len(text) and (space := text.rfind(" ", max(last, end - width // 6), end + 1)) > start:
        end = space
    return start, end


def _best_marks(marks: list[_Mark], width: int) -> list[_Mark]:
    starts = [mark.start for mark in marks]
    windows = (marks[n : bisect_right(starts, start + width)] for n, start in enumerate(starts))
    return max(windows, key=lambda shown: sum({mark.name: mark.worth for mark in shown}.values()), default=[])


def _opening(text: str, earliest: int, first_mark: int, width: int) -> int:
    """Finds where a snippet begins: at the first mark's sentence if that is in reach, or else a little before it."""
    if earliest == 0:
        return 0
    if sentences := [match.end() for match in _SENTENCE_END.finditer(text, earliest, first_mark)]:
        return sentences[-1]
    start = max(earliest, min(first_mark - width // 3, len(text) - width))
    space = text.find(" ", start, min(first_mark, start + width // 6))
    return start if space < 0 else space + 1
