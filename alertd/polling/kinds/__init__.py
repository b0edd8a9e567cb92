"""Lists the kinds of source that are polled, by the `kind` of their settings."""

from collections.abc import Sequence
from pkgutil import resolve_name

from alertd.polling.kind import Kind
from alertd.workspace.roster import Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

KINDS = {
    "feed": "documents:Documents",
    "page": "documents:Documents",
    "json": "documents:Documents",
    "file": "documents:Documents",
    "mailbox": "mailbox:Mailbox",
    "search": "search:Searches",
}


class Kinds:
    """Loads each kind when a source first needs it, so that a poll of feeds starts without the others' libraries."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loaded: dict[str, Kind] = {}

    def of(self, source: Source) -> Kind:
        name = KINDS[source.settings.kind]
        if name not in self._loaded:
            self._loaded.setdefault(name, resolve_name(f"{__name__}.{name}")(self._workspace))
        return self._loaded[name]


def source_warnings(workspace: Workspace, sources: Sequence[Source]) -> dict[int, list[str]]:
    """Says, by source id, what is amiss with sources whose polls succeed."""
    kinds, polled = Kinds(workspace), [source for source in sources if source.settings.kind in KINDS]
    states = poll_states(workspace, polled)
    return {one.id: list(kinds.of(one).warnings(one, states[one.id].position)) for one in polled}
