"""The vote and unsubscribe links in mail. GET only shows a form, since mail scanners open every link."""

import time

from flask import Blueprint, abort, make_response, request
from flask.typing import ResponseReturnValue

from alertd.delivery.links import Links
from alertd.store import subscriptions, votes
from alertd.web.access import is_cross_site, is_same, public, set_cookie, signature
from alertd.web.cards import plain_card
from alertd.web.context import app, item_for, page
from alertd.web.voting import cast
from alertd.workspace.roster import User

VOTER_SECONDS = 365 * 86400
BAD_LINK = "This link is incomplete, or was not made by this server. If it spans lines in your mail, copy all of it."

routes = Blueprint("feedback", __name__)


@routes.route("/v/<token>", methods=["GET", "POST"])
@public
def vote(token: str) -> ResponseReturnValue:
    linked = Links.of(app()).read_vote(token) or abort(404, BAD_LINK)
    topic = app().roster.topics.get(linked.topic_id) or abort(404, "This topic has been removed.")
    stored = item_for(topic.user, linked.item_id)
    values = {"topic": topic, "card": plain_card(stored), "relevant": linked.relevant}
    cookie, proof = _voter_cookie(topic.user)
    if request.method != "POST":
        return page("vote", state="asking", at_once=is_same(request.cookies.get(cookie, ""), proof), **values)
    if "undo" in request.form:
        # A link takes back its own vote, and no other.
        if votes.get(app().db, topic.id, stored.id) == (not linked.relevant):
            abort(409, "The vote on this item has been changed since, and stays as it is.")
        cast(topic, stored, None)
        return page("vote", state="undone", **values)
    cast(topic, stored, linked.relevant)
    response = make_response(page("vote", state="recorded", **values))
    set_cookie(response, cookie, proof, VOTER_SECONDS, "/v/")
    return response


@routes.route("/u/<token>", methods=["GET", "POST"])
@public
def unsubscribe(token: str) -> ResponseReturnValue:
    user_id = Links.of(app()).read_unsubscribe(token) or abort(404, BAD_LINK)
    if request.method == "POST":
        # RFC 8058's request may come from a webmail's own page; its token is all that it has or needs.
        if is_cross_site() and request.form.get("List-Unsubscribe") != "One-Click":
            abort(403)
        subscriptions.unsubscribe(app().db, user_id, time.time())
        return page("unsubscribe", subscribed=False)
    return page("unsubscribe", subscribed=subscriptions.is_subscribed(app().db, user_id))


def _voter_cookie(user: User) -> tuple[str, str]:
    """It says that a person in this browser has confirmed one of this user's links, and grants nothing."""
    return f"alertd_voter_{user.id}", signature("voter", str(user.id))
