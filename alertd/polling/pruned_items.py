"""Brings a pruned item back when an edit makes it match a topic that it did not match before.

Its old text is gone by then, so what it matched is noted as it is pruned. Hold the intake's turn for both.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from alertd.deciding.intake import Intake, tidy
from alertd.domain.item import Item, StoredItem
from alertd.polling.changes import Change
from alertd.sources.fingerprints import hashed
from alertd.store import decisions, items, pruned
from alertd.store.database import Database
from alertd.store.pruned import PrunedItem
from alertd.workspace.roster import Source


def describe_for_pruning(db: Database, intake: Intake, item_ids: Sequence[int]) -> dict[int, PrunedItem]:
    stored = items.by_ids(db, item_ids)
    matched = _by_item(intake.rule_hits(list(stored.values())) | decisions.decided(db, stored))
    return {id: PrunedItem(one.source_id, _content(one.item), sorted(matched[id])) for id, one in stored.items()}


def with_returning(db: Database, intake: Intake, source: Source, changes: list[Change]) -> list[Change]:
    """Turns each edit of a pruned item that is news into a new item. The other changes stay as they are."""
    edits = {change.item_id: change for change in changes if change.item_id is not None and change.edited}
    gone = pruned.among(db, edits) if edits else {}
    if not gone:
        return changes
    edited = [StoredItem(id, source.id, tidy(edits[id].item, source), time.time()) for id in gone]
    matched = _by_item(intake.rule_hits([one for one in edited if _differs(one.item, edits[one.id], gone[one.id])]))
    returning: dict[int | None, Change] = {}
    for id, before in gone.items():
        if matched[id].difference(settled := before.topic_ids if before else ()):
            returning[id] = replace(edits[id], item_id=None, edited=False, pruned_id=id, settled=settled)
    return [returning.get(change.item_id, change) for change in changes]


def _differs(item: Item, change: Change, before: PrunedItem | None) -> bool:
    if before:
        return _content(item) != before.content
    # The release that wrote format 1 decoded some characters otherwise, which would look like an edit.
    return change.reworded and (item.title + item.text).isascii()


def _content(item: Item) -> int:
    return hashed(f"{item.title}\n{item.text}")


def _by_item(pairs: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
    topic_ids = defaultdict(set)
    for topic_id, item_id in pairs:
        topic_ids[item_id].add(topic_id)
    return topic_ids
