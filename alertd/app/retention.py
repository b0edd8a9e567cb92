"""Deletes what is older than `keep`."""

from alertd.store import digests, erasure
from alertd.workspace.indexing import shrink_index
from alertd.workspace.workspace import Workspace

PRUNE_BATCH = 200


def prune(workspace: Workspace, now: float) -> int:
    """Delete what is older than `keep`, except voted items and alerts that still wait. Returns how many items went."""
    before = now - workspace.roster.settings.storage.keep.total_seconds()
    total = 0
    position: tuple[float, int] | None = (float("-inf"), 0)
    while position and not workspace.stopping.is_set():
        # An edit that is being taken in must not lose its item halfway.
        with workspace.lock("intake"):
            deleted, position = erasure.prune_items(workspace.db, before, position, PRUNE_BATCH)
        total += deleted
    digests.prune(workspace.db, before)
    shrink_index(workspace)
    return total
