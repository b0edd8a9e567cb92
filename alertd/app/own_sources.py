"""Lets a reader add sources of their own, which are written into the config under their name.

Such a source is private to them, is read only from public addresses, and can name no file, secret or header.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from alertd.app.alertd import Alertd
from alertd.app.import_export.adding import web_address
from alertd.app.import_export.entries import SourceEntry
from alertd.app.import_export.naming import FreeNames, source_key, source_keys, source_name
from alertd.app.import_export.opml import read_opml
from alertd.app.own_config import editing_own
from alertd.base.decoding import decode
from alertd.base.errors import UsageError
from alertd.config.document import Key
from alertd.config.edit import is_writable
from alertd.config.model import OwnSourceSettings
from alertd.config.values import explaining_validation
from alertd.domain.item import Item
from alertd.polling.discovery import discover
from alertd.sources.http.guard import may_be_public
from alertd.workspace.roster import Source, User

MAX_URL = 2000
MOST_OFFERED = 2000  # An OPML file may list this many feeds.


@dataclass(frozen=True, slots=True)
class Offer:
    """Describes a source that a reader could add."""

    entry: SourceEntry
    items: Sequence[Item] | None = None  # It would read these now. The feeds of an OPML file are not read ahead.
    obstacle: str | None = None


def own_sources(app: Alertd, user: User) -> dict[str, Source]:
    roster = app.roster
    return {name: roster.source(f"{user.name}/{name}") for name in roster.settings.users[user.name].sources}


def room_for_sources(app: Alertd, user: User) -> int:
    return max(0, app.roster.settings.server.own_sources - len(app.roster.settings.users[user.name].sources))


def may_write_sources(app: Alertd, user: User) -> bool:
    return is_writable(app.roster.config.file_of(*_beside(user)))


def offers_at(app: Alertd, user: User, address: str, feeds: bool = True) -> list[Offer]:
    """Reads the feeds at an address, or its page's list of links if there are none or `feeds` is false.

    It raises UsageError or SourceError.
    """
    _require_room(app, user, 1)
    found = discover(app, _checked(SourceEntry("", address)).url, public_only=True, feeds=feeds)
    entries = [SourceEntry("", one.url, one.title, settings=one.settings) for one in found]
    return [replace(offer, items=one.items) for offer, one in zip(_offers(app, user, entries), found, strict=True)]


def offers_in(app: Alertd, user: User, opml: bytes) -> list[Offer]:
    """Lists the feeds of an OPML file, without the settings that it may bring. Raises UsageError."""
    _require_room(app, user, 1)
    if "opml" not in (text := decode(opml)).lower():
        raise UsageError("this file is not OPML; export your subscriptions from your feed reader")
    entries = [SourceEntry(one.place, one.url, one.title) for one in read_opml(text)]
    if not 0 < len(entries) <= MOST_OFFERED:
        raise UsageError(f"this file lists {f'more than {MOST_OFFERED:,} feeds' if entries else 'no feed'}")
    return _offers(app, user, entries)


def add_sources(app: Alertd, user: User, entries: Iterable[SourceEntry]) -> None:
    """Adds those that the user does not see already. If one is refused or they do not all fit, it adds none."""
    checked = list(map(_checked, entries))
    with editing_own(app, user) as edit:
        names = FreeNames(own_sources(app, user))
        new = [offer.entry for offer in _offers(app, user, checked) if not offer.obstacle]
        _require_room(app, user, len(new))
        tables = {names.new(source_name(one.url, one.title)): {"url": one.url, **one.settings} for one in new}
        edit.add(_key(user), tables, _beside(user))


def remove_source(app: Alertd, user: User, name: str) -> None:
    """Stops reading it. What it has brought stays, for its reader alone, as long as `keep` says."""
    with editing_own(app, user) as edit:
        if name not in own_sources(app, user):
            raise UsageError(f"you have no source named “{name}”")
        topics = edit.config.settings.users[user.name].topics
        if naming := [topic for topic, one in topics.items() if f"{user.name}/{name}" in (one.sources or ())]:
            raise UsageError(f"ask the operator to take it out of the `sources` of {', '.join(naming)} first")
        edit.remove((*_key(user), name))


def _offers(app: Alertd, user: User, entries: Iterable[SourceEntry]) -> list[Offer]:
    offers, known = [], source_keys(app.roster.sources_of(app.roster.users[user.id]))
    for entry in entries:
        try:
            entry = _checked(entry)
            key = source_key(entry.url, entry.settings.get("select", {}))
            offers.append(Offer(entry, obstacle="you have this source already" if key in known else None))
            known.add(key)
        except UsageError as error:
            offers.append(Offer(entry, obstacle=str(error)))
    return offers


def _checked(entry: SourceEntry) -> SourceEntry:
    if len(entry.url) > MAX_URL:
        raise UsageError(f"the address is longer than {MAX_URL:,} characters")
    url = web_address(entry.url)
    with explaining_validation():
        own = OwnSourceSettings.model_validate({**entry.settings, "url": url})
    if not may_be_public(host := urlsplit(url).hostname or ""):
        raise UsageError(f"{host} is not a public address; only the operator can add such a source")
    return replace(entry, url=url, settings=own.model_dump(exclude={"url"}, exclude_defaults=True))


def _require_room(app: Alertd, user: User, count: int) -> None:
    if count > (room := room_for_sources(app, user)):
        most = app.roster.settings.server.own_sources
        raise UsageError(f"you can have {most:,} sources of your own, and there is room for {room or 'no'} more")


def _beside(user: User) -> Key:
    """Gives the key of the reader's topics, whose file may be the only one that they can write to."""
    return "users", user.name, "topics"


def _key(user: User) -> Key:
    return "users", user.name, "sources"
