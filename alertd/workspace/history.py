"""Records what the config says of topics and their readers, and gives a topic back as it was."""

from contextlib import suppress
from dataclasses import replace

from alertd.base.errors import QueryError
from alertd.domain.item import StoredItem
from alertd.store import subscriptions, topic_versions
from alertd.store.database import Database, as_list
from alertd.store.subscriptions import Standing
from alertd.store.topic_versions import Version
from alertd.workspace.roster import Roster, Subscription, Topic


def record(db: Database, roster: Roster, now: float) -> None:
    standings = {
        id: Standing(one.topic.id, "paused" if one.paused else "running") for id, one in roster.subscriptions.items()
    }
    subscriptions.synchronise(db, standings, roster.refused_follows, now)
    topic_versions.record(db, {id: _version(topic) for id, topic in roster.topics.items()}, now)


def _version(topic: Topic) -> Version:
    sources = None if topic.sources is None else as_list(sorted(topic.sources))
    left_out = as_list(sorted(topic.left_out)) if topic.left_out else "[]"
    return Version(topic.query, topic.always, topic.language, sources, left_out, topic.paused, topic.is_shared)


class TopicHistory:
    """The past of one reader's topic. A follower sees none of it from before it was shared."""

    def __init__(self, db: Database, subscription: Subscription) -> None:
        self._topic = subscription.topic
        self._history = topic_versions.history(db, self._topic.id, shared_only=not subscription.is_owner)
        self._topics = {(self._topic.query, self._topic.always, self._topic.language): self._topic}

    def version_at(self, stored: StoredItem, decided_at: float | None = None) -> Version | None:
        return self._history.at(stored, decided_at)

    def topic_at(self, stored: StoredItem, decided_at: float | None = None) -> Topic:
        """Gives the topic with the query that met this item, or as it is now if that query is not known."""
        version = self.version_at(stored, decided_at)
        if version is None:
            return self._topic
        key = version.query, version.always, version.language
        if key not in self._topics:
            self._topics[key] = self._topic
            with suppress(QueryError):  # It may name a watchlist that is gone.
                earlier = replace(self._topic, query=version.query, always=version.always, language=version.language)
                _ = earlier.rule, earlier.always_rule
                self._topics[key] = earlier
        return self._topics[key]
