"""Finds the stored items that a reader means by an id or a pasted address."""

from alertd.domain.item import StoredItem
from alertd.sources.links import clean_link
from alertd.sources.loose_address import LooseAddress
from alertd.store import items
from alertd.workspace.roster import User
from alertd.workspace.workspace import Workspace

MOST_COPIES = 100


def find_items(workspace: Workspace, user: User, wanted: str) -> list[StoredItem]:
    """Find the items that the user may see, newest first. Several sources may have brought one address."""
    db, wanted = workspace.db, wanted.strip().strip("<>")
    if wanted.isascii() and wanted.isdecimal() and len(wanted) <= 18:
        return [one for one in items.by_ids(db, [int(wanted)]).values() if user.may_see(one.source_id)]
    cleaned = clean_link(wanted if "://" in wanted else f"https://{wanted}")
    for url in filter(None, (wanted, cleaned)):
        if found := items.by_url(db, url, user.id):
            return found
    if not cleaned:
        return []
    loose = LooseAddress.of(cleaned)
    links = {id: link for id, url in items.urls_holding(db, loose.pieces(), user.id) if (link := clean_link(url))}
    similar = {id: other for id, link in links.items() if loose.resembles(other := LooseAddress.of(link))}
    ids = sorted([id for id, other in similar.items() if other == loose] or similar, reverse=True)[:MOST_COPIES]
    return sorted(items.by_ids(db, ids).values(), key=lambda one: -one.id)
