"""Works out which items a voter saw and passed over. Silence counts only where their votes show that they looked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from alertd.deciding.streams import SCATTER
from alertd.learning.examples import UNKNOWN_SITTING
from alertd.learning.recipe import RECIPE
from alertd.store import showings
from alertd.store.database import Database
from alertd.store.showings import Showing
from alertd.store.votes import Vote

_MOST_SHOWINGS = 5000
_AWAY_SECONDS = 14 * 86400


class Click(NamedTuple):
    item_id: int
    sitting: int
    label: int  # 0 is silence.
    weight: float  # Silence is sampled, and stands for this many items.


def clicks_of(db: Database, topic_id: int, cast: Sequence[Vote], kept_since: float) -> list[Click]:
    """Returns one voter's votes and a sample of their silence. Unvoted items before `kept_since` may be pruned."""
    voted_at = {vote.stored.id: vote.voted_at for vote in cast}
    labels = {vote.stored.id: 2 * vote.relevant - 1 for vote in cast}
    shown = showings.in_digests(db, topic_id, cast[0].voter, _MOST_SHOWINGS)
    shown = shown or showings.as_decided(db, topic_id, max(voted_at.values()), _MOST_SHOWINGS)
    return read_clicks([one for one in shown if one.shown_at >= kept_since], labels, voted_at)


def read_clicks(shown: Sequence[Showing], labels: dict[int, int], voted_at: dict[int, float]) -> list[Click]:
    """Sets the votes, of which both mappings are by item id, among what was shown with them."""
    clicks: list[Click] = []
    sitting_of: dict[int, int] = {}
    for sitting, item_ids in enumerate(_attended(shown, voted_at)):
        sitting_of |= dict.fromkeys(item_ids, sitting)
        silent = [item_id for item_id in item_ids if item_id not in voted_at]
        sample = sorted(silent, key=lambda item_id: item_id * SCATTER % 2**32)[: RECIPE.silent_per_sitting]
        clicks += [Click(item_id, sitting, 0, len(silent) / len(sample)) for item_id in sample]
    return clicks + [Click(id, sitting_of.get(id, UNKNOWN_SITTING), label, 1) for id, label in labels.items()]


def _attended(shown: Sequence[Showing], voted_at: dict[int, float]) -> Iterator[list[int]]:
    """Yields the items of each sitting with a vote, and of each quiet stretch that is too short for an absence."""
    voted = [position for position, one in enumerate(shown) if one.item_id in voted_at]
    if not voted:
        return
    sittings: dict[float, list[int]] = defaultdict(list)
    for one in shown:
        sittings[one.sitting].append(one.item_id)
    active = dict.fromkeys(shown[position].sitting for position in voted)
    yield from (sittings[sitting] for sitting in active)
    gaps = list(pairwise([-1, *voted]))
    longest = RECIPE.longest_quiet * median_low(end - start for start, end in gaps)
    for start, end in gaps:
        quiet = [one for one in shown[start + 1 : end] if one.sitting not in active]
        if quiet and end - start <= longest and voted_at[shown[end].item_id] - quiet[0].shown_at < _AWAY_SECONDS:
            yield [one.item_id for one in quiet]
