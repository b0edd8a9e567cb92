"""Keeps the address of a topic's private Atom feed, and chooses the alerts that it holds."""

from alertd.app.stories import as_stories
from alertd.store import atom_feeds, decisions, listings
from alertd.store.digests import Shown
from alertd.store.list_filter import ListFilter
from alertd.store.listings import ListedItem
from alertd.workspace.roster import Subscription
from alertd.workspace.workspace import Workspace

ENTRIES = 100
_LOOKED_AT = 3 * ENTRIES  # Older alerts are read too, since a new one may repeat their story.


def feed_address(workspace: Workspace, subscription: Subscription) -> str | None:
    token = atom_feeds.token_of(workspace.db, subscription.id)
    return token and f"{workspace.roster.settings.server.base_url}/feeds/{token}.atom"


def set_feed(workspace: Workspace, subscription: Subscription, *, on: bool) -> None:
    """Give the feed a new address, or none. Any earlier one stops working."""
    (atom_feeds.renew if on else atom_feeds.revoke)(workspace.db, subscription.id)


def subscription_with_feed(workspace: Workspace, token: str) -> Subscription | None:
    return workspace.roster.subscriptions.get(atom_feeds.topic_id_of(workspace.db, token) or 0)


def latest_alerts(workspace: Workspace, subscription: Subscription) -> list[ListedItem]:
    """Read the newest alerts. Those that a shared topic found while this reader had paused it are left out."""
    db, joined = workspace.db, listings.listed_at(workspace.db, subscription.id)
    latest = listings.of_topic(db, subscription.id, subscription.user.id, ListFilter("alerts"), None, _LOOKED_AT)
    return [one for one in latest if one.shown != Shown.NOT_READING or one.vote or (one.decided_at or 0) < joined]


def entries(workspace: Workspace, subscription: Subscription, latest: list[ListedItem]) -> list[ListedItem]:
    """Choose the first alert of each story, newest first, unless the reader has voted it down."""
    by_id = {one.stored.id: one for one in latest}
    same_as = {id: one.same_as for id, one in by_id.items() if one.same_as}
    stories = as_stories([one.stored for one in latest], subscription.topic.language, same_as)

    def repeats_an_older_alert(one: ListedItem) -> bool:
        """Tells whether this topic has told the story before.

        What only another topic has told is still news in this feed.
        """
        if not one.same_as or one.same_as in by_id:
            return False
        older = decisions.get(workspace.db, subscription.topic.id, one.same_as)
        return older is not None and older.verdict == "alert"

    firsts = [by_id[story[0].id] for story in reversed(stories)]
    shown = [one for one in firsts if one.vote is not False and not repeats_an_older_alert(one)][:ENTRIES]
    # An item that a vote has just made an alert is new to the feed, however long ago it came.
    since, ids = shown[-1].stored.seen_at if shown else 0, {one.stored.id for one in shown}
    late = listings.made_alerts_by_vote(workspace.db, subscription.id, subscription.user.id, since)
    return [*(one for one in late if one.stored.id not in ids), *shown][:ENTRIES]
