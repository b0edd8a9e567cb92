"""Deletes what is older than `keep`."""

import json
import logging
import time

from alertd.app.alertd import Alertd
from alertd.domain.retention_clock import DAY, HOUR, RetentionClock
from alertd.polling.pruned_items import describe_for_pruning
from alertd.store import digests, erasure, items, meta, pruned
from alertd.workspace.indexing import shrink_index
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

PRUNE_BATCH = 200


def apply_retention(workspace: Alertd) -> None:
    """Prunes as far as it is sure that the time has really passed."""
    now = time.time()
    with workspace.db.write():
        known_time, keep_holds = _advance_clock(workspace, now), _keep_holds(workspace, now)
    if keep_holds and (count := prune(workspace, known_time)):
        log.info("pruned %d items older than `keep`", count)


def _advance_clock(workspace: Workspace, now: float) -> float:
    db, keep = workspace.db, workspace.roster.settings.storage.keep.total_seconds()
    start = min(now, erasure.first_seen_at(db) or now)
    last_item_id, *fields = json.loads(meta.get(db, "retention clock") or json.dumps([0, start, start]))
    before = RetentionClock(*fields)
    clock = before.at(now, keep)
    if now - clock.time > DAY and not before.wall - before.time > DAY:
        log.warning("the clock has jumped or alertd was down for long, so retention catches up gradually")
    # Items that came while the clock was set back would look old once it is right again.
    erasure.correct_seen_at(db, last_item_id, before.time - HOUR, before.time)
    meta.put(db, "retention clock", json.dumps([items.next_id(db) - 1, *clock]))
    return min(now, clock.time)


def _keep_holds(workspace: Workspace, now: float) -> bool:
    """Tells whether `keep` may be applied yet.

    A config that was cut off may have lost a longer `keep`, so the default takes a day to replace one.
    """
    storage = workspace.roster.settings.storage
    keep = storage.keep.total_seconds()
    earlier, seen_at = json.loads(meta.get(workspace.db, "retention keep") or "[0, 0]")
    if "keep" not in storage.model_fields_set and keep < earlier and now - seen_at < DAY:
        return False
    meta.put(workspace.db, "retention keep", json.dumps([keep, now]))
    return True


def prune(workspace: Alertd, now: float) -> int:
    """Deletes what is older than `keep`, except voted items and alerts that still wait. Returns how many items went."""
    before = now - workspace.roster.settings.storage.keep.total_seconds()
    total = 0
    position: tuple[float, int] | None = (float("-inf"), 0)
    while position and not workspace.stopping.is_set():
        # An edit that is being taken in must not lose its item halfway.
        with workspace.lock("intake").for_one_step():
            item_ids, position = erasure.prunable_items(workspace.db, before, position, PRUNE_BATCH)
            if item_ids:
                traces = describe_for_pruning(workspace.db, workspace.intake, item_ids)
                with workspace.db.write():
                    pruned.put(workspace.db, traces)
                    total += erasure.prune_items(workspace.db, item_ids)
    digests.prune(workspace.db, before)
    shrink_index(workspace)
    return total
