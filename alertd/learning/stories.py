"""Groups items that tell the same story, without comparing every pair."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

import numpy as np

from alertd.learning.story_likeness import same_story
from alertd.learning.story_sketch import Sketch

# Items from one template share keys by the thousand, so each item meets only a few of them.
_KEPT_PER_KEY = 12
_MOST_COMPARED = 6
_KEY_RECORD = np.dtype([("key", "<u4"), ("item_id", "<i8")])


def group(sketches: Sequence[Sketch]) -> dict[int, int]:
    """Maps each item's id to the id of the first item with its story.

    An item must be like that first one: a chain of small changes would join different stories.
    """
    firsts: dict[int, int] = {}
    by_key: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_KEPT_PER_KEY))
    for position, sketch in enumerate(sketches):
        if sketch.stored.id in firsts:
            continue
        rivals = (sketches[other] for other in _likeliest([by_key[key] for key in sketch.keys if key in by_key]))
        first = next((rival for rival in rivals if same_story(rival, sketch)), sketch)
        firsts[sketch.stored.id] = first.stored.id
        if first is sketch:
            for key in sketch.keys:
                by_key[key].append(position)
    return firsts


def _likeliest(sharers: list[deque[int]]) -> list[int]:
    """Picks the likeliest candidates. A rare key says more than many common ones."""
    weights: dict[int, float] = defaultdict(float)
    for positions in sharers:
        for position in positions:
            weights[position] += len(positions) ** -2
    return sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_COMPARED]


def pack_keys(sketches: Iterable[Sketch]) -> bytes:
    """Packs what a digest keeps of its stories. The packs of several digests may be joined."""
    return np.array([(key, sketch.stored.id) for sketch in sketches for key in sketch.keys], _KEY_RECORD).tobytes()


def similar_ids(packed: bytes, sketches: Sequence[Sketch]) -> list[int]:
    """Returns the packed items that may tell one of these stories."""
    records = np.frombuffer(packed, _KEY_RECORD)
    keys = np.array([key for sketch in sketches for key in sketch.keys], np.uint32)
    by_key: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_KEPT_PER_KEY))
    for key, item_id in records[np.isin(records["key"], keys)].tolist():
        by_key[key].append(item_id)
    return sorted(set().union(*by_key.values()))
