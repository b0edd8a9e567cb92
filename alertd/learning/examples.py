"""Defines what a topic learns from. An example is a text with a label, a weight and an origin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.columns import WIDTH
from alertd.learning.features import Flags, Floats, Reals
from alertd.text.ragged import Ints

UNKNOWN_SITTING = -1  # It marks a vote on an item of which it is not known what was shown with it.


class Origin(IntEnum):
    VOTE = 0
    SILENCE = 1  # It was shown to a reader who voted on others.
    TAUGHT = 2
    QUERY = 3  # The query's own words stand in for a relevant item.
    STREAM = 4  # It is one of the rule's hits, or of the background.


class Match(IntEnum):
    """How an item stands to the topic's query."""

    MISS = 0
    HIT = 1
    ADDED = 2  # It is a hit only since an edit that has had few votes yet.


class Vector(NamedTuple):
    """One item's features."""

    columns: Ints
    values: Floats
    dense: Floats  # LSA components, then a sentence vector; either may be absent


class Example(NamedTuple):
    vector: Vector
    origin: Origin
    match: Match
    label: int = 0  # 1 is relevant, -1 is not, and 0 is unknown.
    weight: float = 1.0
    sampled: bool = False  # Whether it is part of the fair sample of the stream, whatever else it is.


class Clicks(NamedTuple):
    """What voters did with the items that they saw: one entry for each voter and item."""

    rows: Ints
    voters: Ints  # They are numbered from 0, which is the topic's owner.
    sittings: Ints  # Items that were shown together share a number.
    labels: Ints  # 0 is silence.
    counts: Reals  # Silence is sampled, so one entry may stand for several items.
    elsewhere: Ints  # It has a row for each voter: their yes and no votes on other topics.

    def select(self, kept: Flags) -> "Clicks":
        rows, voters, sittings, labels, counts, elsewhere = self
        return Clicks(rows[kept], voters[kept], sittings[kept], labels[kept], counts[kept], elsewhere)


@dataclass(frozen=True)
class Examples:
    """The fields of many examples as arrays. The first rows are the voted items, oldest first."""

    terms: csr_array
    dense: Floats
    origins: Ints
    matches: Ints
    labels: Ints
    weights: Floats
    sampled: Flags
    clicks: Clicks
    hit_rate: float  # The rule matches this share of the stream. It is 0 without a query.
    query_terms: int  # The query has so many words and phrases.

    @classmethod
    def of(cls, examples: Sequence[Example], clicks: Clicks, hit_rate: float, query_terms: int) -> Self:
        vectors, *columns = zip(*examples, strict=True)
        origins, matches, labels, weights, sampled = map(np.array, columns)
        features = _stacked(vectors), np.array([vector.dense for vector in vectors])
        return cls(
            *features, origins, matches, labels, weights.astype(np.float32), sampled, clicks, hit_rate, query_terms
        )

    @property
    def votes(self) -> int:
        return int((self.origins == Origin.VOTE).sum())

    @property
    def relevant(self) -> Flags:
        """Tells for each voted item whether its latest vote is a yes."""
        return self.labels[: self.votes] > 0

    @property
    def hit(self) -> Flags:
        hit: Flags = self.matches != Match.MISS
        return hit

    @property
    def is_broad(self) -> bool:
        """Tells whether the rule matches most of the stream, as `source:arxiv` may.

        Such a rule says nothing of what is wanted from it.
        """
        return self.hit_rate > 0.7 and int((self.hit & self.sampled).sum()) >= 50

    @property
    def background(self) -> Flags:
        return self.sampled if self.is_broad else self.sampled & ~self.hit

    def without_votes(self, left_out: Sequence[int] | Ints) -> Self:
        """Leaves these voted items out altogether, for cross-validation."""
        kept = np.ones(len(self.origins), bool)
        kept[np.asarray(left_out, np.intp)] = False
        clicks = self.clicks.select(kept[self.clicks.rows])
        clicks = clicks._replace(rows=(kept.cumsum() - 1)[clicks.rows])
        names = "terms", "dense", "origins", "matches", "labels", "weights", "sampled"
        return replace(self, clicks=clicks, **{name: getattr(self, name)[kept] for name in names})


def _stacked(vectors: Sequence[Vector]) -> csr_array:
    bounds = np.cumsum([0, *(len(vector.columns) for vector in vectors)], dtype=np.int32)
    values = np.concatenate([vector.values for vector in vectors])
    return csr_array((values, np.concatenate([vector.columns for vector in vectors]), bounds), (len(vectors), WIDTH))


def unstacked(terms: csr_array, dense: Floats) -> list[Vector]:
    """Returns copies of the rows, so that keeping one vector does not keep its whole batch."""
    rows = zip(terms.indptr[:-1].tolist(), terms.indptr[1:].tolist(), dense, strict=True)
    return [
        Vector(terms.indices[start:end].copy(), terms.data[start:end].copy(), row.copy()) for start, end, row in rows
    ]
