"""Recognises a topic's examples among the items that sources bring, so that they are not mailed back."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from alertd.domain.item import Item
from alertd.sources.links import clean_link
from alertd.sources.loose_address import LooseAddress
from alertd.store import examples
from alertd.store.database import Database

_DOI = re.compile(r"\b10\.\d{4,9}/[^\s?#]+?(?=(?:v\d+)?(?:[/.](?:full|abstract|e?pdf))?(?:[\s?#]|$))")
_ARXIV = re.compile(r"arxiv(?:\.org/\w+/|\.org:|[.:])(\d{4}\.\d{4,5})")
_MAIL = re.compile(r"mail:[0-9a-f]{32}")
_PUBLISHER = re.compile(r"(?<=.{20})\s+[-–—|·]\s+[^-–—|·]{2,40}$")
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")
_OPENING_CHARACTERS = 1500
_WORDS_IN_KEY = 12
_WORDS_IN_UNIQUE_TITLE = 7


class KnownExamples:
    """Keeps an index of each topic's examples until they change. It is for one thread at a time."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._indexes: dict[int, tuple[tuple[int, int], dict[str, list[_Document]]]] = {}

    def among(self, candidates: Iterable[tuple[int, int, Item]]) -> set[tuple[int, int]]:
        """Takes (topic id, number, item) triples, and returns the first two of those whose item is an example."""
        listed = list(candidates)
        versions = examples.versions(self._db, {topic_id for topic_id, _, _ in listed})
        for topic_id, version in versions.items():
            if topic_id not in self._indexes or self._indexes[topic_id][0] != version:
                self._indexes[topic_id] = version, self._index(topic_id)
        found = set()
        for topic_id, number, item in listed:
            if topic_id in versions:
                document, index = _Document.of(item), self._indexes[topic_id][1]
                if any(document.is_same(example) for key in document.keys for example in index.get(key, ())):
                    found.add((topic_id, number))
        return found

    def _index(self, topic_id: int) -> dict[str, list["_Document"]]:
        index = defaultdict(list)
        for example in examples.of_topic(self._db, topic_id):
            document = _Document.of(example.item)
            for key in document.keys:
                index[key].append(document)
        return index


@dataclass(frozen=True, slots=True)
class _Document:
    """Holds what a document is known by. Its texts are folded, with single spaces between their words."""

    numbers: frozenset[str]  # These are a DOI, an arXiv number or a mail's identity.
    addresses: tuple[LooseAddress, ...]
    titles: frozenset[str]  # These are the title with and without a publisher's name.
    title: str
    text: str

    @classmethod
    def of(cls, item: Item) -> Self:
        names = f"{item.url} {item.guid}"
        plain = unquote(names).lower()
        numbers = frozenset([*_DOI.findall(plain), *_ARXIV.findall(plain), *_MAIL.findall(plain)])
        addresses = tuple(map(LooseAddress.of, filter(None, map(clean_link, dict.fromkeys(names.split())))))
        title = _words(_PUBLISHER.sub("", item.title[:_OPENING_CHARACTERS]))
        return cls(numbers, addresses, frozenset({title, _words(item.title)} - {""}), title, _words(item.text))

    @property
    def openings(self) -> list[str]:
        """Returns the text, and the title with it, since pasted text may begin with either."""
        texts = {self.text, f"{self.title} {self.text}".strip()}
        return [text for text in texts if text.count(" ") >= _WORDS_IN_KEY]

    @property
    def keys(self) -> set[str]:
        starts = (" ".join(text.split(" ", _WORDS_IN_KEY)[:-1]) for text in self.openings)
        return {*self.numbers, *(address.page for address in self.addresses), *self.titles, *starts}

    def is_same(self, other: Self) -> bool:
        """Says whether both are one document. Some feeds put one link or one title on every item, which is no proof."""
        if self.numbers & other.numbers or (self.titles & other.titles and self.text == other.text != ""):
            return True
        figures, other_figures = (set(re.findall(r"\d+", one.title)) for one in (self, other))
        if figures - other_figures and other_figures - figures:
            return False
        pairs = [(ours, theirs) for ours in self.addresses for theirs in other.addresses]
        alike = _overlap(self.title, other.title) >= 1 / 3
        if any(ours.resembles(theirs) and (alike or ours.is_named_by_path) for ours, theirs in pairs):
            return True
        if any(_begins_alike(ours, theirs) for ours in self.openings for theirs in other.openings):
            return alike or self.text[:100] != other.text[:100]
        one_site = any(ours.page.partition("/")[0] == theirs.page.partition("/")[0] for ours, theirs in pairs)
        if one_site or self.titles.isdisjoint(other.titles):
            return False
        words = len(self.title.split())
        return words >= _WORDS_IN_UNIQUE_TITLE or (words > 2 and _overlap(self.text, other.text) >= 2 / 3)


def _words(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:_OPENING_CHARACTERS]).casefold()
    return " ".join(_WORD.findall(re.sub(r"[\u0300-\u036f]", "", letters)))


def _overlap(one: str, other: str) -> float:
    """Returns the share of the shorter text's words that the longer has too. An empty text fits any."""
    fewer, more = sorted((set(one.split()), set(other.split())), key=len)
    return len(fewer & more) / len(fewer) if fewer else 1


def _begins_alike(one: str, other: str) -> bool:
    """Says whether the longer text begins with the shorter, whose last words may be a feed's "Read more"."""
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter.rsplit(" ", 3)[0] if len(longer) > len(shorter) + 40 else shorter)
