"""Describes the sources and topics that an imported file lists, before they are checked against the config."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class SourceEntry:
    place: str  # Errors name this place in the file.
    url: str
    title: str = ""
    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    is_guessed: bool = False  # Nothing but its place in a list says that it is a feed.


@dataclass(frozen=True, slots=True)
class TopicEntry:
    place: str
    query: str
    title: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # These say what of the original could not be kept.


ImportEntry = SourceEntry | TopicEntry
