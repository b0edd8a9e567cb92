"""What a topic learns from: its votes, its rule's other hits, and a sample of everything else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from alertd.learning.features import WIDTH, Flags, Floats
from alertd.query.keys import is_prefix
from alertd.query.rule import Rule
from alertd.text.ragged import Ints
from alertd.text.stemming import stem

MOST_VOTES = 300
MOST_HITS = 200
MOST_BACKGROUND = 700
HALF_LIFE = 150  # in votes, so a topic that is left alone forgets nothing
_RUN = 8  # votes


class Vector(NamedTuple):
    """One item's features."""

    columns: Ints
    values: Floats
    dense: Floats  # components, then a sentence vector; either may be absent
    title: tuple[str, ...]  # stems


class Cues:
    """The words that a query seeks. An item that has them in its title is more surely about them."""

    def __init__(self, rule: Rule) -> None:
        self._stems, self._prefixes = rule.stems, rule.prefixes
        whole = (term for term in rule.terms if not any(is_prefix(slot, term) for slot in term.slots))
        self._terms = {frozenset(stem(slot.word.written, rule.language) for slot in term.slots) for term in whole}

    def in_title(self, title: tuple[str, ...]) -> bool:
        if not self._stems.isdisjoint(title) and any(term.issubset(title) for term in self._terms):
            return True
        return bool(self._prefixes) and any(word.startswith(self._prefixes) for word in title)


@dataclass(frozen=True)
class Examples:
    """The first rows are the votes, oldest first. The rest have no vote."""

    terms: csr_array
    dense: Floats
    relevant: Flags  # of the votes
    hit: Flags
    in_title: Flags
    cues: Cues
    hit_rate: float  # the share of the stream that the rule matches

    @classmethod
    def of(
        cls, vectors: Sequence[Vector], relevant: Sequence[bool], hit: Sequence[bool], cues: Cues, hit_rate: float
    ) -> Self:
        in_title = [is_hit and cues.in_title(vector.title) for vector, is_hit in zip(vectors, hit, strict=True)]
        votes, hits, titles = (np.array(values, bool) for values in (relevant, hit, in_title))
        dense = np.array([vector.dense for vector in vectors])
        return cls(_stacked(vectors), dense, votes, hits, titles, cues, hit_rate)

    @property
    def votes(self) -> int:
        return len(self.relevant)

    @property
    def unvoted(self) -> Flags:
        return np.arange(len(self.hit)) >= self.votes

    @cached_property
    def freshness(self) -> Floats:
        """How much each vote still counts."""
        weights = 0.5 ** (np.arange(self.votes)[::-1] / HALF_LIFE)
        return np.where(self._overturned(), weights / 20, weights).astype(np.float32)

    def _overturned(self) -> Flags:
        """The yes votes whose kind has since been refused time after time: the reader has changed their mind."""
        overturned, said = np.zeros(self.votes, bool), self.relevant
        if self.votes <= _RUN or sliding_window_view(said, _RUN).sum(axis=1).min() > 1:
            return overturned
        voted = self.terms[: self.votes]
        likeness = (voted @ voted.T).toarray()
        for vote in np.flatnonzero(said):
            alike = np.argsort(-likeness[vote])[: self.votes // 2]
            later = np.sort(alike[alike > vote])[-_RUN:]
            overturned[vote] = len(later) == _RUN and said[later].sum() <= 1
        return overturned

    @property
    def is_broad(self) -> bool:
        """A rule that matches most of the stream, such as `source:arxiv`, says nothing of what is wanted from it."""
        return self.hit_rate > 0.7 and int(self.hit[self.votes :].sum()) >= 50

    @property
    def background(self) -> Flags:
        return self.unvoted if self.is_broad else self.unvoted & ~self.hit

    @property
    def seeds(self) -> Flags:
        """The hits that stand in for votes."""
        return self.unvoted & ~self.background

    @property
    def positives(self) -> Flags:
        return np.append(self.relevant, self.seeds[self.votes :])

    def without_votes(self, left_out: Sequence[int] | Ints) -> Self:
        """For cross-validation: these votes' items are left out altogether."""
        kept = np.ones(len(self.hit), bool)
        kept[np.asarray(left_out, np.intp)] = False
        rows = {name: getattr(self, name)[kept] for name in ("terms", "dense", "hit", "in_title")}
        return replace(self, relevant=self.relevant[kept[: self.votes]], **rows)


def _stacked(vectors: Sequence[Vector]) -> csr_array:
    bounds = np.cumsum([0, *(len(vector.columns) for vector in vectors)], dtype=np.int32)
    values = np.concatenate([vector.values for vector in vectors])
    return csr_array((values, np.concatenate([vector.columns for vector in vectors]), bounds), (len(vectors), WIDTH))


def unstacked(terms: csr_array, dense: Floats, titles: Sequence[tuple[str, ...]]) -> list[Vector]:
    """Copies, so that keeping one vector does not keep its whole batch."""
    rows = zip(terms.indptr[:-1].tolist(), terms.indptr[1:].tolist(), dense, titles, strict=True)
    return [
        Vector(terms.indices[start:end].copy(), terms.data[start:end].copy(), row.copy(), title)
        for start, end, row, title in rows
    ]
