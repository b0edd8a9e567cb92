"""Serves a private Atom feed of each topic's alerts."""

import re
from datetime import UTC, datetime
from hashlib import sha256
from uuid import UUID

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from alertd.app import private_feed
from alertd.delivery.links import Links
from alertd.store import listings, models, stamps
from alertd.web.access import public, signature
from alertd.web.cards import Card, listed_card
from alertd.web.context import app, my_subscription
from alertd.workspace.history import TopicHistory

_STAMPED: tuple[stamps.Table, ...] = ("topics", "items")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

routes = Blueprint("atom", __name__)


@routes.post("/topics/<id:topic_id>/feed")
def change(topic_id: int) -> ResponseReturnValue:
    revoking = "revoke" in request.form
    private_feed.set_feed(app(), my_subscription(topic_id), on=not revoking)
    done = "revoked" if revoking else "feed" if "renew" in request.form else None
    return redirect(url_for("topics.show", topic_id=topic_id, done=done, _anchor="feed"), 303)


@routes.get("/feeds/<token>.atom")
@public
def feed(token: str) -> Response:
    subscription = private_feed.subscription_with_feed(app(), token) or abort(404)
    latest, links = private_feed.latest_alerts(app(), subscription), Links.of(app())
    response = Response(mimetype="application/atom+xml", headers={"Cache-Control": "private, no-cache"})
    # The tag comes from what the feed is made of, so that a reader's polling costs no rendering.
    made_of = models.revision(app().db, subscription.topic.id), [(one.stored, one.same_as) for one in latest]
    response.set_etag(sha256(repr((subscription.name, links.base_url, made_of)).encode()).hexdigest())
    if response.make_conditional(request).status_code == 200:
        entries, history = private_feed.entries(app(), subscription, latest), TopicHistory(app().db, subscription)
        times = [one.stored.seen_at for one in entries]
        xml = render_template(
            "web/feed.xml",
            subscription=subscription,
            address=private_feed.feed_address(app(), subscription),
            links=links,
            urn=_urn,
            updated=_time(max(times, default=listings.listed_at(app().db, subscription.id))),
            entries=[(_card(history, one), _time(one.stored.seen_at)) for one in entries],
        )
        response.set_data(_NOT_IN_XML.sub("", xml))
    return response


def _card(history: TopicHistory, listed: listings.ListedItem) -> Card:
    """Give a reason only where no mark does, since naming a hit's terms would mean reading a hundred whole texts."""
    unmarked = listed.assessment and not listed.assessment.rule_hit
    return listed_card(history, listed if unmarked else listed._replace(assessment=None))


def _urn(*ids: int) -> str:
    """Makes an id that outlasts a new name or address, but differs where a restore has given these ids out again."""
    if stamp := sum(stamps.get(app().db, table, id) or 0 for table, id in zip(_STAMPED, ids, strict=False)):
        ids = (*ids, stamp)
    return UUID(signature("atom", repr(ids)), version=4).urn


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
