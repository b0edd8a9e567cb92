"""What the search index holds of an item.

A word's token is its plainest form, whatever the language. What that leaves out (capitals, the dot of .NET)
and what filters ask about are *marks*: short hashes in a column of their own.
"""

from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from alertd.query.filters import offered_hosts, offered_values
from alertd.query.keys import Demand
from alertd.text.folding import fold, unaccent
from alertd.text.ragged import distinct, with_room
from alertd.text.tokens import Lexicon, Tokens
from alertd.text.words import PAUSE, Word, written_words

LONGEST_TOKEN = 64
_BETWEEN_TAGS = " _ "  # a token that no word has, so that no phrase runs on


class IndexEntry(NamedTuple):
    title: str
    text: str
    author: str
    tag: str
    marks: str


def token(written: str) -> str:
    return (written.lower() if written.isascii() else fold(written, "none"))[:LONGEST_TOKEN]


def _mark(text: str, size: int) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


@lru_cache(1000)
def filter_mark(field: str, value: str) -> str:
    return _mark(f"{field}:{value}", 8)  # long enough never to collide, since exclusions rely on it


def word_mark(sign: str, token: str) -> str:
    """Marks a token with a sign beside it or, without a sign, with inner capitals."""
    return _mark(sign + token, 3)


def has_inner_capitals(written: str) -> bool:
    """Tells whether a word is like WHO or iOS.

    Only these are marked, since capitals at the start are too many to be worth it.
    """
    return written[1:] != written[1:].lower()


def _sign_marks(word: Word) -> list[str]:
    signs = (word.trail if word.trail == "+" else "", word.lead.strip())
    return [word_mark(sign, token(word.written)) for sign in signs if sign and sign != PAUSE]


def _marks(word: Word) -> str:
    if not (word.lead or word.trail) and word.written[1:].islower():
        return ""
    plain = unaccent(word.written, "none")
    return " ".join([word_mark("", token(plain))] * has_inner_capitals(plain) + _sign_marks(word))


def _vocabulary_form(written: str) -> str:
    """Returns the form that the vocabulary keeps.

    It is empty for a number, which is its own token and stem. Case changes a plain word only through the Turkish I.
    """
    if not written.isascii() or "I" in written:
        return written
    return "" if written.isdigit() else written.lower()


def differing_keys(written: str, language: str) -> set[str]:
    """Gives the keys by which a language may find a word, apart from those that just spell its token."""
    own, demand = token(written), Demand(language)
    keys = demand.offered_keys(Word(written))
    if not written.isalpha():
        # The vocabulary keeps neither capitals nor signs, and both bear on what counts as a version.
        words = Word(written.upper()), Word(written.capitalize()), Word(written, ".")
        keys += [key for word in words for key in demand.offered_keys(word) if key != f"=.{own}"]
    return {key for key in keys if key[1:] != own and "_" not in key}


class Speller:
    """Writes entries for the batches of one lexicon, working out each word's token and marks once."""

    def __init__(self) -> None:
        self._count = 0
        self._tokens: NDArray[np.object_] = np.zeros(0, object)
        self._marks: NDArray[np.object_] = np.zeros(0, object)
        self._is_marked: NDArray[np.bool_] = np.zeros(0, bool)
        self._is_settled: NDArray[np.bool_] = np.zeros(0, bool)

    def entries(self, tokens: Tokens, unknown: Callable[[set[str]], list[str]]) -> tuple[list[IndexEntry], list[str]]:
        """Returns an entry for each item, and the words that the vocabulary lacks, which `unknown` picks out."""
        self._extend(tokens.lexicon)
        word_ids, bounds = tokens.word_ids, tokens.bounds.tolist()
        words, marked = self._tokens.take(word_ids).tolist(), self._is_marked.take(word_ids).nonzero()[0]
        marks, mark_bounds = self._marks[word_ids[marked]].tolist(), marked.searchsorted(tokens.bounds[::2]).tolist()
        found, others = [], set[str]()
        for row, item in enumerate(tokens.items):
            author, *tags = sections = [written_words(text) if text else [] for text in (item.author, *item.tags)]
            others.update(word.written for section in sections for word in section)
            own = {*marks[mark_bounds[row] : mark_bounds[row + 1]], *map(_marks, chain(*sections))}
            own.update(filter_mark("site", host) for host in offered_hosts(item))
            own.update(filter_mark("lang", language) for language in offered_values("lang", item))
            own.update([filter_mark("found", item.found_for)] if item.found_by else [])
            title, text = (" ".join(words[bounds[n] : bounds[n + 1]]) for n in (2 * row, 2 * row + 1))
            found.append(
                IndexEntry(title, text, _joined(author), _BETWEEN_TAGS.join(map(_joined, tags)), " ".join(own))
            )
        return found, self._new_words(tokens, others, unknown)

    def _extend(self, lexicon: Lexicon) -> None:
        new = lexicon.spellings[self._count :]
        added = slice(self._count, self._count + len(new))
        arrays = self._tokens, self._marks, self._is_marked, self._is_settled
        self._tokens, self._marks, self._is_marked, self._is_settled = (with_room(a, added.stop) for a in arrays)
        self._tokens[added], self._marks[added] = [token(word.written) for word in new], list(map(_marks, new))
        self._is_marked[added] = self._marks[added] != ""
        self._count = added.stop

    def _new_words(self, tokens: Tokens, others: set[str], unknown: Callable[[set[str]], list[str]]) -> list[str]:
        """Returns the words that the vocabulary lacks.

        A word is settled once the vocabulary is seen to hold it, not when it is sent: the write may yet fail.
        """
        word_ids = distinct(tokens.word_ids[~self._is_settled.take(tokens.word_ids)])
        forms = [_vocabulary_form(tokens.lexicon.spellings[word_id].written) for word_id in word_ids.tolist()]
        new = unknown({*forms, *map(_vocabulary_form, others)} - {""})
        lacking = set(new)
        self._is_settled[word_ids] = [form not in lacking for form in forms]
        return new


def _joined(words: list[Word]) -> str:
    return " ".join(token(word.written) for word in words)
