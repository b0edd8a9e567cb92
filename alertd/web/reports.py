"""Serves a topic's alerts as a spreadsheet and as a printable page."""

from urllib.parse import quote

from flask import Blueprint, abort, request
from werkzeug import Response

from alertd.app import reports
from alertd.app.coverage import PAGE_SIZE, coverage
from alertd.base.errors import UsageError
from alertd.store.list_filter import ListFilter
from alertd.web.cards import marked_card, plain_card
from alertd.web.context import app, me, my_subscription, number, page
from alertd.web.wording import explained
from alertd.workspace.history import TopicHistory

routes = Blueprint("reports", __name__)


def typed_filters() -> dict[str, str]:
    """Return the filters in the address, so that links can pass them on."""
    return {name: value for name in ("since", "until", "voted") if (value := request.args.get(name, "").strip())}


def asked_alerts() -> ListFilter:
    typed = typed_filters()
    return reports.read_filter(me().timezone, "alerts", typed.get("since"), typed.get("until"), typed.get("voted"))


@routes.get("/topics/<id:topic_id>/alerts.csv")
def spreadsheet(topic_id: int) -> Response:
    subscription, chosen = my_subscription(topic_id), _alerts()
    chunks = reports.as_csv(app(), [(subscription, chosen)], ";" if "semicolons" in request.args else ",")
    name = quote(" ".join([subscription.name, *typed_filters().values()]), safe="")
    disposition = f"attachment; filename=alerts.csv; filename*=UTF-8''{name}.csv"
    return Response(chunks, mimetype="text/csv", headers={"Content-Disposition": disposition})


@routes.get("/topics/<id:topic_id>/report")
def printable(topic_id: int) -> str:
    subscription, chosen, start = my_subscription(topic_id), _alerts(), number(request.args.get("start")) or 0
    found, history = coverage(app(), subscription, chosen, start), TopicHistory(app().db, subscription)
    if start and not found.stories:
        abort(404)
    return page(
        "report",
        subscription=subscription,
        coverage=found,
        stories=[
            (marked_card(first, history.topic_at(first).rule), [*map(plain_card, copies)])
            for first, *copies in found.stories
        ],
        filters=typed_filters(),
        notice=reports.retention_notice(app(), subscription, chosen),
        start=start,
        end=min(start + PAGE_SIZE, found.alerts),
    )


def _alerts() -> ListFilter:
    try:
        return asked_alerts()
    except UsageError as error:
        abort(400, explained(error))
