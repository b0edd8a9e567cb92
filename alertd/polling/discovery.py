"""Finds what can be followed at an address: its feeds, or else the list of links on its page."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from alertd.base.errors import SourceError
from alertd.config.model import DocumentSettings
from alertd.domain.item import Item
from alertd.jobs.functions import unpack_entries
from alertd.polling.fetching import ACCEPTS, Document, fetch
from alertd.sources.feeds.feed import ACCEPT
from alertd.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Discovered:
    url: str
    title: str
    items: list[Item]  # A source would read these now.
    settings: dict[str, Any] = field(default_factory=dict)  # A page needs `type` and `select`, and a feed nothing.


def discover(workspace: Workspace, url: str, public_only: bool = False, feeds: bool = True) -> list[Discovered]:
    """Returns the feed at the address, or those that its page leads to with the main one first, or the page itself.

    Each has been read. Without `feeds`, only the page is considered. Raises SourceError if there is nothing to follow.
    """
    home = DocumentSettings(url=url, public_only=public_only)
    page = _fetch(workspace, home, url) if feeds else fetch(workspace, home, url, accept=ACCEPTS["page"])
    with suppress(SourceError):
        return [_read(workspace, url, page)]
    survey = workspace.jobs.run("survey", page.as_arguments())
    for candidates in survey["feeds"] if feeds else ():
        if found := list(_confirmed(workspace, home, candidates)):
            return sorted(found, key=lambda feed: "comments" in f"{feed.url} {feed.title}".lower())
    if survey["select"]:
        return [_read(workspace, url, page, type="page", select=survey["select"])]
    if "json" in page.content_type:
        raise SourceError(f'{urlsplit(url).hostname} sent JSON that is no feed; write a source with type = "json"')
    raise SourceError(
        f"found no feed on or near that page of {urlsplit(url).hostname}, and no list of links on it; "
        "give the feed's own address"
    )


def read_page(workspace: Workspace, url: str, select: dict[str, str]) -> Discovered:
    """Returns what these selectors, which have been checked, read on the page."""
    page = fetch(workspace, DocumentSettings(url=url), url, accept=ACCEPTS["page"])
    return _read(workspace, url, page, type="page", select=select)


def _confirmed(workspace: Workspace, home: DocumentSettings, candidates: Iterable[str]) -> Iterator[Discovered]:
    for url in candidates:
        with suppress(SourceError):
            yield _read(workspace, url, _fetch(workspace, home, url))


def _fetch(workspace: Workspace, home: DocumentSettings, url: str) -> Document:
    return fetch(workspace, home, url, accept=f"{ACCEPT}, text/html")


def _read(workspace: Workspace, url: str, document: Document, **settings: Any) -> Discovered:
    parsed = workspace.jobs.run("parse", document.as_arguments() | settings)
    return Discovered(url, parsed["title"], list(unpack_entries(parsed).values()), settings)
