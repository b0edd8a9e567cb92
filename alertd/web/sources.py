"""Shows how the reader's sources are doing."""

from flask import Blueprint, request

from alertd.app import own_sources
from alertd.app.followed_sources import followed_sources
from alertd.polling.kinds import source_warnings
from alertd.web.context import app, me, number, page
from alertd.workspace.source_health import State, source_health

WORST_FIRST: tuple[State, ...] = ("gone", "failing", "quiet", "waiting", "ok", "pushed")
PAGE_SIZE = 200

routes = Blueprint("sources", __name__)


@routes.get("/sources")
def health() -> str:
    followed = followed_sources(app(), me())
    found, ids = source_health(app(), followed), {source.id for source in followed}
    found.sort(key=lambda one: (WORST_FIRST.index(one.state), one.source.name.casefold()))
    start = number(request.args.get("start")) or 0
    end = start + PAGE_SIZE
    return page(
        "sources",
        sources=found[start:end],
        warnings=source_warnings(app(), [one.source for one in found[start:end]]),
        others=sorted((one.name for one in app().roster.sources_of(me()) if one.id not in ids), key=str.casefold),
        total=len(found),
        has_own=bool(own_sources.own_sources(app(), me())),
        may_add=own_sources.may_write_sources(app(), me()) and own_sources.room_for_sources(app(), me()),
        next_start=end if end < len(found) else None,
    )
