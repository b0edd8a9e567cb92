"""Serves the owner's page for sharing a topic, and a follower's page for how it reaches them."""

from typing import Any

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_config, sharing
from alertd.base.errors import UsageError
from alertd.config.values import EVERYONE, Audience
from alertd.web.context import app, me, my_subscription, number, page
from alertd.web.schedules import ScheduleFields
from alertd.web.shown import posted_shown
from alertd.web.wording import explained
from alertd.workspace.roster import Subscription

routes = Blueprint("sharing", __name__)


@routes.post("/follow")
def follow() -> ResponseReturnValue:
    subscription = sharing.follow(app(), me(), number(request.form.get("topic")) or 0)
    return redirect(url_for("topics.show", topic_id=subscription.id, done="following"), 303)


@routes.route("/topics/<id:topic_id>/sharing", methods=["GET", "POST"])
def edit(topic_id: int) -> ResponseReturnValue:
    subscription = my_subscription(topic_id)
    return _share(subscription) if subscription.is_owner else _set_following(subscription)


def _share(subscription: Subscription) -> ResponseReturnValue:
    topic, form = subscription.topic, request.form
    current = sharing.audience(app().roster, topic)
    if request.method != "POST":
        who = EVERYONE if current == EVERYONE else "some" if current else "nobody"
        return _sharing_page(subscription, who, ", ".join(current) if who == "some" else "", current)
    who, typed = form.get("who", ""), form.get("names", "")
    posted = posted_shown().get("shared_with")
    shown: Audience | None = EVERYONE if posted == EVERYONE else tuple(posted) if isinstance(posted, list) else None
    try:
        wanted: Audience = EVERYONE if who == EVERYONE else ()
        if who not in (EVERYONE, "nobody"):
            wanted = sharing.colleagues_named(app().roster, me(), typed)
        sharing.share(app(), topic, wanted, shown)
    except own_config.EditConflict as conflict:
        return _sharing_page(subscription, who, typed, current, explained(conflict)), 409
    except UsageError as error:
        return _sharing_page(subscription, who, typed, shown, explained(error)), 400
    return redirect(url_for(".edit", topic_id=topic.id, done="saved"), 303)


def _sharing_page(
    subscription: Subscription, who: str, names: str, shown: Audience | None, problem: str | None = None
) -> str:
    roster, topic = app().roster, subscription.topic
    return _page(
        "sharing",
        subscription,
        who=who,
        names=names,
        shown={"shared_with": shown},
        followers=roster.readers_of(topic)[1:],
        closed_lists=sharing.closed_lists(roster, topic),
        problem=problem,
    )


def _set_following(subscription: Subscription) -> ResponseReturnValue:
    if request.method != "POST":
        shown = own_config.topic_values(app(), subscription)
        schedule = ScheduleFields.showing(shown["digest"])
        return _page("following", subscription, name=subscription.name, schedule=schedule, shown=shown)
    name, shown = request.form.get("name", subscription.name).strip(), dict(posted_shown())
    values = {"name": name, "schedule": (schedule := ScheduleFields.posted(request.form))}
    try:
        own_config.change_topic(app(), subscription, {"digest": schedule.text()}, name, shown)
    except own_config.EditConflict as conflict:
        shown |= conflict.current
        return _page("following", subscription, shown=shown, problem=explained(conflict), **values), 409
    except (UsageError, ValueError) as error:
        return _page("following", subscription, shown=shown, problem=explained(error), **values), 400
    return redirect(url_for("topics.show", topic_id=subscription.id, done="saved"), 303)


def _page(template: str, subscription: Subscription, /, **values: Any) -> str:
    editable, left_out = own_config.is_editable(app(), me(), subscription), sharing.left_out(app().roster, subscription)
    return page(template, subscription=subscription, editable=editable, left_out=left_out, **values)
