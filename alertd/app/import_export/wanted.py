"""What a file asks for, before it meets the config."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class WantedSource:
    place: str  # where the file says so, for errors
    url: str
    title: str = ""
    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class WantedTopic:
    place: str
    query: str
    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


Wanted = WantedSource | WantedTopic
