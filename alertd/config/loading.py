"""Loads and checks the config. Every error names the file and the key."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from alertd.base.addresses import is_loopback
from alertd.base.errors import ConfigError, QueryError, UsageError
from alertd.config import files
from alertd.config.files import ConfigFile, Key, Stamp
from alertd.config.model import Settings, SourceSettings, TopicSettings, UserSettings
from alertd.config.searches import translation_for, usable_service
from alertd.config.sharing import Sharing, TopicName
from alertd.config.values import EVERYONE, Audience, did_you_mean
from alertd.config.watchlists import LoadedList, load_list

if TYPE_CHECKING:
    from alertd.query.watchlist import Lists


class ListFileError(ConfigError):
    """A list's file is missing or wrong, and the config is worth another try once `path` has changed."""

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class Config:
    settings: Settings
    files: list[ConfigFile]
    lists: dict[str | None, dict[str, LoadedList]]  # by owner, then by case-folded name

    @property
    def path(self) -> Path:
        return self.files[0].path

    @property
    def folder(self) -> Path:
        return self.path.parent

    def file_of(self, *key: str) -> Path:
        """Finds the file that holds a key, such as ("users", "ana", "topics", "nlp")."""
        return files.holder(self.files, key).path

    def error(self, key: Key, problem: object) -> ConfigError:
        return _error(self.files, key, problem)

    def stamps(self) -> list[tuple[Path, Stamp]]:
        """Gives the state of the files on disk now: the config's, newly included ones, and those of lists."""
        paths = [self.path, *files.included_paths(self.files[0]), *(path for path, _ in self._list_stamps())]
        return [(path, files.stamp(path)) for path in paths]

    def stamps_when_read(self) -> list[tuple[Path, Stamp]]:
        return [(file.path, file.stamp) for file in self.files] + self._list_stamps()

    def _list_stamps(self) -> list[tuple[Path, Stamp]]:
        loaded = (one for own in self.lists.values() for one in own.values())
        return [(one.settings.file, one.stamp) for one in loaded if one.settings.file]

    def loaded_lists_of(self, user: str) -> dict[str, LoadedList]:
        """Gives the lists that a user's queries may name. Their own come before common ones of the same name."""
        common = {name: one for name, one in self.lists.get(None, {}).items() if one.is_open_to(user)}
        return common | self.lists.get(user, {})

    def lists_of(self, user: str) -> "Lists":
        return {name: one.watchlist for name, one in self.loaded_lists_of(user).items()}

    def topics(self) -> Iterator[tuple[str, str, TopicSettings]]:
        for user_name, user in self.settings.users.items():
            for name, topic in user.topics.items():
                yield user_name, name, topic

    @cached_property
    def sharing(self) -> Sharing:
        return Sharing(self.settings, self.closed_list)

    def topic_readers(self, user: str, name: str) -> tuple[str, ...]:
        """Names a topic's owner, and then its followers."""
        return self.sharing.readers(TopicName(user, name))

    def closed_list(self, topic: TopicName, reader: str) -> str | None:
        """Names a watchlist that the topic uses and the reader may not see."""
        entry = self.settings.users[topic.user].topics[topic.name]
        return self.closed_list_in((entry.query, entry.always), topic.user, reader)

    def closed_list_in(self, queries: tuple[str | None, ...], owner: str, reader: str) -> str | None:
        """Names a watchlist that one of the owner's queries uses and the reader may not see."""
        closed = {name for name, one in self.loaded_lists_of(owner).items() if not one.is_open_to(reader)}
        for query in queries:
            if closed and query and may_name_a_list(query):
                from alertd.query.rule import Rule

                for watchlist in Rule(query, "en", self.lists_of(owner)).lists:
                    if watchlist.name.casefold() in closed:
                        return watchlist.name
        return None

    def readers(self, source: SourceSettings) -> tuple[str, ...] | None:
        """Names who may see a source's items, by the config alone. None is everyone."""
        if source.users is None and source.kind == "mailbox":
            return tuple(self.settings.users)
        return None if source.users == EVERYONE else source.users

    def check_queries(self, trusted: frozenset[str] = frozenset()) -> None:
        """Raises ConfigError for a wrong query.

        This is kept apart from loading, so that a quick command need not read every query again.
        """
        for user, name, topic in self.topics():
            for key, query in (("query", topic.query or None), ("always", topic.always)):
                if query is not None and (query not in trusted or may_name_a_list(query)):
                    from alertd.query.grammar import parse

                    try:
                        parse(query, self.lists_of(user))
                    except QueryError as error:
                        raise self.error(("users", user, "topics", name, key), error) from error
            for service_name in topic.search:
                service = self.settings.service(service_name)
                if f"{service_name} {service.syntax} {topic.query}" not in trusted or may_name_a_list(topic.query):
                    from alertd.query.grammar import parse

                    try:
                        translation_for(service_name, service, parse(topic.query, self.lists_of(user)))
                    except UsageError as error:
                        raise self.error(("users", user, "topics", name, "search"), error) from None


def may_name_a_list(query: str) -> bool:
    """Tells without reading the query. It may say yes of one that names none."""
    return "list:" in query.lower().replace("：", ":")


def load_config(path: Path, previous: Config | None = None, drafts: Mapping[Path, str] | None = None) -> Config:
    """Reads and checks the config.

    `drafts` maps a file to text that stands in for it, to check an edit before it is written.
    """
    known = {file.path: file for file in previous.files} if previous else {}
    read = files.read_files(path.absolute(), known, drafts or {})
    try:
        settings = Settings.model_validate(files.merge(read), context={"folder": read[0].path.parent})
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise _error(read, tuple(part for part in first["loc"] if part != "[key]"), _problem(first)) from None
    config = Config(settings, read, {})
    _check_whole(config)
    _load_lists(config, previous)
    return config


def _load_lists(config: Config, previous: Config | None) -> None:
    owned = ((name, user.lists) for name, user in config.settings.users.items() if user.lists)
    for owner, entries in [(None, config.settings.lists), *owned]:
        loaded = config.lists[owner] = {}
        earlier = previous.lists.get(owner, {}) if previous else {}
        for name, settings in entries.items():
            key, folded = ("users", owner, "lists", name) if owner else ("lists", name), name.casefold()
            check_audience(config, (*key, "users"), settings.users)
            if folded in loaded:
                raise config.error(key, f"a query cannot tell this name from {loaded[folded].watchlist.name!r}")
            try:
                loaded[folded] = load_list(name, settings, owner, earlier.get(folded))
            except ValueError as problem:
                error = config.error(key, problem)
                raise (ListFileError(str(error), settings.file) if settings.file else error) from None


def _error(read: list[ConfigFile], key: Key, problem: object) -> ConfigError:
    return ConfigError(f"{files.holder(read, key).path}: {files.dotted(key)}: {problem}")


def _problem(details: ErrorDetails) -> str:
    match details["type"]:
        case "extra_forbidden":
            *parents, name = details["loc"]
            [nearest] = get_close_matches(str(name), _section_at(parents).model_fields, n=1, cutoff=0)
            return f"unknown key; the nearest valid key is {nearest!r}"
        case "missing":
            return "this key is required"
        case "model_type" | "dict_type":
            return "expected a table, written as [section.name]"
        case "string_pattern_mismatch":
            return 'expected a language code, such as "en"'
    return details["msg"].removeprefix("Value error, ").replace("Input should be", "expected").replace("tuple", "list")


def _section_at(key: list[str | int]) -> type[BaseModel]:
    kind: Any = Settings
    for name in key:
        kind = kind.model_fields[name].annotation if hasattr(kind, "model_fields") else get_args(kind)[1]
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
    section: type[BaseModel] = kind
    return section


def _check_whole(config: Config) -> None:
    settings = config.settings
    reachable = settings.server.public_url or settings.mail_votes
    if settings.smtp and not is_loopback(settings.smtp.host) and not reachable:
        raise config.error(
            ("server", "public_url"), "required once mail leaves this machine, or its links lead nowhere"
        )
    for name, source in settings.sources.items():
        if source.kind == "mailbox" and source.users is None and len(settings.users) > 1:
            raise config.error(("sources", name, "users"), 'say who may see this mailbox, as users = ["name"]')
        check_audience(config, ("sources", name, "users"), source.users)
    for name, service in settings.services.items():
        check_audience(config, ("services", name, "users"), service.users)
    _check_former_names(config, ("sources",), settings.sources)
    _check_former_names(config, ("users",), settings.users)
    for name, user in settings.users.items():
        _check_former_names(config, ("users", name, "topics"), user.topics)
    for user_name, name, topic in config.topics():
        if topic.sources is not None and (topic.sources or not topic.search):
            _check_topic_sources(config, user_name, name, topic.sources)
        if topic.search:
            _check_topic_services(config, user_name, name, topic)


def check_audience(config: Config, key: Key, audience: Audience | None) -> None:
    users = config.settings.users
    if audience == EVERYONE:
        if EVERYONE in users:
            raise config.error(key, 'a user is named everyone: write ["everyone"] for that user, or rename the user')
        return
    for name in audience or ():
        if name not in users:
            raise config.error(key, f"there is no user {name!r}{did_you_mean(name, users)}")


def _check_topic_services(config: Config, user: str, name: str, topic: TopicSettings) -> None:
    try:
        if not topic.query:
            raise UsageError("a topic without a query has nothing to ask a service")
        for service in topic.search:
            usable_service(config.settings, user, service)
    except UsageError as error:
        raise config.error(("users", user, "topics", name, "search"), error) from None


def _check_topic_sources(config: Config, user: str, topic: str, names: tuple[str, ...]) -> None:
    key, sources = ("users", user, "topics", topic, "sources"), config.settings.sources
    if not names:
        raise config.error(key, "an empty list would match nothing; leave the key out to use every source")
    for name in names:
        if name not in sources:
            raise config.error(key, f"there is no source {name!r}{did_you_mean(name, sources)}")
        if (readers := config.readers(sources[name])) is not None and user not in readers:
            raise config.error(key, f"the source {name!r} is private, and its `users` do not include {user!r}")


def _check_former_names(
    config: Config, key: Key, entries: Mapping[str, SourceSettings | UserSettings | TopicSettings]
) -> None:
    heirs: dict[str, str] = {}
    for name, entry in entries.items():
        if entry.was and heirs.setdefault(entry.was, name) != name:
            raise config.error((*key, name, "was"), f"{heirs[entry.was]!r} already takes the history of {entry.was!r}")
