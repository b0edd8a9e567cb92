"""Chooses the sources that a person means when they ask for a poll."""

from collections.abc import Callable, Sequence

from alertd.workspace.roster import Roster, Source
from alertd.workspace.source_health import source_health
from alertd.workspace.workspace import Workspace


def sources_to_poll(workspace: Workspace, names: Sequence[str], warn: Callable[[str, str], None]) -> list[Source]:
    """Returns the named sources, or else all but those that are gone. `warn` gets each such name and its error."""
    if names:
        return [source for name in names for source in _named(workspace.roster, name)]
    healths = source_health(workspace)
    for health in healths:
        if health.state == "gone":
            warn(health.source.name, health.error or "")
    return [health.source for health in healths if health.state != "gone"]


def _named(roster: Roster, name: str) -> list[Source]:
    """Finds the source of this name, or the searches of a service or a topic."""
    sources = roster.sources.values()
    found = [one for one in sources if one.name == name or (one.search and name in one.name.rsplit("/", 1))]
    return found or [roster.source(name)]
