"""Serves the page for a reader's schedule, time zone, language and mail."""

from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_config
from alertd.app.mailing import is_mailed, set_mailed
from alertd.base.errors import UsageError
from alertd.web.context import app, me, page
from alertd.web.schedules import ScheduleFields
from alertd.web.shown import posted_shown
from alertd.web.wording import explained

routes = Blueprint("settings", __name__)


@routes.route("/settings", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    user = me()
    if request.method != "POST":
        return _page(ScheduleFields.showing(user.digest), user.timezone, user.language, own_config.user_values(user))
    schedule, shown = ScheduleFields.posted(request.form), posted_shown()
    timezone, language = request.form.get("timezone", user.timezone), request.form.get("language", user.language)
    try:
        changes = {"digest": schedule.text() or user.digest, "timezone": timezone, "language": language}
        own_config.change_user(app(), user, changes, shown)
    except own_config.EditConflict as conflict:
        # The reader has now been shown the newer values, so saving again replaces them.
        return _page(schedule, timezone, language, {**shown, **conflict.current}, explained(conflict)), 409
    except (UsageError, ValueError) as error:
        return _page(schedule, timezone, language, shown, explained(error)), 400
    return redirect(url_for(".edit", done="saved"), 303)


@routes.post("/settings/subscription")
def subscription() -> ResponseReturnValue:
    stopping = "stop" in request.form
    set_mailed(app(), me().id, on=not stopping)
    return redirect(url_for(".edit", done="unsubscribed" if stopping else "subscribed"), 303)


def _page(
    schedule: ScheduleFields, timezone: str, language: str, shown: own_config.Changes, problem: str | None = None
) -> str:
    return page(
        "settings",
        schedule=schedule,
        timezone=timezone,
        timezones=sorted(_timezones() | {me().timezone, timezone}),
        language=language,
        shown=shown,
        problem=problem,
        editable=own_config.is_user_editable(app(), me()),
        subscribed=is_mailed(app(), me().id),
    )


@cache
def _timezones() -> set[str]:
    """List the zones of places, without the old aliases and offsets that would double the list."""
    regions = ("Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
    return {name for name in available_timezones() if name.partition("/")[0] in regions} | {"UTC"}
