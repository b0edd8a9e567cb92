"""Gives a topic examples of what its reader wants, or does not want."""

import hashlib
import time
from collections.abc import Iterable

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.store import examples
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace


def teach(workspace: Workspace, topic: Topic, items: Iterable[Item], relevant: bool = True) -> int:
    """Stores the items as the topic's examples, and returns how many different ones they are."""
    by_identity = {}
    for number, item in enumerate(items, 1):
        if not (item.title.strip() or item.text.strip()):
            raise UsageError(f"example {number} has neither a title nor a text, so there is nothing to learn from")
        by_identity[hashlib.sha256(repr((item.url, item.title, item.text)).encode()).hexdigest()] = item
    with workspace.db.write():
        examples.add(workspace.db, topic.id, by_identity, bool(relevant), time.time())
    return len(by_identity)
