"""The config's sources, users and topics, with their database ids and defaults filled in."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from alertd.base.errors import UsageError
from alertd.config.loading import Config
from alertd.config.model import Settings, SourceSettings, TopicSettings, UserSettings
from alertd.config.secret import Secret
from alertd.config.values import did_you_mean
from alertd.store.names import Ids

if TYPE_CHECKING:
    from alertd.query.rule import Rule
    from alertd.query.watchlist import Lists


@dataclass(frozen=True, slots=True)
class Source:
    id: int
    name: str
    settings: SourceSettings


@dataclass(frozen=True, slots=True)
class User:
    id: int
    name: str
    email: str
    timezone: str
    language: str
    digest: str
    channels: tuple[Secret, ...]
    private_sources: frozenset[int] = field(repr=False)  # everyone's, removed ones included
    own_sources: frozenset[int]  # those of them that this user may see
    lists: "Lists" = field(repr=False, compare=False)  # the watchlists that this user's queries may name

    def rule(self, query: str, language: str) -> "Rule":
        """Reads a query of this user's, with their lists. It raises QueryError."""
        from alertd.query.rule import Rule

        return Rule(query, language, self.lists)

    @property
    def hidden_sources(self) -> frozenset[int]:
        return self.private_sources - self.own_sources

    def may_see(self, source_id: int) -> bool:
        return source_id not in self.private_sources or source_id in self.own_sources


@dataclass(frozen=True)
class Topic:
    id: int
    user: User
    name: str
    query: str
    language: str
    mode: Literal["learn", "exact"]
    always: str | None
    sources: frozenset[int] | None
    group: str | None
    classifier: str
    paused: bool
    digest: str
    channels: tuple[Secret, ...]

    @property
    def path(self) -> str:
        return f"{self.user.name}/{self.name}"

    @cached_property
    def rule(self) -> "Rule":
        return self.user.rule(self.query, self.language)

    @cached_property
    def always_rule(self) -> "Rule":
        """Gives the rule of `always`. Without one, it matches nothing."""
        return self.user.rule(self.always or "", self.language)

    def follows(self, source_id: int) -> bool:
        return self.user.may_see(source_id) and (self.sources is None or source_id in self.sources)


class Roster:
    """Never changed: a reload makes a new one."""

    def __init__(self, config: Config, ids: Ids) -> None:
        self.config = config
        self.settings: Settings = config.settings
        self._sources = {name: Source(ids.sources[name], name, one) for name, one in self.settings.sources.items()}
        self._users = {name: _user(name, one, ids, config.lists_of(name)) for name, one in self.settings.users.items()}
        self._topics = {
            user.id: {name: _topic(user, name, one, ids) for name, one in self.settings.users[user.name].topics.items()}
            for user in self._users.values()
        }
        self.sources = {source.id: source for source in self._sources.values()}
        self.users = {user.id: user for user in self._users.values()}
        self.topics = {topic.id: topic for topics in self._topics.values() for topic in topics.values()}

    def source(self, name: str) -> Source:
        if name not in self._sources:
            raise UsageError(f"the config has no source {name!r}{did_you_mean(name, self._sources)}")
        return self._sources[name]

    def user(self, name: str) -> User:
        if name not in self._users:
            raise UsageError(f"the config has no user {name!r}{did_you_mean(name, self._users)}")
        return self._users[name]

    def topic(self, user: str, name: str) -> Topic:
        topics = self._topics[self.user(user).id]
        if name not in topics:
            raise UsageError(f"{user} has no topic {name!r}{did_you_mean(name, topics)}")
        return topics[name]

    def topic_at(self, path: str) -> Topic:
        user, slash, name = path.partition("/")
        if not slash:
            paths = [topic.path for topic in self.topics.values() if topic.name == path]
            raise UsageError(f"write a topic as USER/TOPIC{f', such as {paths[0]}' if paths else ''}")
        return self.topic(user, name)

    def topics_of(self, user: User) -> list[Topic]:
        return list(self._topics.get(user.id, {}).values())

    def sources_of(self, user: User) -> list[Source]:
        return [source for source in self.sources.values() if user.may_see(source.id)]


def _user(name: str, settings: UserSettings, ids: Ids, lists: "Lists") -> User:
    return User(
        id=ids.users[name],
        name=name,
        email=settings.email,
        timezone=settings.timezone,
        language=settings.language,
        digest=settings.digest,
        channels=settings.channels,
        private_sources=ids.private_sources,
        own_sources=ids.own_sources.get(ids.users[name], frozenset()),
        lists=lists,
    )


def _topic(user: User, name: str, settings: TopicSettings, ids: Ids) -> Topic:
    return Topic(
        id=ids.topics[user.id, name],
        user=user,
        name=name,
        query=settings.query,
        language=settings.language or user.language,
        mode=settings.mode,
        always=settings.always,
        sources=None if settings.sources is None else frozenset(ids.sources[name] for name in settings.sources),
        group=settings.group,
        classifier=settings.classifier,
        paused=settings.paused,
        digest=settings.digest or user.digest,
        channels=user.channels if settings.channels is None else settings.channels,
    )
