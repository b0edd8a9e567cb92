"""Writes wanted sources and topics into the config, leaving out those that it already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize
from urllib.parse import urlsplit

from pydantic import ValidationError

from alertd.app.edit_config import editing
from alertd.app.import_export.opml import without_login
from alertd.app.import_export.wanted import Wanted, WantedSource, WantedTopic
from alertd.base.errors import AlertdError, UsageError
from alertd.config.model import SourceSettings
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

NAME_LENGTH = 40

Entries = dict[str, dict[str, Any]]


@dataclass
class ImportResult:
    sources: Entries = field(default_factory=dict)
    topics: Entries = field(default_factory=dict)
    votes: int = 0
    present: int = 0
    problems: list[str] = field(default_factory=list)


def subscribe(
    workspace: Workspace, wanted: Sequence[Wanted], user_name: str | None, dry_run: bool = False
) -> ImportResult:
    """A wrong entry is named in the result, and the rest goes on."""
    result = ImportResult()
    with editing(workspace) as edit:
        roster = workspace.roster
        has_topics = any(isinstance(one, WantedTopic) for one in wanted)
        user = choose_user(roster, user_name) if has_topics or user_name else None
        planner = _Planner(roster, user, result)
        for one in wanted:
            try:
                planner.source(one) if isinstance(one, WantedSource) else planner.topic(one)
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
    """A list from elsewhere may name feeds on the web, never this machine's files."""
    url = re.sub(r"^feed:(//)?", "", url.strip(), flags=re.IGNORECASE)
    if re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?(/|\?|$)", url):
        url = f"https://{url}"
    if not re.match("https?://", url, re.IGNORECASE):
        raise UsageError("not an http:// or https:// address")
    _validate({"url": url})
    return url


def _validate(entry: dict[str, Any]) -> None:
    try:
        SourceSettings.model_validate(entry)
    except ValidationError as error:
        raise UsageError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


class _Planner:
    def __init__(self, roster: Roster, user: User | None, result: ImportResult) -> None:
        self._roster, self._user, self._outcome = roster, user, result
        topics = roster.topics_of(user) if user else []
        self._feeds = {_feed_key(s.settings.url or "") for s in roster.sources.values() if s.settings.kind == "feed"}
        self._queries = {" ".join(topic.query.split()) for topic in topics}
        self._source_names = _Names({source.name for source in roster.sources.values()})
        self._topic_names = _Names({topic.name for topic in topics})

    def source(self, wanted: WantedSource) -> None:
        entry = {"url": web_address(wanted.url), **wanted.settings}
        _validate({**entry, "was": wanted.name or None})  # `was` holds a name to the rules for names
        for reader in entry.get("users", ()):
            self._roster.user(reader)
        if self._is_new(self._feeds, _feed_key(entry["url"])):
            host = (urlsplit(entry["url"]).hostname or "").removeprefix("www.")
            # Some readers title a feed with its address, which may hold a token.
            title = "" if "://" in wanted.title or f"{host}/" in wanted.title else wanted.title
            self._outcome.sources[self._source_names.new(wanted.name or _slug(title) or _slug(host))] = entry

    def topic(self, wanted: WantedTopic) -> None:
        from alertd.query.grammar import parse

        parse(wanted.query)
        if self._is_new(self._queries, " ".join(wanted.query.split())):
            own = {key: value for key, value in wanted.settings.items() if value != getattr(self._user, key)}
            words = re.sub(r"(?<!\S)-(\"[^\"]*\"|\S+)|\b(OR|AND|NOT|NEAR/\d+)\b|\w+:", " ", wanted.query)
            name = self._topic_names.new(_slug(wanted.name) or _slug(words) or "topic")
            self._outcome.topics[name] = {"query": wanted.query, **own}

    def _is_new(self, known: set[str], key: str) -> bool:
        if key in known:
            self._outcome.present += 1
            return False
        known.add(key)
        return True


class _Names:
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


def _feed_key(url: str) -> str:
    parts = urlsplit(without_login(url))
    return f"{parts.netloc.lower()}{parts.path.rstrip('/')}?{parts.query}"


def _slug(text: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", normalize("NFC", text).lower()))
    return slug if len(slug) <= NAME_LENGTH else slug[: NAME_LENGTH + 1].rsplit("-", 1)[0]
