"""Works out which follows hold. One that does not is inactive, and stops nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from alertd.config.model import Settings, TopicSettings, UserSettings
from alertd.config.values import EVERYONE


class TopicName(NamedTuple):
    user: str
    name: str

    def __str__(self) -> str:
        return f"{self.user}/{self.name}"


class Sharing:
    """Resolves `follows` and `shared_with`. Both may use a name that a `was` has replaced."""

    def __init__(self, settings: Settings, closed_list: Callable[[TopicName, str], str | None]) -> None:
        """`closed_list` names a watchlist of a topic that is not open to a user, if there is one."""
        self._users, self._closed_list = settings.users, closed_list
        self.followed: dict[TopicName, TopicName] = {}
        self._followers: dict[TopicName, dict[str, TopicName]] = defaultdict(dict)
        self.refusals: dict[TopicName, str] = {}  # in words that the follower may read
        for follower, entry in self._entries():
            if entry.follows:
                self._add(follower, entry.follows)

    def followers(self, topic: TopicName) -> list[TopicName]:
        return list(self._followers.get(topic, {}).values())

    def readers(self, topic: TopicName) -> tuple[str, ...]:
        """Names the owner, and then the followers."""
        return topic.user, *self._followers.get(topic, ())

    def audience(self, topic: TopicName) -> list[str]:
        """Names the users who may follow a topic."""
        shared_with = self._users[topic.user].topics[topic.name].shared_with
        named = self._users if shared_with == EVERYONE else (_now_called(n, self._users) for n in shared_with or ())
        return [name for name in dict.fromkeys(named) if name and name != topic.user]

    def offered_to(self, user: str) -> list[TopicName]:
        """Lists the topics that a user may follow, and does not yet."""
        shared = (topic for topic, entry in self._entries() if entry.shared_with and self._is_shared(topic, user))
        return [topic for topic in shared if user not in self.readers(topic) and not self._closed_list(topic, user)]

    def strangers(self) -> Iterator[tuple[TopicName, str]]:
        """Yields the names in `shared_with` that are nobody's."""
        for topic, entry in self._entries():
            if entry.shared_with != EVERYONE:
                yield from ((topic, name) for name in entry.shared_with or () if not _now_called(name, self._users))

    def _add(self, follower: TopicName, wanted: str) -> None:
        topic = self._find(wanted)
        if topic and topic.user == follower.user:
            self.refusals[follower] = f"{wanted} is a topic of {follower.user}'s own"
        elif not topic or not self._is_shared(topic, follower.user):
            # Whether there is such a topic is its owner's business.
            self.refusals[follower] = f"no topic {wanted} is shared with {follower.user}"
        elif follower.user in self._followers[topic]:
            self.refusals[follower] = f"{follower.user} already follows {wanted} under another name"
        elif self._closed_list(topic, follower.user):
            self.refusals[follower] = f"{wanted} uses a watchlist that is not open to {follower.user}"
        else:
            self.followed[follower] = topic
            self._followers[topic][follower.user] = follower

    def _is_shared(self, topic: TopicName, user: str) -> bool:
        shared_with = self._users[topic.user].topics[topic.name].shared_with or ()
        return shared_with == EVERYONE or user in shared_with or user in self.audience(topic)

    def _find(self, path: str) -> TopicName | None:
        owner, _, name = path.partition("/")
        user = _now_called(owner, self._users)
        topic = user and _now_called(name, self._users[user].topics)
        return TopicName(user, topic) if user and topic else None

    def _entries(self) -> Iterator[tuple[TopicName, TopicSettings]]:
        return ((TopicName(user, name), one) for user, its in self._users.items() for name, one in its.topics.items())


def _now_called(name: str, entries: Mapping[str, UserSettings | TopicSettings]) -> str | None:
    return name if name in entries else next((now for now, entry in entries.items() if entry.was == name), None)
