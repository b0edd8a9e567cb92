"""Creates a topic together with the votes that were cast in its preview."""

from collections.abc import Iterable, Mapping

from alertd.app.alertd import Alertd
from alertd.app.own_config import Changes, create_topic
from alertd.app.preview import matching
from alertd.app.vote import cast
from alertd.domain.item import StoredItem
from alertd.store import items
from alertd.workspace.roster import Topic, User


def create_with_votes(app: Alertd, user: User, name: str, changes: Changes, votes: Mapping[int, bool]) -> Topic:
    topic = create_topic(app, user, name, changes)
    for stored in kept_votes(app, topic, votes):
        cast(app, app.roster.subscriptions[topic.id], stored.id, votes[stored.id])
    return topic


def kept_votes(app: Alertd, topic: Topic, item_ids: Iterable[int]) -> list[StoredItem]:
    """Returns the items whose votes a new topic takes over. Those of a query that was given up are left behind."""
    stored = [one for one in items.by_ids(app.db, item_ids).values() if topic.user.may_see(one.source_id)]
    matched = matching(topic, stored)
    return [one for one in stored if one.id in matched]
