"""Serves the list of past digests, and the page of one digest, which its mail links to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Self

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from alertd.delivery import fates
from alertd.delivery.links import Links
from alertd.store import deliveries, digests, listings
from alertd.store.digests import Digest, Shown
from alertd.web.access import public, recognise
from alertd.web.cards import Card, listed_card, with_abstract
from alertd.web.context import app, me, number, page
from alertd.web.feedback import read_link
from alertd.web.voting import posted_ballot, vote_in_place
from alertd.workspace.history import TopicHistory
from alertd.workspace.roster import Subscription, User

LIST_SIZE = 14
PAGE_SIZE = 200
GONE = "This digest is no longer stored."
PARTS = {
    Shown.ENTRY: "Alerts",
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


@dataclass(frozen=True, slots=True)
class Summary:
    digest: Digest
    counts: Counter[tuple[int, Shown]]
    deliveries: list[deliveries.Delivery]
    topics: dict[int, Subscription]

    @classmethod
    def of(cls, digest: Digest, user: User) -> Self:
        db, own = app().db, app().roster.subscriptions_of(user)
        return cls(
            digest, listings.digest_counts(db, digest), deliveries.of_digest(db, digest.id), {s.id: s for s in own}
        )

    def size(self, parts: Iterable[Shown], ids: Iterable[int] | None = None) -> int:
        return sum(self.counts[key] for key in product(self.topics if ids is None else ids, parts))

    @property
    def alerts(self) -> list[tuple[Subscription, int]]:
        """List the topics that have anything on the digest's page, each with its number of alerts."""
        present = [id for id in self.topics if self.size(PARTS, [id])]
        return [(self.topics[id], self.size((Shown.ENTRY, Shown.MORE), [id])) for id in present]

    @property
    def has_former_topics(self) -> bool:
        return any(id not in self.topics and part in PARTS for id, part in self.counts)

    @property
    def questions(self) -> int:
        return self.size([Shown.ASKED])

    @property
    def held(self) -> int:
        return self.size([Shown.HELD])

    @property
    def fate(self) -> str:
        return fates.describe(self.deliveries)

    def heading(self, part: Shown, subscription_id: int) -> str:
        mailed = any(
            one.is_mail and one.state == "delivered" and one.covers(subscription_id) for one in self.deliveries
        )
        return "In the mail" if part == Shown.ENTRY and mailed else PARTS[part]


@routes.get("/digests")
def listing() -> str:
    found = listings.digests_of(app().db, me().id, number(request.args.get("before")), LIST_SIZE + 1)
    return page(
        "digests",
        summaries=[Summary.of(digest, me()) for digest in found[:LIST_SIZE]],
        older=found[LIST_SIZE - 1].id if len(found) > LIST_SIZE else None,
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
    user = app().roster.users.get(digest.user_id) or abort(404, GONE)
    recognise(only=user)
    return _answer(digest, user, UNSEEN_FIRST)


def _answer(digest: Digest, user: User, parts: Sequence[Shown]) -> ResponseReturnValue:
    db, start, only = app().db, number(request.args.get("start")), number(request.args.get("topic"))
    summary = Summary.of(digest, user)
    if request.method == "POST":
        subscription = summary.topics.get(number(request.form.get("topic")) or 0) or abort(404)
        ballot = posted_ballot()
        delivery = listings.delivery(db, subscription.id, ballot.item_id)
        if delivery is None or delivery.digest_id != digest.id:
            abort(404)
        return vote_in_place(subscription, ballot, topic=only, start=start)
    only = only if only in summary.topics else None
    ids, end = [only] if only else list(summary.topics), (start or 0) + PAGE_SIZE
    return page(
        "digest",
        summary=summary,
        timezone=user.timezone,
        groups=list(_groups(summary, listings.of_digest(db, digest, ids, parts, start or 0, PAGE_SIZE))),
        only=only,
        start=start,
        next_start=end if end < summary.size(parts, ids) else None,
    )


def _groups(summary: Summary, listed: list[listings.ListedItem]) -> Iterator[Group]:
    for (part, subscription_id), group in groupby(listed, lambda one: (one.shown, one.subscription_id)):
        subscription = summary.topics[subscription_id]
        history = TopicHistory(app().db, subscription)
        cards = [with_abstract(listed_card(history, one), one.stored) for one in group]
        yield Group(subscription, part, summary.heading(part, subscription_id), cards)
