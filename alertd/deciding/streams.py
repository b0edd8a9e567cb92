"""Samples the stream: its latest items, and a topic's hits and background among them."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from alertd.learning.features import Flags
from alertd.learning.recipe import RECIPE
from alertd.store import samples
from alertd.store.database import Database
from alertd.store.models import Provenance, StoredModel
from alertd.text.ragged import Ints
from alertd.workspace.roster import Topic
from alertd.workspace.search import search

SCATTER = 2654435761  # Ids times this, in 32 bits, are in an order that looks random but is the same for every topic.
_WEEK = 7 * 86400
_FEW_ITEMS = 100


@dataclass(frozen=True, slots=True)
class Stream:
    ids: Ints  # newest first
    source_ids: Ints
    backlog: Flags

    @classmethod
    def read(cls, db: Database, last_id: int, hidden: frozenset[int], only: frozenset[int] | None) -> Self:
        latest = samples.latest(db, last_id, hidden, only, RECIPE.stream_items)
        ids, source_ids, backlog = np.array(latest, int).reshape(-1, 3).T
        return cls(ids, source_ids, backlog.astype(bool))


class Sample(NamedTuple):
    is_hit: dict[int, bool]  # by item id
    hit_ids: Ints
    hit_rate: float
    source_ids: frozenset[int]


class Sampler:
    def __init__(self, db: Database) -> None:
        self._db, self._stream = db, lru_cache(8)(partial(Stream.read, db))

    def sample(self, topic: Topic, last_id: int, earlier: StoredModel | None) -> Sample:
        """Returns the rule's latest hits and a fair sample of the other items that came with them."""
        only = None if topic.sources is None else topic.sources | topic.searches
        stream = self._stream(last_id, topic.hidden_sources, only)
        latest = self._latest_hits(topic, stream, only, last_id, earlier) if topic.query else []
        hit_sources = self.followed(topic, latest)
        hit_ids = np.array(sorted(hit_sources), np.int64)
        recent = stream.ids[stream.ids >= (latest[0] if len(latest) == RECIPE.most_hits else 0)]
        is_hit = np.isin(recent, hit_ids)
        others = recent[~is_hit]
        others = others[np.argsort(others * SCATTER % 2**32)[: RECIPE.most_background]]
        return Sample(
            dict.fromkeys(hit_sources, True) | dict.fromkeys(others.tolist(), False),
            hit_ids,
            (int(is_hit.sum()) + 0.5) / (len(recent) + 1) if topic.query else 0,
            frozenset([*np.unique(stream.source_ids).tolist(), *hit_sources.values()]),
        )

    def followed(self, topic: Topic, item_ids: list[int]) -> dict[int, int]:
        """Returns the sources of those of these items that are still stored, and that the topic still follows."""
        sources = samples.sources_of(self._db, item_ids)
        return {item_id: source_id for item_id, source_id in sources.items() if topic.follows(source_id)}

    def _latest_hits(
        self, topic: Topic, stream: Stream, only: frozenset[int] | None, last_id: int, earlier: StoredModel | None
    ) -> list[int]:
        # Decisions miss the hits among backlog items, those that went to another topic of a group, and those that
        # came while the topic was paused or set otherwise.
        if earlier and not topic.group:
            known, fitted_at = earlier.provenance.last_item_id, earlier.provenance.fitted_at
            if not stream.backlog[stream.ids > known].any() and not samples.changed_since(
                self._db, topic.id, fitted_at
            ):
                new = samples.hits_after(self._db, topic.id, known, RECIPE.most_hits)
                return sorted({*earlier.hit_ids.tolist(), *new})[-RECIPE.most_hits :]
        asked = topic.user, topic.query, topic.language
        found = search(self._db, *asked, source_ids=only, before_id=last_id + 1, limit=RECIPE.most_hits)
        return sorted(stored.id for stored in found.items)


def is_outgrown(provenance: Provenance, last_id: int, now: float) -> bool:
    """Tells whether the stream has since doubled, or has had a week to turn to other things."""
    new = last_id - provenance.last_item_id
    return new >= max(provenance.last_item_id, 1) or (new >= _FEW_ITEMS and now - provenance.fitted_at > _WEEK)
