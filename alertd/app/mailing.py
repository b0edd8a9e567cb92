"""Stops a reader's digests by mail, and starts them again."""

import time

from alertd.store import unsubscribed
from alertd.workspace.workspace import Workspace


def is_mailed(workspace: Workspace, user_id: int) -> bool:
    return not unsubscribed.has(workspace.db, user_id)


def set_mailed(workspace: Workspace, user_id: int, *, on: bool) -> None:
    if on:
        unsubscribed.remove(workspace.db, user_id)
    else:
        unsubscribed.add(workspace.db, user_id, time.time())
