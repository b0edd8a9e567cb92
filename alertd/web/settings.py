"""A reader's schedule, time zone, language and subscription."""

import time
from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_config
from alertd.base.errors import UsageError
from alertd.store import unsubscribed
from alertd.web.context import app, me, page
from alertd.web.schedules import ScheduleFields
from alertd.web.wording import explained

routes = Blueprint("settings", __name__)


@routes.route("/settings", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    user = me()
    if request.method != "POST":
        return _page(ScheduleFields.showing(user.digest), user.timezone, user.language)
    schedule = ScheduleFields.posted(request.form)
    timezone, language = request.form.get("timezone", user.timezone), request.form.get("language", user.language)
    try:
        changes = {"digest": schedule.text() or user.digest, "timezone": timezone, "language": language}
        own_config.change_user(app(), user, changes)
    except (UsageError, ValueError) as error:
        return _page(schedule, timezone, language, explained(error)), 400
    return redirect(url_for(".edit", done="saved"), 303)


@routes.post("/settings/subscription")
def subscription() -> ResponseReturnValue:
    if "stop" in request.form:
        unsubscribed.add(app().db, me().id, time.time())
        return redirect(url_for(".edit", done="unsubscribed"), 303)
    unsubscribed.remove(app().db, me().id)
    return redirect(url_for(".edit", done="subscribed"), 303)


def _page(schedule: ScheduleFields, timezone: str, language: str, problem: str | None = None) -> str:
    return page(
        "settings",
        schedule=schedule,
        timezone=timezone,
        timezones=sorted(_timezones() | {me().timezone}),
        language=language,
        problem=problem,
        editable=own_config.is_user_editable(app(), me()),
        subscribed=not unsubscribed.has(app().db, me().id),
    )


@cache
def _timezones() -> set[str]:
    """Places, without the old aliases and offsets that would double the list."""
    regions = ("Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
    return {name for name in available_timezones() if name.partition("/")[0] in regions} | {"UTC"}
