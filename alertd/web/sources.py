"""How the reader's sources are doing."""

from flask import Blueprint, request

from alertd.polling.mail_health import mailbox_warnings
from alertd.web.context import app, me, number, page
from alertd.workspace.source_health import State, source_health

WORST_FIRST: tuple[State, ...] = ("gone", "failing", "quiet", "waiting", "ok", "pushed")
PAGE_SIZE = 200

routes = Blueprint("sources", __name__)


@routes.get("/sources")
def health() -> str:
    found = source_health(app(), app().roster.sources_of(me()))
    found.sort(key=lambda one: (WORST_FIRST.index(one.state), one.source.name.casefold()))
    start = number(request.args.get("start")) or 0
    end = start + PAGE_SIZE
    return page(
        "sources",
        sources=found[start:end],
        warnings=mailbox_warnings(app(), [one.source for one in found[start:end]]),
        total=len(found),
        next_start=end if end < len(found) else None,
    )
