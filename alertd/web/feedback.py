"""Serves the vote and unsubscribe links in mail. GET only shows a form, since mail scanners open every link."""

from collections.abc import Callable
from typing import TypeVar

from flask import Blueprint, abort, make_response, redirect, request
from flask.typing import ResponseReturnValue

from alertd.app.mailing import is_mailed, set_mailed
from alertd.app.vote import undo
from alertd.delivery.links import Links, OutdatedLink
from alertd.store import votes
from alertd.web.access import is_cross_site, is_same, public, set_cookie, signature
from alertd.web.cards import plain_card
from alertd.web.context import app, here, item_for, page
from alertd.web.voting import cast
from alertd.workspace.roster import User

VOTER_SECONDS = 365 * 86400
BAD_LINK = "This link is incomplete, or was not made by this server. If it spans lines in your mail, copy all of it."

routes = Blueprint("feedback", __name__)
T = TypeVar("T")


def read_link(read: Callable[[Links, str], T | None], token: str) -> T:
    try:
        return read(Links.of(app()), token) or abort(404, BAD_LINK)
    except OutdatedLink as error:
        abort(404, str(error))


@routes.route("/v/<token>", methods=["GET", "POST"])
@public
def vote(token: str) -> ResponseReturnValue:
    linked = read_link(Links.read_vote, token)
    subscription = app().roster.subscriptions.get(linked.subscription_id) or abort(
        404, "This topic has been removed, or is no longer shared with you."
    )
    stored = item_for(subscription.user, linked.item_id)
    current, (cookie, proof) = votes.get(app().db, subscription.id, stored.id), _voter_cookie(subscription.user)
    # The vote that this link replaces comes back signed, so that Undo can restore that vote and cast no other.
    replaced = {_signed(token, answer): answer for answer in (None, not linked.relevant)}
    earlier = replaced.get(request.values.get("was", ""))
    if current != linked.relevant and "undo" not in request.form:
        earlier = current
    done = request.args.get("done")
    if request.method == "POST":
        done, current = ("undo", earlier) if "undo" in request.form else ("vote", linked.relevant)
        if done == "vote":
            cast(subscription, stored, current)
        elif not undo(app(), subscription, stored.id, linked.relevant, earlier):
            abort(409, "The vote on this item has been changed since, and stays as it is.")
    was = _signed(token, earlier)
    if request.method == "POST" and "was" in request.form:
        # The page's own form is answered with a page that Back and Reload can show again.
        response = redirect(here(done=done, was=was), 303)
    else:
        at_once = not done and current != linked.relevant and is_same(request.cookies.get(cookie, ""), proof)
        values = {"subscription": subscription, "topic": subscription.topic, "card": plain_card(stored)}
        answers = {"relevant": linked.relevant, "current": current, "earlier": earlier}
        response = make_response(page("vote", was=was, did=done, at_once=at_once, **values, **answers))
    if request.method == "POST":
        set_cookie(response, cookie, proof, VOTER_SECONDS, "/v/")
    return response


@routes.route("/u/<token>", methods=["GET", "POST"])
@public
def unsubscribe(token: str) -> ResponseReturnValue:
    user_id = read_link(Links.read_unsubscribe, token)
    if request.method == "POST":
        # RFC 8058's request may come from a webmail's own page; its token is all that it has or needs.
        if is_cross_site() and request.form.get("List-Unsubscribe") != "One-Click":
            abort(403)
        set_mailed(app(), user_id, on=False)
        return page("unsubscribe", subscribed=False)
    return page("unsubscribe", subscribed=is_mailed(app(), user_id))


def _signed(token: str, answer: bool | None) -> str:
    return signature("earlier vote", f"{token}:{answer}")


def _voter_cookie(user: User) -> tuple[str, str]:
    """Name the cookie which says that a person here has confirmed one of this user's links. It grants nothing."""
    return f"alertd_voter_{user.id}", signature("voter", str(user.id))
