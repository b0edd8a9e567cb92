"""Writes sources and topics into the config, leaving out those that it already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize
from urllib.parse import urlsplit

from pydantic import ValidationError

from alertd.app.edit_config import editing
from alertd.app.import_export.entries import ImportEntry, SourceEntry, TopicEntry
from alertd.app.import_export.operators import unhonoured_operators
from alertd.app.import_export.opml import without_login
from alertd.base.errors import AlertdError, UsageError
from alertd.base.wording import shorten
from alertd.config.model import SourceSettings
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

NAME_LENGTH = 40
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
    votes: int = 0
    examples: int = 0
    present: int = 0
    problems: list[str] = field(default_factory=list)  # Each names an entry that was left out.
    notes: list[str] = field(default_factory=list)  # Each names an entry that was added with a change.


def add_entries(
    workspace: Workspace, entries: Sequence[ImportEntry], user_name: str | None, dry_run: bool = False
) -> ImportResult:
    """Adds the entries to the config. A wrong entry is named in the result, and the rest are added."""
    result = ImportResult()
    with editing(workspace) as edit:
        roster = workspace.roster
        has_topics = any(isinstance(one, TopicEntry) for one in entries)
        user = choose_user(roster, user_name) if has_topics or user_name else None
        planner = _Planner(roster, user, result)
        for one in sorted(entries, key=lambda one: isinstance(one, TopicEntry)):  # A query may name a new source.
            try:
                planner.add_source(one) if isinstance(one, SourceEntry) else planner.add_topic(one)
            except AlertdError as error:
                result.problems.append(f"{one.place}: {error}")
        if not dry_run:
            edit.add(("sources",), result.sources)
            if user:
                edit.add(("users", user.name, "topics"), result.topics)
    return result


def choose_user(roster: Roster, name: str | None) -> User:
    if name is not None:
        return roster.user(name)
    if len(roster.users) != 1:
        raise UsageError("say whose topics these are, with --user NAME")
    return next(iter(roster.users.values()))


def web_address(url: str) -> str:
    """Completes an address as people type it. A list from elsewhere may never name this machine's files."""
    url = re.sub(r"^feed:(//)?", "", url.strip(), flags=re.IGNORECASE)
    if re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?(/|\?|$)", url):
        url = f"https://{url}"
    if not re.match("https?://", url, re.IGNORECASE):
        raise UsageError("not an http:// or https:// address")
    _validate({"url": url})
    return url


def _validate(table: dict[str, Any]) -> None:
    try:
        SourceSettings.model_validate(table)
    except ValidationError as error:
        raise UsageError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


class _Planner:
    """Turns entries into the tables of a config, under names that are free."""

    def __init__(self, roster: Roster, user: User | None, result: ImportResult) -> None:
        self._roster, self._user, self._result = roster, user, result
        topics = roster.topics_of(user) if user else []
        documents = (one.settings for one in roster.sources.values() if one.settings.kind in ("feed", "page", "json"))
        self._feeds = {_feed_key(settings.url or "", settings.select) for settings in documents}
        self._queries = {" ".join(topic.query.split()) for topic in topics}
        self._source_names = _FreeNames({source.name for source in roster.sources.values()})
        self._known_sources = {source.name.casefold() for source in roster.sources_of(user)} if user else set()
        self._topic_names = _FreeNames({topic.name for topic in topics})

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
        if self._is_new(self._feeds, _feed_key(table["url"], table.get("select", {}))):
            host = (urlsplit(table["url"]).hostname or "").removeprefix("www.")
            # Some readers title a feed with its address, which may hold a token.
            title = "" if "://" in entry.title or f"{host}/" in entry.title else entry.title
            name = self._source_names.new(entry.name or _slug(title) or _slug(host))
            self._result.sources[name] = table
            self._known_sources.add(name.casefold())

    def add_topic(self, entry: TopicEntry) -> None:
        from alertd.query.grammar import parse

        if operators := list(unhonoured_operators(entry.query, self._known_sources)):
            raise UsageError(f"alertd cannot honour {'; '.join(operators)} in: {shorten(entry.query, 200)}")
        parse(entry.query, self._user.lists if self._user else None)
        if self._is_new(self._queries, " ".join(entry.query.split())):
            own = {key: value for key, value in entry.settings.items() if value != getattr(self._user, key)}
            words = re.sub(r"(?<!\S)-(\"[^\"]*\"|\S+)|\b(OR|AND|NOT|NEAR/\d+)\b|\w+:", " ", entry.query)
            name = self._topic_names.new(entry.name or _slug(entry.title) or _slug(words) or "topic")
            self._result.topics[name] = {"query": entry.query, **own}
            self._result.notes += [f"{entry.place}: {note}" for note in entry.notes]

    def _is_new(self, known: set[str], key: str) -> bool:
        if key in known:
            self._result.present += 1
            return False
        known.add(key)
        return True


class _FreeNames:
    def __init__(self, taken: set[str]) -> None:
        self._taken = taken
        self._last_number: dict[str, int] = {}

    def new(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._last_number[wish] = self._last_number.get(wish, 1) + 1
            name = f"{wish}-{self._last_number[wish]}"
        self._taken.add(name)
        return name


def _feed_key(url: str, select: dict[str, str]) -> str:
    parts = urlsplit(without_login(url))
    return f"{parts.netloc.lower()}{parts.path.rstrip('/')}?{parts.query} {select.get('item')}"


def _slug(text: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", normalize("NFC", text).lower()))
    return slug if len(slug) <= NAME_LENGTH else slug[: NAME_LENGTH + 1].rsplit("-", 1)[0]
