"""Gives a topic examples of what its reader wants, or does not want, and takes them away again."""

import hashlib
import time
from collections.abc import Collection, Iterable
from unicodedata import normalize

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.sources.links import clean_link
from alertd.store import examples
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace

MOST_EXAMPLES = 20_000  # for a topic
MOST_CHARACTERS = 20_000  # of an example's text, which is more than a model reads
_LONGEST_LINE = 1000


def teach(workspace: Workspace, topic: Topic, items: Iterable[Item], relevant: bool = True) -> int:
    """Stores the items as the topic's examples, all or none, and returns how many different ones they are."""
    if isinstance(items, Item | str):
        raise UsageError("pass a list of alertd.Item as the examples")
    checked = (as_example(item, f"example {number}") for number, item in enumerate(items, 1))
    by_identity = {identity(item): item for item in checked}
    with workspace.db.write():
        examples.add(workspace.db, topic.id, by_identity, bool(relevant), time.time())
        if examples.count(workspace.db, topic.id) > MOST_EXAMPLES:
            raise UsageError(f"a topic may have {MOST_EXAMPLES:,} examples; a few dozen good ones are enough")
    return len(by_identity)


def remove_examples(workspace: Workspace, topic: Topic, example_ids: Collection[int]) -> None:
    """Removes all of these examples, or none if one of them is not the topic's."""
    with workspace.db.write():
        if missing := set(example_ids) - examples.remove(workspace.db, topic.id, example_ids):
            raise UsageError(f"{topic.name} has no example {min(missing)}; it may have been removed already")


def as_example(item: Item, place: str) -> Item:
    """Returns what is kept of an item. Raises UsageError if there is nothing to learn from it."""
    if not isinstance(item, Item):
        raise UsageError(f"{place} must be an alertd.Item, not {type(item).__name__}")
    fields = item.url, item.title, item.text, item.guid
    if not all(isinstance(value, str) for value in fields):
        raise UsageError(f"the url, title, text and guid of {place} must be strings")
    # SQLite takes no lone surrogate, and its text functions stop at a NUL.
    url, title, text, guid = (
        normalize("NFC", one[:MOST_CHARACTERS]).replace("\0", "").encode(errors="replace").decode() for one in fields
    )
    if not (title.strip() or text.strip()):
        raise UsageError(f"{place} has neither a title nor a text, so there is nothing to learn from")
    return Item(clean_link(url), " ".join(title[:_LONGEST_LINE].split()), text.strip(), guid=guid[:_LONGEST_LINE])


def identity(example: Item) -> str:
    """Returns the same for a document that is handed in again, though the text of its page may have changed."""
    fields = example.url, example.title, "" if example.url and example.title else example.text
    return hashlib.sha256("\0".join(fields).encode()).hexdigest()
