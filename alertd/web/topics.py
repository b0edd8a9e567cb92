"""The home page, and each topic's own."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from alertd.app import own_config
from alertd.app.followed_sources import followed_sources
from alertd.deciding.report_card import report_card
from alertd.delivery import overview
from alertd.store import listings, subscriptions
from alertd.web.atom import feed_address
from alertd.web.cards import topic_card
from alertd.web.context import app, me, my_topic, number, page
from alertd.web.learned import learn_soon, learned_words
from alertd.web.voting import posted_ballot, vote_in_place
from alertd.workspace.roster import Topic
from alertd.workspace.source_health import source_health

PAGE_SIZE = 25
CHART_DAYS = 14
TOPICS_PREPARED = 50

routes = Blueprint("topics", __name__)


@dataclass(frozen=True, slots=True)
class Activity:
    topic: Topic
    by_day: list[int]
    next_digest: datetime | None
    waiting: int

    @property
    def is_due(self) -> bool:
        return self.next_digest is not None and self.next_digest <= datetime.now(self.next_digest.tzinfo)


@routes.get("/")
def home() -> str:
    alertd, user = app(), me()
    for topic in alertd.roster.topics_of(user)[:TOPICS_PREPARED]:
        learn_soon(topic)  # the reader is about to open one
    waiting = overview.waiting_alerts(alertd, user)
    health = source_health(alertd, followed_sources(alertd, user))
    return page(
        "home",
        activities=[_activity(topic, waiting) for topic in alertd.roster.topics_of(user)],
        failing=sum(one.state in ("failing", "gone") for one in health),
        subscribed=subscriptions.is_subscribed(alertd.db, user.id),
        editable=own_config.is_editable(alertd, user),
    )


@routes.route("/topics/<id:topic_id>", methods=["GET", "POST"])
def show(topic_id: int) -> ResponseReturnValue:
    topic, name, before = my_topic(topic_id), request.args.get("list", "alerts"), number(request.args.get("before"))
    if name not in listings.LISTS:
        abort(404)
    if request.method == "POST":
        return vote_in_place(topic, posted_ballot(), list=name, before=before)
    listed = listings.of_topic(app().db, topic.id, me().id, name, before, PAGE_SIZE + 1)
    return page(
        "topic",
        list=name,
        before=before,
        sizes=listings.sizes(app().db, topic.id),
        cards=[topic_card(topic, one.stored, one.assessment, one.vote) for one in listed[:PAGE_SIZE]],
        older=listed[PAGE_SIZE - 1].position if len(listed) > PAGE_SIZE else None,
        activity=_activity(topic, overview.waiting_alerts(app(), me())),
        feed=feed_address(topic),
        editable=own_config.is_editable(app(), me(), topic),
        **_learning(topic),
    )


@routes.get("/topics/<id:topic_id>/learned")
def learned(topic_id: int) -> str:
    """The panel that the page's script loads again after a vote."""
    return page("learned", **_learning(my_topic(topic_id)))


def _learning(topic: Topic) -> dict[str, Any]:
    liked, disliked = learned_words(app(), topic)
    return {"topic": topic, "report": report_card(app().db, topic), "liked": liked, "disliked": disliked}


def _activity(topic: Topic, waiting: dict[int, int]) -> Activity:
    midnight = datetime.now(ZoneInfo(topic.user.timezone)).replace(hour=0, minute=0, second=0, microsecond=0)
    start = (midnight - timedelta(days=CHART_DAYS - 1)).timestamp()
    by_day = listings.alerts_by_day(app().db, topic.id, start, CHART_DAYS)
    return Activity(topic, by_day, overview.next_digest(app(), topic), waiting.get(topic.id, 0))
