"""A private Atom feed of each topic's alerts."""

import re
from datetime import UTC, datetime
from hashlib import sha256
from uuid import UUID

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from alertd.delivery.links import Links
from alertd.store import atom_feeds, listings, stamps
from alertd.store.digests import Shown
from alertd.web.access import public, signature
from alertd.web.cards import Card, topic_card
from alertd.web.context import app, my_subscription
from alertd.workspace.roster import Subscription, Topic

ENTRIES = 100
_STAMPED: tuple[stamps.Table, ...] = ("topics", "items")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

routes = Blueprint("atom", __name__)


def feed_address(subscription: Subscription) -> str | None:
    token = atom_feeds.token_of(app().db, subscription.id)
    return token and f"{app().roster.settings.server.base_url}/feeds/{token}.atom"


@routes.post("/topics/<id:topic_id>/feed")
def change(topic_id: int) -> ResponseReturnValue:
    revoking = "revoke" in request.form
    (atom_feeds.revoke if revoking else atom_feeds.renew)(app().db, my_subscription(topic_id).id)
    return redirect(url_for("topics.show", topic_id=topic_id, done="revoked" if revoking else "feed"), 303)


@routes.get("/feeds/<token>.atom")
@public
def feed(token: str) -> Response:
    subscription = app().roster.subscriptions.get(atom_feeds.topic_id_of(app().db, token) or 0) or abort(404)
    listed = listings.of_topic(app().db, subscription.id, subscription.user.id, "alerts", None, ENTRIES)
    listed = [one for one in listed if one.shown != Shown.REPEAT]
    links = Links.of(app())
    response = Response(mimetype="application/atom+xml", headers={"Cache-Control": "private, no-cache"})
    # From what the feed is made of, so that a reader's polling costs no rendering.
    response.set_etag(
        sha256(repr((subscription.name, links.base_url, [one.stored for one in listed])).encode()).hexdigest()
    )
    if response.make_conditional(request).status_code == 200:
        times = [one.stored.seen_at for one in listed]
        xml = render_template(
            "web/feed.xml",
            subscription=subscription,
            address=feed_address(subscription),
            links=links,
            urn=_urn,
            updated=_time(max(times, default=listings.listed_at(app().db, subscription.id))),
            entries=[(_card(subscription.topic, one), _time(one.stored.seen_at)) for one in listed],
        )
        response.set_data(_NOT_IN_XML.sub("", xml))
    return response


def _card(topic: Topic, listed: listings.Listed) -> Card:
    """A rule hit's marks speak for themselves, and naming its terms would mean reading a hundred whole texts."""
    unmarked = listed.assessment and not listed.assessment.rule_hit
    return topic_card(topic, listed.stored, listed.assessment if unmarked else None, None)


def _urn(*ids: int) -> str:
    """Makes an id that outlasts a new name or address, but differs where a restore has given these ids out again."""
    if stamp := sum(stamps.get(app().db, table, id) or 0 for table, id in zip(_STAMPED, ids, strict=False)):
        ids = (*ids, stamp)
    return UUID(signature("atom", repr(ids)), version=4).urn


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
