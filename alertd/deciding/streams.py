"""The latest items of a set of sources, from which backgrounds and components are drawn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alertd.learning.features import Flags
from alertd.learning.lsa import MOST_ITEMS
from alertd.store import samples
from alertd.store.database import Database
from alertd.store.models import Origin
from alertd.text.ragged import Ints

_WEEK = 7 * 86400
_FEW_ITEMS = 100


@dataclass(frozen=True, slots=True)
class Stream:
    ids: Ints  # newest first
    source_ids: Ints
    backlog: Flags

    @classmethod
    def read(cls, db: Database, last_id: int, hidden: frozenset[int], only: frozenset[int] | None) -> Self:
        ids, source_ids, backlog = np.array(samples.latest(db, last_id, hidden, only, MOST_ITEMS), int).reshape(-1, 3).T
        return cls(ids, source_ids, backlog.astype(bool))


def is_outgrown(origin: Origin, last_id: int, now: float) -> bool:
    """Whether the stream has since doubled, or has had a week to turn to other things."""
    new = last_id - origin.last_item_id
    return new >= max(origin.last_item_id, 1) or (new >= _FEW_ITEMS and now - origin.fitted_at > _WEEK)
