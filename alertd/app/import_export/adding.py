"""Writes sources and topics into the config, leaving out those that it already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from alertd.app.edit_config import editing
from alertd.app.import_export.entries import ImportEntry, SourceEntry, TopicEntry
from alertd.app.import_export.naming import FreeNames, source_key, source_keys, source_name, topic_name
from alertd.app.import_export.operators import check_operators
from alertd.base.errors import AlertdError, UsageError
from alertd.config.model import SourceSettings
from alertd.config.searches import translation_for, usable_service
from alertd.config.values import explaining_validation
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.query.tree import Node

_FEED = re.compile(r"rss|atom(?![a-z])|feed(?!back|ing)|podcast|\.(?:xml|rdf|json)\b|/api/", re.IGNORECASE)
_ARTICLE = re.compile(
    r"""/10\.\d{4,9}/ | arxiv\.org/(?:abs|pdf)/ | /20\d\d/\w{1,3}/. | \w\.(?:s?html?|pdf)(?:[?\#]|$)
    | //[^/]+/(?:[^?]*/)?(?: (?:articles?|stor(?:y|ies)|papers?|posts?|p|wiki)/[^/?] | (?:article|story|paper|post)-?\d
        | (?:[^/?-]+-){3}[^/?-] | \d{6,}/?$ )""",
    re.IGNORECASE | re.VERBOSE,
)

Tables = dict[str, dict[str, Any]]


@dataclass
class ImportResult:
    sources: Tables = field(default_factory=dict)
    topics: Tables = field(default_factory=dict)
    searches: dict[str, list[str]] = field(default_factory=dict)  # These topics were here, and ask more services now.
    votes: int = 0
    examples: int = 0
    present: int = 0
    problems: list[str] = field(default_factory=list)  # Each names an entry that was left out.
    notes: list[str] = field(default_factory=list)  # Each names an entry that was added with a change.


def add_entries(
    workspace: Workspace,
    entries: Sequence[ImportEntry],
    user_name: str | None,
    dry_run: bool = False,
    search: Sequence[str] = (),
) -> ImportResult:
    """Adds the entries to the config, with topics that ask the services in `search`.

    A wrong entry is named in the result, and the rest are added.
    """
    result = ImportResult()
    with editing(workspace) as edit:
        roster = workspace.roster
        has_topics = any(isinstance(one, TopicEntry) for one in entries)
        user = choose_user(roster, user_name) if has_topics or user_name else None
        planner = _Planner(roster, user, search, result)
        for one in sorted(entries, key=lambda one: isinstance(one, TopicEntry)):  # A query may name a new source.
            try:
                planner.add_source(one) if isinstance(one, SourceEntry) else planner.add_topic(one)
            except AlertdError as error:
                result.problems.append(f"{one.place}: {error}")
        if not dry_run:
            edit.add(("sources",), result.sources)
            if user:
                edit.add(("users", user.name, "topics"), result.topics)
                for name, services in result.searches.items():
                    edit.set(("users", user.name, "topics", name, "search"), services)
    return result


def choose_user(roster: Roster, name: str | None) -> User:
    if name is not None:
        return roster.user(name)
    if len(roster.users) != 1:
        raise UsageError("say whose topics these are, with --user NAME")
    return next(iter(roster.users.values()))


def web_address(url: str) -> str:
    """Completes an address as people type it. A list from elsewhere may never name this machine's files."""
    url = re.sub(r"^feed:(//)?", "", url.strip().strip('<>"'), flags=re.IGNORECASE)
    if re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?(/|\?|$)", url):
        url = f"https://{url}"
    if not re.match("https?://", url, re.IGNORECASE):
        raise UsageError("not an http:// or https:// address")
    _validate({"url": url})
    return url


def _validate(table: dict[str, Any]) -> None:
    with explaining_validation():
        SourceSettings.model_validate(table)


class _Planner:
    """Turns entries into the tables of a config, under names that are free."""

    def __init__(self, roster: Roster, user: User | None, search: Sequence[str], result: ImportResult) -> None:
        self._roster, self._user, self._result = roster, user, result
        topics = [one.topic for one in roster.subscriptions_of(user)] if user else []
        self._services = {name: usable_service(roster.settings, user.name, name) for name in search} if user else {}
        # What a reader has added for themselves, under USER/NAME, serves nobody else.
        self._feeds = source_keys(source for source in roster.sources.values() if "/" not in source.name)
        self._topics = {" ".join(topic.query.split()): topic for topic in topics}
        self._queries = set(self._topics)
        self._source_names = FreeNames(roster.settings.sources)
        self._known_sources = {one.item_source.casefold() for one in (roster.sources_of(user) if user else ())}
        self._topic_names = FreeNames(roster.settings.users[user.name].topics if user else ())

    def add_source(self, entry: SourceEntry) -> None:
        table = {"url": web_address(entry.url), **entry.settings}
        _validate({**table, "was": entry.name or None})  # Passing the name as `was` checks it.
        for reader in table.get("users", ()):
            self._roster.user(reader)
        if entry.is_guessed and _ARTICLE.search(table["url"]) and not _FEED.search(table["url"]):
            raise UsageError(
                "this address looks like an article, not a feed. `alertd teach USER/TOPIC FILE` makes articles "
                "a topic's examples, and `alertd add URL` finds a site's feed"
            )
        if self._is_new(self._feeds, source_key(table["url"], table.get("select", {}))):
            name = self._source_names.new(entry.name or source_name(table["url"], entry.title))
            self._result.sources[name] = table
            self._known_sources.add(name.casefold())

    def add_topic(self, entry: TopicEntry) -> None:
        from alertd.query.grammar import parse

        assert self._user
        check_operators(entry.query, self._known_sources)
        search, notes = self._takers(parse(entry.query, self._user.lists))
        if self._is_new(self._queries, words := " ".join(entry.query.split())):
            own = {key: value for key, value in entry.settings.items() if value != getattr(self._user, key)}
            name = self._topic_names.new(topic_name(entry.query, entry.title))
            self._result.topics[name] = {"query": words, **own, **({"search": search} if search else {})}
            notes += entry.notes
        elif (known := self._topics.get(words)) and not set(search) <= set(known.search):
            self._result.searches[known.name] = list(dict.fromkeys([*known.search, *search]))
        self._result.notes += [f"{entry.place}: {note}" for note in notes]

    def _takers(self, tree: "Node") -> tuple[list[str], list[str]]:
        """Returns the services that can be asked the query, and why the others cannot."""
        takers, refusals = [], []
        for name, service in self._services.items():
            try:
                translation_for(name, service, tree)
                takers.append(name)
            except UsageError as refusal:
                refusals.append(str(refusal))
        return takers, refusals

    def _is_new(self, known: set[str], key: str) -> bool:
        if key in known:
            self._result.present += 1
            return False
        known.add(key)
        return True
