"""Past digests, and the page of one digest, which its mail links to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from alertd.delivery import overview
from alertd.delivery.links import Links
from alertd.store import digests, listings
from alertd.store.digests import Digest, Shown
from alertd.web.access import public
from alertd.web.cards import Card, plain_card, topic_card
from alertd.web.context import app, me, number, page
from alertd.web.feedback import read_link
from alertd.web.voting import posted_ballot, vote_in_place
from alertd.workspace.roster import Subscription, User

LIST_SIZE = 14
PAGE_SIZE = 300
WITH_SNIPPETS = 15  # the rest of a long page is titles, to skim
GONE = "This digest is no longer stored."
PARTS = {
    Shown.ENTRY: "In the mail",
    Shown.ASKED: "Is this relevant?",
    Shown.MORE: "More alerts",
    Shown.HELD: "Held back",
    Shown.MERGED: "Other reports of the same stories",
    Shown.REPEAT: "Stories that you had already",
}
# A reader who comes from the mail wants what it left out.
UNSEEN_FIRST = sorted(PARTS, key=lambda part: part not in (Shown.MORE, Shown.HELD))

routes = Blueprint("digests", __name__)


@dataclass(frozen=True, slots=True)
class Group:
    subscription: Subscription
    part: Shown
    heading: str
    cards: list[Card]


@routes.get("/digests")
def listing() -> str:
    found = listings.digests_of(app().db, me().id, number(request.args.get("before")), LIST_SIZE + 1)
    return page(
        "digests",
        digests=found[:LIST_SIZE],
        older=found[LIST_SIZE - 1].id if len(found) > LIST_SIZE else None,
        names={one.id: one.name for one in app().roster.subscriptions_of(me())},
        stuck={one.digest_id: one for one in overview.outbox_state(app(), me()).errors},
    )


@routes.route("/digests/<id:digest_id>", methods=["GET", "POST"])
def show(digest_id: int) -> ResponseReturnValue:
    digest = digests.get(app().db, digest_id)
    if digest is None or digest.user_id != me().id:
        abort(404, GONE)
    return _answer(digest, me(), list(PARTS))


@routes.route("/d/<token>", methods=["GET", "POST"])
@public
def linked(token: str) -> ResponseReturnValue:
    digest_id = read_link(Links.read_digest, token)
    digest = digests.get(app().db, digest_id) or abort(404, GONE)
    return _answer(digest, app().roster.users.get(digest.user_id) or abort(404, GONE), UNSEEN_FIRST)


def _answer(digest: Digest, user: User, parts: Sequence[Shown]) -> ResponseReturnValue:
    db, start = app().db, number(request.args.get("start"))
    topics = {one.id: one for one in app().roster.subscriptions_of(user)}
    if request.method == "POST":
        subscription, ballot = topics.get(number(request.form.get("topic")) or 0) or abort(404), posted_ballot()
        delivery = listings.delivery(db, subscription.id, ballot.item_id)
        if delivery is None or delivery.digest_id != digest.id:
            abort(404)
        return vote_in_place(subscription, ballot, start=start)
    end = (start or 0) + PAGE_SIZE
    listed = listings.of_digest(db, digest.id, user.id, parts, start or 0, PAGE_SIZE)
    return page(
        "digest",
        digest=digest,
        timezone=user.timezone,
        sections=list(_sections([one for one in listed if one.subscription_id in topics], topics)),
        start=start,
        next_start=end if end < listings.digest_size(db, digest.id, parts) else None,
    )


def _sections(listed: list[listings.Listed], topics: dict[int, Subscription]) -> Iterator[Group]:
    for (part, subscription_id), group in groupby(
        enumerate(listed), lambda pair: (pair[1].shown, pair[1].subscription_id)
    ):
        subscription = topics[subscription_id]
        cards = [
            topic_card(subscription.topic, one.stored, one.assessment, one.vote)
            if place < WITH_SNIPPETS
            else plain_card(one.stored, one.vote)
            for place, one in group
        ]
        yield Group(subscription, part, PARTS[part], cards)
