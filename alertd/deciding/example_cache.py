"""Remembers examples' vectors and rule matches, since one fit needs much the same ones as the last."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from alertd.deciding.sentences import Sentences, SentenceVectors
from alertd.domain.item import Item, StoredItem
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Vector, unstacked
from alertd.learning.features import MOST_CHARACTERS, vectorize
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.store import items, samples
from alertd.store.database import Database
from alertd.text.tokens import tokenize

_MOST_VECTORS = 5000
_MOST_MATCHES = 100_000
_WORTH_A_MATCHER = 10  # items


class EmbeddingFailed(Exception):
    """The examples must be gathered again, without sentence vectors."""


class ExampleCache:
    """Remembers examples.

    A stored item is known by its id, and any other text by its hash. One thread at a time may use it.
    """

    def __init__(self, db: Database, sentences: Sentences) -> None:
        self._db, self._sentences = db, sentences
        self._vectors: OrderedDict[Hashable, Vector] = OrderedDict()
        self._matches: dict[tuple[int, int], bool] = {}

    def stored_vectors(self, encoding: Encoding, item_ids: Sequence[int]) -> dict[int, Vector]:
        """Returns vectors by item id. An item that retention has just pruned is left out."""
        if missing := samples.openings(self._db, self._unknown(encoding, item_ids), MOST_CHARACTERS):
            self._encode(encoding, missing, self._sentences.of_stored(encoding.embeddings, missing))
        return self._recall(encoding, item_ids)

    def vectors(self, encoding: Encoding, texts: Sequence[Item]) -> list[Vector]:
        names = list(map(_name, texts))
        by_name = dict(zip(names, texts, strict=True))
        if missing := {name: _opening(by_name[name]) for name in self._unknown(encoding, by_name)}:
            self._encode(encoding, missing, self._sentences.compute(encoding.embeddings, missing))
        return list(map(self._recall(encoding, by_name).__getitem__, names))

    def voted_vectors(self, encoding: Encoding, voted: Sequence[StoredItem]) -> list[Vector]:
        """Returns vectors for items as they were voted on, whose sentence vectors are mostly stored."""
        by_name = {_name(one.item): one for one in voted}
        if missing := {name: by_name[name] for name in self._unknown(encoding, by_name)}:
            by_id = self._sentences.of_versions(encoding.embeddings, {one.id: one.item for one in missing.values()})
            sentences = {name: by_id[one.id] for name, one in missing.items() if one.id in by_id}
            self._encode(encoding, {name: _opening(one.item) for name, one in missing.items()}, sentences)
        return self.vectors(encoding, [one.item for one in voted])

    def stored_matches(self, rule: Rule, item_ids: Sequence[int]) -> list[bool]:
        key = _key(rule)
        missing = items.by_ids(self._db, (item_id for item_id in item_ids if (key, item_id) not in self._matches))
        self._match(rule, {item_id: stored.item for item_id, stored in missing.items()})
        return [self._matches.get((key, item_id), False) for item_id in item_ids]

    def matches(self, rule: Rule, texts: Sequence[Item]) -> list[bool]:
        key, names = _key(rule), list(map(_name, texts))
        named = zip(names, texts, strict=True)
        self._match(rule, {name: text for name, text in named if (key, name) not in self._matches})
        return [self._matches[key, name] for name in names]

    def trim(self) -> None:
        while len(self._vectors) > _MOST_VECTORS:
            self._vectors.popitem(last=False)
        if len(self._matches) > _MOST_MATCHES:
            self._matches.clear()

    def _match(self, rule: Rule, texts: Mapping[int, Item]) -> None:
        if len(texts) > _WORTH_A_MATCHER and rule.query:
            hits = map(bool, Matcher([rule], rule.language).match(texts.values()))
        else:
            hits = map(rule.matches, texts.values())
        key = _key(rule)
        self._matches.update(zip(((key, name) for name in texts), hits, strict=True))

    def _unknown(self, encoding: Encoding, names: Iterable[int]) -> list[int]:
        kind = _kind(encoding)
        return [name for name in names if (kind, name) not in self._vectors]

    def _encode(self, encoding: Encoding, texts: Mapping[int, Item], sentences: SentenceVectors) -> None:
        if encoding.embeddings and len(sentences) < len(texts):
            raise EmbeddingFailed
        terms = vectorize(tokenize(list(texts.values()), encoding.language))
        dense = encoding.dense(terms, [sentences[name] for name in texts if sentences])
        self._vectors.update(zip(((_kind(encoding), name) for name in texts), unstacked(terms, dense), strict=True))

    def _recall(self, encoding: Encoding, names: Iterable[int]) -> dict[int, Vector]:
        kind, found = _kind(encoding), {}
        for name in names:
            if (vector := self._vectors.get((kind, name))) is not None:
                self._vectors.move_to_end((kind, name))
                found[name] = vector
        return found


def _kind(encoding: Encoding) -> Hashable:
    return encoding.language, encoding.lsa_id, encoding.embeddings


def _key(rule: Rule) -> int:
    return hash((rule.version, rule.language))


def _name(text: Item) -> int:
    """Returns a negative number, which is never an item's id."""
    return -1 - abs(hash((text.url, text.source, text.found_for, text.title, text.text)))


def _opening(text: Item) -> Item:
    return replace(text, text=text.text[:MOST_CHARACTERS])
