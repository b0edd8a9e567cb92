"""Groups a topic's listed items into stories, for its feed and its reports."""

from collections.abc import Mapping, Sequence

from alertd.base.runtime import collector_paused
from alertd.domain.item import StoredItem
from alertd.learning.stories import group
from alertd.learning.story_sketch import sketch


def as_stories(stored: Sequence[StoredItem], language: str, same_as: Mapping[int, int]) -> list[list[StoredItem]]:
    """Group items as a digest would, and as digests did, by `same_as`. Each story begins with its earliest item."""
    in_order = sorted(stored, key=lambda one: one.id)
    with collector_paused():
        firsts = group(sketch(in_order, language))
    stories: dict[int, list[StoredItem]] = {}
    for one in in_order:
        told_by = same_as.get(one.id, one.id)
        stories.setdefault(firsts.get(told_by, told_by), []).append(one)
    return list(stories.values())
