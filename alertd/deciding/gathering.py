"""Gathers a topic's examples from the store, with a bounded amount of work however much it holds."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from alertd.deciding.sentences import Sentences
from alertd.deciding.streams import Stream
from alertd.domain.item import Item
from alertd.learning.encoding import Encoding
from alertd.learning.examples import MOST_BACKGROUND, MOST_HITS, MOST_VOTES, Cues, Examples, Vector, unstacked
from alertd.learning.features import MOST_CHARACTERS, title_stems, vectorize
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.store import samples, votes
from alertd.store.models import StoredModel
from alertd.store.votes import Vote
from alertd.text.ragged import Ints
from alertd.text.tokens import tokenize
from alertd.workspace.roster import Topic
from alertd.workspace.search import search
from alertd.workspace.workspace import Workspace

_REMEMBERED_VECTORS = 8000
_REMEMBERED_VOTES = 50_000
_WORTH_A_MATCHER = 10  # items


class Gathered(NamedTuple):
    examples: Examples
    hit_ids: Ints
    source_ids: frozenset[int]


class EmbeddingFailed(Exception):
    """The examples must be gathered again, without sentence vectors."""


class Gatherer:
    """For one thread at a time."""

    def __init__(self, workspace: Workspace, sentences: Sentences) -> None:
        self._db, self._sentences = workspace.db, sentences
        self._stream = lru_cache(8)(partial(Stream.read, workspace.db))
        self._vectors: OrderedDict[Hashable, Vector] = OrderedDict()
        self._vote_hits: dict[Hashable, bool] = {}

    def votes(self, topic: Topic) -> list[Vote]:
        return votes.of_topic(self._db, topic.id, topic.user.id, MOST_VOTES)

    def gather(
        self, topic: Topic, cast: Sequence[Vote], encoding: Encoding, last_id: int, earlier: StoredModel | None
    ) -> Gathered:
        """`earlier` is a model of the same query, whose hits need not be searched for again."""
        stream = self._stream(last_id, topic.user.hidden_sources, topic.sources)
        hit_sources, known_from = self._hits(topic, stream, last_id, earlier)
        hit_ids, voted_ids = np.array(sorted(hit_sources), np.int64), [vote.stored.id for vote in cast]
        recent = stream.ids[stream.ids >= known_from]
        is_hit = np.isin(recent, hit_ids)
        others = recent[~is_hit & ~np.isin(recent, voted_ids)]
        # The same scattered choice for every topic, so that their backgrounds share their vectors.
        others = np.sort(others[np.argsort(others * 2654435761 % 2**32)[:MOST_BACKGROUND]])
        unvoted = self._stored_vectors(encoding, [*np.setdiff1d(hit_ids, voted_ids).tolist(), *others.tolist()])
        rule = topic.rule
        examples = Examples.of(
            [*self._voted_vectors(encoding, cast), *unvoted.values()],
            [vote.relevant for vote in cast],
            [*self._voted_hits(rule, cast), *(item_id in hit_sources for item_id in unvoted)],
            Cues(rule),
            (int(is_hit.sum()) + 0.5) / (len(recent) + 1),
        )
        self._forget_oldest()
        sources = [*np.unique(stream.source_ids).tolist(), *hit_sources.values(), *(v.stored.source_id for v in cast)]
        return Gathered(examples, hit_ids, frozenset(sources))

    def _hits(
        self, topic: Topic, stream: Stream, last_id: int, earlier: StoredModel | None
    ) -> tuple[dict[int, int], int]:
        """The sources of the rule's latest hits by item id, and the id from which on none is missing."""
        # Decisions miss the hits among backlog items, and those that went to another topic of a group.
        if earlier and not topic.group and not stream.backlog[stream.ids > earlier.origin.last_item_id].any():
            new = samples.hits_after(self._db, topic.id, earlier.origin.last_item_id, MOST_HITS)
            ids = sorted({*earlier.hit_ids.tolist(), *new})[-MOST_HITS:]
        else:
            asked = topic.user, topic.query, topic.language
            found = search(self._db, *asked, source_ids=topic.sources, before_id=last_id + 1, limit=MOST_HITS)
            ids = sorted(stored.id for stored in found.items)
        sources = samples.sources_of(self._db, ids)
        followed = {item_id: source_id for item_id, source_id in sources.items() if topic.follows(source_id)}
        return followed, ids[0] if len(ids) == MOST_HITS else 0

    def _voted_hits(self, rule: Rule, cast: Sequence[Vote]) -> list[bool]:
        """By today's query, which may not be the one that the votes were cast under."""
        keys = [(rule.version, rule.language, _version(vote)) for vote in cast]
        new = {key: vote.stored.item for key, vote in zip(keys, cast, strict=True) if key not in self._vote_hits}
        if len(new) > _WORTH_A_MATCHER:
            hits = map(bool, Matcher([rule], rule.language).match(new.values()))
        else:
            hits = map(rule.matches, new.values())
        self._vote_hits.update(zip(new, hits, strict=True))
        return [self._vote_hits[key] for key in keys]

    def _voted_vectors(self, encoding: Encoding, cast: Sequence[Vote]) -> list[Vector]:
        versions = {vote.stored.id: _version(vote) for vote in cast}
        missing = set(self._missing(encoding, versions.values()))
        items = {vote.stored.id: vote.stored.item for vote in cast if versions[vote.stored.id] in missing}
        openings = {item_id: replace(item, text=item.text[:MOST_CHARACTERS]) for item_id, item in items.items()}
        self._encode(encoding, openings, versions)
        return list(self._recall(encoding, versions).values())

    def _stored_vectors(self, encoding: Encoding, item_ids: list[int]) -> dict[int, Vector]:
        names = {item_id: item_id for item_id in item_ids}
        self._encode(encoding, samples.openings(self._db, self._missing(encoding, item_ids), MOST_CHARACTERS), names)
        return self._recall(encoding, names)

    def _missing(self, encoding: Encoding, names: Iterable[int]) -> list[int]:
        kind = _kind(encoding)
        return [name for name in names if (kind, name) not in self._vectors]

    def _encode(self, encoding: Encoding, items: Mapping[int, Item], names: Mapping[int, int]) -> None:
        if not items:
            return
        sentences = self._sentences.of_stored(encoding.embeddings, items)
        if encoding.embeddings and len(sentences) < len(items):
            raise EmbeddingFailed
        tokens = tokenize(list(items.values()), encoding.language)
        terms = vectorize(tokens)
        dense = encoding.dense(terms, [sentences[item_id] for item_id in items if sentences])
        keys = ((_kind(encoding), names[item_id]) for item_id in items)
        self._vectors.update(zip(keys, unstacked(terms, dense, title_stems(tokens)), strict=True))

    def _recall(self, encoding: Encoding, names: Mapping[int, int]) -> dict[int, Vector]:
        """By item id. An item that retention has just pruned is left out."""
        kind, found = _kind(encoding), {}
        for item_id, name in names.items():
            if (vector := self._vectors.get((kind, name))) is not None:
                self._vectors.move_to_end((kind, name))
                found[item_id] = vector
        return found

    def _forget_oldest(self) -> None:
        while len(self._vectors) > _REMEMBERED_VECTORS:
            self._vectors.popitem(last=False)
        if len(self._vote_hits) > _REMEMBERED_VOTES:
            self._vote_hits.clear()


def _kind(encoding: Encoding) -> Hashable:
    return encoding.language, encoding.lsa_id, encoding.embeddings


def _version(vote: Vote) -> int:
    """Names the text that was voted on, which the item may no longer have. Negative, so never an item's id."""
    return -1 - abs(hash((vote.stored.id, vote.stored.item.title, vote.stored.item.text)))
