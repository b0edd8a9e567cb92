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
    topic_versions.record(db, {id: _version(roster, topic) for id, topic in roster.topics.items()}, now)


def _version(roster: Roster, topic: Topic) -> Version:
    sources = None if topic.sources is None else as_list(sorted(topic.sources))
    left_out = as_list(sorted(topic.left_out)) if topic.left_out else "[]"
    followers = as_list(sorted(one.user.id for one in roster.readers_of(topic)[1:])) if topic.is_shared else "[]"
    return Version(topic.query, topic.always, topic.language, sources, left_out, topic.paused, followers)


class TopicHistory:
    """The past of one reader's topic. A follower is told only of the queries that it had while they followed it."""

    def __init__(self, db: Database, subscription: Subscription) -> None:
        self._subscription, self._topic = subscription, subscription.topic
        self._history = topic_versions.history(db, self._topic.id)
        self._topics = {_wording(self._topic): self._topic}

    def version_at(self, stored: StoredItem, decided_at: float | None = None) -> Version | None:
        return self._history.at(stored, decided_at)

    def topic_at(self, stored: StoredItem, decided_at: float | None = None) -> Topic:
        """Gives the topic with the query that met this item, or as it is now if the reader cannot know that query."""
        version = self.version_at(stored, decided_at)
        if version is None:
            return self._topic
        key = _wording(version)
        if key not in self._topics:
            self._topics[key] = self._topic
            with suppress(QueryError):  # It may name a watchlist that is gone.
                earlier = replace(self._topic, query=version.query, always=version.always, language=version.language)
                if self._may_read(earlier):
                    self._topics[key] = earlier
        return self._topics[key]

    def _may_read(self, earlier: Topic) -> bool:
        """An earlier query is matched with today's watchlists, which may have been closed to a follower since."""
        user, named = self._subscription.user, _lists(earlier)
        if self._subscription.is_owner:
            return True
        alike = (version for _, _, version in self._history.changes if _wording(version) == _wording(earlier))
        still_open = (*_lists(self._topic), *user.lists.values())
        return any(version.was_followed_by(user.id) for version in alike) and all(one in still_open for one in named)


def _lists(topic: Topic) -> tuple[object, ...]:
    return *topic.rule.lists, *topic.always_rule.lists


def _wording(one: Topic | Version) -> tuple[str, str | None, str]:
    return one.query, one.always, one.language
