"""Defines what a kind of source must do: take its settings and a cursor, and return entries and the next cursor.

Identity, pacing, back-off, health and storing are the poller's work, and are the same for every kind.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from alertd.base.errors import SourceError
from alertd.base.wording import counted
from alertd.domain.item import Item
from alertd.jobs.functions import unpack_entries
from alertd.polling.fetching import Document, fetch
from alertd.polling.pacing import Service, service_of
from alertd.sources.fingerprints import Fingerprints
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

Cursor = dict[str, Any]  # It is stored as JSON, in the transaction that stores the last of its entries.

# Fingerprints are weighed against each other, for publishers whose ids cannot be trusted. A string is believed.
Entries = Mapping[Fingerprints, Item] | Mapping[str, Item]


@dataclass(frozen=True, slots=True)
class Reading:
    """Holds what one read of a source gave. Entries that are known already do no harm."""

    entries: Entries = field(default_factory=dict[str, Item])
    cursor: Cursor = field(default_factory=dict)
    more: bool = False  # The poll goes on from this cursor, at the service's next turn.
    title: str = ""
    fresh_for: float = 0  # The source asks to be left alone for this many seconds.
    flaw: str | None = None  # The entries are stored, but the poll has failed for this reason.
    problems: Sequence[str] = ()  # These are logged.
    editable: bool = True  # Otherwise an entry with a known key is only a repeat.
    spam: Collection[str] = ()  # The entries with these keys are held back.
    backlog: Collection[str] = ()  # The entries with these keys are stored without decisions.
    afresh: bool = False  # It answers a new question, so it counts as a first poll and known entries are decided again.


@dataclass(frozen=True, slots=True)
class Visit:
    """Gives a kind what it needs for one read, which should make one request: the service's pace counts reads."""

    workspace: Workspace
    source: Source
    cursor: Cursor
    first_poll: bool = True
    continued: bool = False  # An earlier read of this poll said that there is more.
    end_turn: Callable[[bool], None] = lambda asked: None  # Call it with False if this read makes no request.

    def fetch(self, url: str, validators: Cursor | None = None) -> Document:
        """Requests the address with the source's login, headers and limits. Raises SourceError."""
        return fetch(self.workspace, self.source.settings, url, validators)

    def parse(self, document: Document, type: str = "feed", select: Mapping[str, str] | None = None) -> Reading:
        """Reads a feed, page or JSON document in a process of its own. The caller fills in the cursor."""
        self.end_turn(True)  # The next request need not wait for the parser.
        parsed = self.workspace.jobs.run(
            "parse", document.as_arguments() | {"type": type, "select": dict(select or {})}
        )
        return Reading(unpack_entries(parsed), title=parsed["title"], fresh_for=parsed["ttl"], flaw=parsed["flaw"])


class Kind:
    """Reads the sources of one kind. Its methods are called from many threads at once."""

    urgent = False  # Its sources are visited before the others.

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def read(self, visit: Visit) -> Reading:
        """Returns what has come since the visit's cursor, or raises SourceError."""
        raise NotImplementedError

    def service(self, source: Source) -> Service:
        """Names whom the source's requests go to, and how often they may be made."""
        return service_of(source.settings.url or "")

    def probe(self, visit: Visit) -> str:
        """Tries the source and says what is there, for `check --online`. It stores nothing."""
        reading = self.read(visit)
        if reading.flaw:
            raise SourceError(reading.flaw)
        return self.describe(visit.source, reading)

    def describe(self, source: Source, reading: Reading) -> str:
        return counted(len(reading.entries), "item")

    def warnings(self, source: Source, cursor: Cursor) -> Iterable[str]:
        """Says what is amiss with a source although its polls succeed."""
        return ()
