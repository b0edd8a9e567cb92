"""Sketches what is needed of an item to tell whether another has its story."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from alertd.domain.item import Item, StoredItem
from alertd.text.tokens import Tokens, tokenize
from alertd.text.words import is_unspaced, stems

OPENING_CHARS = 3000  # of a text; the rest is read only of two items whose openings tell one story
WHOLE_CHARS = 200_000
_TITLE_CHARS = 300
_LEAD_CHARS = 300  # keys come from here, since a summary shares only this with its article
_LEAD_KEYS = 12

_INSIDE_FIGURE = re.compile(r"[.,:/-](?<=\d.)(?=\d)")
_SUFFIX = re.compile(r"(.+) [-|–—·] (.{2,40})")
# What each publisher adds to a story that it passes on: an agency's dateline, or a blog's footer.
_CREDIT = re.compile(
    r"^[A-Z]{3}[\w ,./]{0,40}\([A-Z][\w ]{1,20}\) ?[-–—]+ |The post .{1,300} appeared first on .{1,80}$"
)
_OPAQUE = re.compile(r"[/=](?=\w*[a-z])(?=(?:\w*?[A-Z]){2})\w{8}", re.ASCII)
_NAME = regex.compile(r"(?<=[\p{L}\p{N},] +[(<\"“]?)\p{L}*\p{Lu}\w*")  # has a capital, and starts no sentence
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())}


@dataclass
class Sketch:
    """`keys` and `lead` are made for every item; the rest only for one that shares a key with another."""

    stored: StoredItem
    keys: list[int]  # two items with one story very likely share one
    lead: set[int]  # the hashes of the first stems
    _language: str
    _read_whole: Callable[[StoredItem], str]
    _chars: int = OPENING_CHARS

    @property
    def is_cut(self) -> bool:
        return len(self.stored.item.text) >= self._chars

    @cached_property
    def whole(self) -> "Sketch":
        item = replace(self.stored.item, text=self._read_whole(self.stored))
        return replace(self, stored=replace(self.stored, item=item), _chars=WHOLE_CHARS)

    @cached_property
    def _cut(self) -> Item:
        return _comparable(self.stored.item, self._chars)

    @cached_property
    def _tokens(self) -> Tokens:
        return tokenize([self._cut], self._language)

    @cached_property
    def title(self) -> list[str]:
        return self._stems(self._tokens.word_ids[: self._tokens.bounds[1]])

    @cached_property
    def text(self) -> list[str]:
        """Gives the text's stems, or none if it does little but repeat the title."""
        text = self._stems(self._tokens.word_ids[self._tokens.bounds[1] :])
        return [] if self.title and text[: len(self.title)] == self.title and len(text) < len(self.title) + 6 else text

    @cached_property
    def title_length(self) -> float:
        return _length(self.title)

    @cached_property
    def text_length(self) -> float:
        return _length(self.text)

    @cached_property
    def words(self) -> set[str]:
        return {*self.title, *self.text}

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.text))

    @cached_property
    def figures(self) -> set[str]:
        return {word for word in self.words if not word.isalpha() and any(map(str.isdigit, word))}

    @cached_property
    def figure_slots(self) -> dict[tuple[str, str, str], set[str]]:
        """Gives the figures of the text, by the words around them."""
        slots, text = defaultdict(set), self.text
        for far, near, word, after in zip(text, text[1:], text[2:], text[3:], strict=False):
            if word in self.figures:
                slots[far, near, after].add(word)
        return slots

    @cached_property
    def names(self) -> set[str]:
        """Words with a capital that a sentence's start does not explain."""
        title = self._cut.title
        found = _NAME.findall(self._cut.text) + ([] if title.isupper() or title.istitle() else _NAME.findall(title))
        lexicon, ids = self._tokens.lexicon, self._tokens.word_ids[self._tokens.bounds[1] :].tolist()
        small = {lexicon.stems[id] for id in set(ids) if not lexicon.spellings[id].written[:1].isupper()}
        subjects = set(self.title).intersection(self.text)
        return {*stems(" ".join(set(found)), self._language), *subjects} - small

    def _stems(self, ids: NDArray[np.int32]) -> list[str]:
        words, stems = self._tokens.lexicon.words, self._tokens.lexicon.stems
        return [_NUMBERS.get(words[id]) or stems[id] for id in ids.tolist()]


def sketch(
    stored: Sequence[StoredItem], language: str, read_whole: Callable[[StoredItem], str] = lambda one: one.item.text
) -> list[Sketch]:
    """Sketches items. If their texts come cut to the opening, `read_whole` fetches one in full."""
    if not stored:
        return []
    tokens = tokenize([_comparable(one.item, _LEAD_CHARS) for one in stored], language)
    hashes, bounds = tokens.lexicon.stem_hashes[tokens.word_ids], tokens.bounds.tolist()
    triples = ((hashes[:-2] * np.uint32(0x9E3779B1) + hashes[1:-1]) * np.uint32(0x85EBCA77) + hashes[2:]).tolist()
    sketches = []
    for one, start, middle, end in zip(stored, bounds[:-1:2], bounds[1::2], bounds[2::2], strict=True):
        keys = sorted(set(triples[middle : max(middle, end - 2)]))[:_LEAD_KEYS]
        keys += [zlib.crc32(part) for part in (hashes[start:middle].tobytes(), one.item.url.encode()) if part]
        sketches.append(Sketch(one, keys, set(hashes[start:end].tolist()), language, read_whole))
    return sketches


def is_relayed(item: Item) -> bool:
    """Tells whether it comes through an aggregator that does not give its publisher's address."""
    found = _SUFFIX.fullmatch(item.title[:_TITLE_CHARS])
    credited = found and (found[2] == item.author or item.text.split() == f"{found[1]} {found[2]}".split())
    return not item.publisher and bool(credited or _OPAQUE.search(item.url[:_TITLE_CHARS]))


def has_suffix(item: Item) -> bool:
    return bool(_SUFFIX.fullmatch(item.title[:_TITLE_CHARS]))


def host(item: Item) -> str:
    return item.site_url.partition("//")[2].partition("/")[0].lower().removeprefix("www.")


def _headline(item: Item) -> str:
    """Returns the title without the publisher's name.

    Any other ending stays, since it may be all that tells two items apart.
    """
    title = item.title[:_TITLE_CHARS]
    found = _SUFFIX.fullmatch(title)
    if found and (is_relayed(item) or "".join(found[2].lower().removeprefix("the ").split()) in host(item)):
        return found[1]
    return title


def _comparable(item: Item, text_chars: int) -> Item:
    """Returns the item with 1.2.3 and 2024-3094 each made one word."""
    text = _CREDIT.sub("", item.text[:text_chars])
    return Item(title=_INSIDE_FIGURE.sub("x", _headline(item)), text=_INSIDE_FIGURE.sub("x", text))


def _length(words: list[str]) -> float:
    """Counts the words. A letter of a script without spaces is half of one."""
    return len(words) if "".join(words).isascii() else len(words) - sum(map(is_unspaced, words)) / 2
