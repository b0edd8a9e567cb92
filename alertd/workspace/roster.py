"""Holds the config's sources, users and topics, with their database ids and defaults filled in."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from alertd.base.errors import UsageError
from alertd.config.loading import Config
from alertd.config.model import ServiceSettings, Settings, SourceSettings, TopicSettings, UserSettings
from alertd.config.secret import Secret
from alertd.config.sharing import TopicName
from alertd.config.values import did_you_mean
from alertd.store.names import Ids

if TYPE_CHECKING:
    from alertd.query.rule import Rule
    from alertd.query.watchlist import Lists


@dataclass(frozen=True, slots=True)
class Search:
    """Says what a topic asks one service."""

    service: str
    settings: ServiceSettings
    owner: "User"
    query: str
    language: str


@dataclass(frozen=True, slots=True)
class Source:
    id: int
    name: str  # A search is named USER/TOPIC/SERVICE.
    settings: SourceSettings
    search: Search | None = None

    @property
    def item_source(self) -> str:
        """Gives the name that its items bear, which `source:` filters on."""
        return self.search.service if self.search else self.name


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
    """What is matched, scored and fitted once, however many read it."""

    id: int
    user: User  # the owner
    name: str
    query: str
    language: str
    mode: Literal["learn", "exact"]
    always: str | None
    sources: frozenset[int] | None
    group: str | None
    classifier: str
    paused: bool  # by all of its readers
    is_shared: bool = False
    left_out: frozenset[int] = frozenset()  # the owner's private sources that a follower may not see
    search: tuple[str, ...] = ()  # the services that it asks
    searches: frozenset[int] = frozenset()  # the sources that hold their results, and those of former ones
    all_searches: Set[int] = field(default=frozenset(), repr=False, compare=False)  # every topic's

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

    @property
    def hidden_sources(self) -> frozenset[int]:
        """Gives the sources that one of its readers may not see."""
        return self.user.hidden_sources | self.left_out

    def follows(self, source_id: int) -> bool:
        if source_id in self.all_searches:
            is_named = source_id in self.searches
        else:
            is_named = self.sources is None or source_id in self.sources
        return is_named and self.user.may_see(source_id) and source_id not in self.left_out


@dataclass(frozen=True, slots=True)
class Subscription:
    """One reader's entry for a topic, which is their own or one that they follow. The owner's has the topic's id."""

    id: int
    user: User
    name: str
    topic: Topic
    paused: bool
    digest: str
    channels: tuple[Secret, ...]
    mail: bool

    @property
    def path(self) -> str:
        return f"{self.user.name}/{self.name}"

    @property
    def is_owner(self) -> bool:
        return self.id == self.topic.id


@dataclass(frozen=True, slots=True)
class RefusedFollow:
    """A follow that is inactive, since its topic is not shared with this user."""

    id: int
    user: User
    name: str
    reason: str

    @property
    def path(self) -> str:
        return f"{self.user.name}/{self.name}"


class Roster:
    """Looks up what the config names. It never changes: a reload makes a new one."""

    def __init__(self, config: Config, ids: Ids) -> None:
        self.config = config
        self.settings: Settings = config.settings
        self._sources = {name: Source(ids.sources[name], name, one) for name, one in self.settings.sources.items()}
        self._users = {name: _user(name, one, ids, config.lists_of(name)) for name, one in self.settings.users.items()}
        self.sources = {source.id: source for source in self._sources.values()}
        self.users = {user.id: user for user in self._users.values()}
        self.topics: dict[int, Topic] = {}
        self.subscriptions: dict[int, Subscription] = {}
        self.refused_follows: dict[int, RefusedFollow] = {}
        self.private_sources, self._ids = ids.private_sources, ids.topics
        self._subscriptions: dict[int, dict[str, Subscription]] = {user_id: {} for user_id in self.users}
        entries = [(self._id(key := TopicName(user, name)), key, one) for user, name, one in config.topics()]
        for id, key, settings in entries:
            if not settings.follows:
                self.topics[id] = self._topic(id, key, settings, ids)
        for topic in self.topics.values():
            if topic.search and not topic.paused:
                self._add_searches(topic, ids)
        for entry in entries:
            self._subscribe(*entry)

    @cached_property
    def grouped(self) -> dict[int, Topic]:
        """Gives the topics that are in a group."""
        return {id: topic for id, topic in self.topics.items() if topic.group is not None}

    def _id(self, key: TopicName) -> int:
        return self._ids[self._users[key.user].id, key.name]

    def _topic(self, id: int, key: TopicName, settings: TopicSettings, ids: Ids) -> Topic:
        user, followers = self._users[key.user], self.config.sharing.followers(key)
        users, searches = self.settings.users, frozenset(ids.searches.by_topic.get(id, ()))
        left_out: frozenset[int] = frozenset()
        for follower in followers:
            left_out |= user.own_sources - self._users[follower.user].own_sources
        return Topic(
            id=id,
            user=user,
            name=key.name,
            query=settings.query,
            language=settings.language or user.language,
            mode=settings.mode,
            always=settings.always,
            sources=None
            if settings.sources is None
            else searches.union(ids.sources[name] for name in settings.sources),
            group=settings.group,
            classifier=settings.classifier,
            paused=settings.paused and all(users[one.user].topics[one.name].paused for one in followers),
            is_shared=bool(settings.shared_with),
            left_out=left_out,
            search=settings.search,
            searches=searches,
            all_searches=ids.searches.access.keys(),
        )

    def _add_searches(self, topic: Topic, ids: Ids) -> None:
        """Lists the topic's searches as sources, but not one that a follower may not see, which it would not use."""
        for service in topic.search:
            if (id := ids.searches.current[topic.id, service]) not in topic.left_out:
                source = search_source(self.settings, service, topic.user, topic.query, topic.language)
                name = f"{topic.path}/{service}"
                self.sources[id] = self._sources[name] = replace(source, id=id, name=name)

    def _subscribe(self, id: int, key: TopicName, settings: TopicSettings) -> None:
        user, sharing = self._users[key.user], self.config.sharing
        if key in sharing.refusals:
            self.refused_follows[id] = RefusedFollow(id, user, key.name, sharing.refusals[key])
            return
        topic = self.topics[self._id(sharing.followed[key]) if settings.follows else id]
        digest, channels = (
            settings.digest or user.digest,
            user.channels if settings.channels is None else settings.channels,
        )
        subscription = Subscription(id, user, key.name, topic, settings.paused, digest, channels, settings.mail)
        self.subscriptions[id] = self._subscriptions[user.id][key.name] = subscription

    def source(self, name: str) -> Source:
        if name not in self._sources:
            raise UsageError(f"the config has no source {name!r}{did_you_mean(name, self._sources)}")
        return self._sources[name]

    def user(self, name: str) -> User:
        if name not in self._users:
            raise UsageError(f"the config has no user {name!r}{did_you_mean(name, self._users)}")
        return self._users[name]

    def subscription(self, user: str, name: str) -> Subscription:
        own = self._subscriptions[self.user(user).id]
        if refusal := self.config.sharing.refusals.get(TopicName(user, name)):
            raise UsageError(f"{user}/{name} is inactive: {refusal}")
        if name not in own:
            raise UsageError(f"{user} has no topic {name!r}{did_you_mean(name, own)}")
        return own[name]

    def subscription_at(self, path: str) -> Subscription:
        """Finds USER/TOPIC. The user may be left out if only one has a topic of that name."""
        user, slash, name = path.partition("/")
        if slash:
            return self.subscription(user, name)
        named = [one for one in self.subscriptions.values() if one.name == path]
        if len(named) == 1:
            return named[0]
        if named:
            raise UsageError(f"several users have a topic {path!r}; write it as USER/TOPIC, such as {named[0].path}")
        names = {one.name for one in self.subscriptions.values()}
        raise UsageError(f"there is no topic {path!r}{did_you_mean(path, names)}")

    def listed(self, id: int) -> Subscription | RefusedFollow | None:
        """Finds a user's entry for a topic, whether or not it is active."""
        return self.subscriptions.get(id) or self.refused_follows.get(id)

    def subscriptions_of(self, user: User) -> list[Subscription]:
        return list(self._subscriptions.get(user.id, {}).values())

    def readers_of(self, topic: Topic) -> list[Subscription]:
        """Lists the owner's subscription, and then the followers'."""
        followers = self.config.sharing.followers(TopicName(topic.user.name, topic.name))
        return [self.subscriptions[id] for id in (topic.id, *map(self._id, followers))]

    def topic(self, user: str, name: str) -> Topic:
        """Finds a topic that this user owns."""
        return _owned(self.subscription(user, name))

    def topic_at(self, path: str) -> Topic:
        return _owned(self.subscription_at(path))

    def topics_of(self, user: User) -> list[Topic]:
        """Lists the topics that this user owns."""
        return [one.topic for one in self.subscriptions_of(user) if one.is_owner]

    def sources_of(self, user: User) -> list[Source]:
        return [source for source in self.sources.values() if user.may_see(source.id)]


def search_source(settings: Settings, service: str, owner: User, query: str, language: str) -> Source:
    """Returns a search that is stored nowhere, as for a trial."""
    search = Search(service, settings.service(service), owner, query, language)
    return Source(0, service, search.settings, search)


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


def _owned(subscription: Subscription) -> Topic:
    if not subscription.is_owner:
        raise UsageError(f"{subscription.path} follows {subscription.topic.path}, and only its owner can do this")
    return subscription.topic
