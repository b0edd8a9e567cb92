"""Serves the home page, and each topic's own."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from alertd.app import own_config, sharing
from alertd.app.followed_sources import followed_sources
from alertd.app.mailing import is_mailed
from alertd.app.private_feed import feed_address
from alertd.app.reports import retention_notice
from alertd.base.errors import UsageError
from alertd.deciding.health import fit_problems, sentence_model_problem
from alertd.deciding.report_card import report_card
from alertd.delivery import overview
from alertd.store import examples, listings, tallies
from alertd.store.list_filter import ListFilter
from alertd.web.cards import listed_card
from alertd.web.context import app, learn_soon, me, my_subscription, number, page, site_state
from alertd.web.reports import asked_alerts, typed_filters
from alertd.web.voting import posted_ballot, vote_in_place
from alertd.web.wording import explained
from alertd.workspace.history import TopicHistory
from alertd.workspace.roster import Subscription
from alertd.workspace.source_health import source_health

PAGE_SIZE = 25
CHART_DAYS = 14
TOPICS_PREPARED = 50

routes = Blueprint("topics", __name__)


@dataclass(frozen=True, slots=True)
class Activity:
    subscription: Subscription
    by_day: list[int]
    next_digest: datetime | None
    waiting: int

    @property
    def is_due(self) -> bool:
        return self.next_digest is not None and self.next_digest <= datetime.now(self.next_digest.tzinfo)


@routes.get("/")
def home() -> str:
    alertd, user = app(), me()
    for subscription in alertd.roster.subscriptions_of(user)[:TOPICS_PREPARED]:
        learn_soon(subscription.topic)  # The reader is about to open one.
    waiting = overview.waiting_alerts(alertd, user)
    health = source_health(alertd, followed_sources(alertd, user))
    return page(
        "home",
        activities=[_activity(one, waiting) for one in alertd.roster.subscriptions_of(user)],
        failing=sum(one.state in ("failing", "gone") for one in health),
        subscribed=is_mailed(alertd, user.id),
        editable=own_config.is_editable(alertd, user),
        offered=sharing.offered(alertd.roster, user),
        refused=[one for one in alertd.roster.refused_follows.values() if one.user.id == user.id],
    )


@routes.route("/topics/<id:topic_id>", methods=["GET", "POST"])
def show(topic_id: int) -> ResponseReturnValue:
    subscription, name = my_subscription(topic_id), request.args.get("list", "alerts")
    before, filters = number(request.args.get("before")), typed_filters() if name == "alerts" else {}
    if name not in listings.LISTS:
        abort(404)
    if request.method == "POST":
        return vote_in_place(subscription, posted_ballot(), list=name, before=before, **filters)
    try:
        listed, problem = _list(subscription, asked_alerts() if filters else ListFilter(name), before), None
    except UsageError as error:
        listed, problem = {}, explained(error)
    return page(
        "topic",
        list=name,
        before=before,
        filters=filters,
        problem=problem,
        sizes=listings.sizes(app().db, subscription.id, me().id),
        activity=_activity(subscription, overview.waiting_alerts(app(), me())),
        feed=feed_address(app(), subscription),
        editable=own_config.is_editable(app(), me(), subscription),
        left_out=sharing.left_out(app().roster, subscription),
        closed_lists=sharing.closed_lists(app().roster, subscription.topic) if subscription.is_owner else {},
        **listed,
        **_learning(subscription),
    ), 400 if problem else 200


def _list(subscription: Subscription, chosen: ListFilter, before: int | None) -> dict[str, Any]:
    db, ids, history = app().db, (subscription.id, me().id), TopicHistory(app().db, subscription)
    if chosen.name == "votes":
        listed = listings.voted(db, *ids, before, PAGE_SIZE + 1)
    else:
        listed = listings.of_topic(db, *ids, chosen, before, PAGE_SIZE + 1)
    return {
        "cards": [listed_card(history, one) for one in listed[:PAGE_SIZE]],
        "older": listed[PAGE_SIZE - 1].position if len(listed) > PAGE_SIZE else None,
        "narrowed_to": chosen.narrows and listings.count(db, *ids, chosen),
        "notice": chosen.narrows and retention_notice(app(), subscription, chosen),
    }


@routes.get("/topics/<id:topic_id>/learned")
def learned(topic_id: int) -> str:
    """Show the panel that the page's script loads again after a vote."""
    return page("learned", **_learning(my_subscription(topic_id)))


def _learning(subscription: Subscription) -> dict[str, Any]:
    topic = subscription.topic
    liked, disliked = site_state().learned_words.of(topic)
    return {
        "subscription": subscription,
        "topic": topic,
        "report": report_card(app().db, topic, subscription.user),
        "is_taught_by_many": topic.is_shared or tallies.has_followers_votes(app().db, topic.id),
        "examples": examples.count(app().db, topic.id),
        "fit_problem": fit_problems(app(), [topic]).get(topic.id),
        "words_alone": sentence_model_problem(app(), [topic]),
        "liked": liked,
        "disliked": disliked,
    }


def _activity(subscription: Subscription, waiting: dict[int, int]) -> Activity:
    midnight = datetime.now(ZoneInfo(subscription.user.timezone)).replace(hour=0, minute=0, second=0, microsecond=0)
    start = (midnight - timedelta(days=CHART_DAYS - 1)).timestamp()
    by_day = listings.alerts_by_day(app().db, subscription.id, subscription.user.id, start, CHART_DAYS)
    return Activity(subscription, by_day, overview.next_digest(app(), subscription), waiting.get(subscription.id, 0))
