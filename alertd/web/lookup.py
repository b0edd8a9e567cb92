"""Serves the pages Search and Why?."""

from dataclasses import dataclass

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from alertd.app.explain import NEVER_FETCHED, Explanation, explain
from alertd.app.find_items import find_items
from alertd.app.own_config import is_editable
from alertd.base.errors import QueryError
from alertd.domain.item import StoredItem
from alertd.web.cards import Card, marked_card, plain_card
from alertd.web.context import app, me, my_subscription, number, page
from alertd.web.voting import posted_ballot, vote_in_place
from alertd.workspace import search as index
from alertd.workspace.roster import Subscription

PAGE_SIZE = 25
COPIES_EXPLAINED = 3  # of one address
TEXT_SHOWN = 50_000

routes = Blueprint("lookup", __name__)


@dataclass(frozen=True, slots=True)
class Explained:
    card: Card
    seen_at: float
    text: str
    topics: list[tuple[Subscription, Explanation, Card]]


@routes.get("/search")
def search() -> ResponseReturnValue:
    user, query = me(), request.args.get("q", "").strip()
    if not query:
        return page("search", query="")
    try:
        rule = user.rule(query, user.language)
    except QueryError as error:
        return page("search", query=query, error=error), 400
    before = number(request.args.get("before"))
    found = index.search(app().db, user, query, user.language, before_id=before, limit=PAGE_SIZE)
    cards = [marked_card(one, rule) for one in found.items]
    return page("search", query=query, rule=rule, found=found, cards=cards, editable=is_editable(app(), user))


@routes.route("/why", methods=["GET", "POST"])
def why() -> ResponseReturnValue:
    wanted, only = request.args.get("q", "").strip(), number(request.args.get("topic"))
    if request.method == "POST":
        return vote_in_place(
            my_subscription(number(request.form.get("for")) or 0), posted_ballot(), q=wanted, topic=only
        )
    topics = [my_subscription(only)] if only else app().roster.subscriptions_of(me())
    stored = find_items(app(), me(), wanted)[:COPIES_EXPLAINED] if wanted else []
    found = [_explained(one, topics) for one in stored]
    return page("why", wanted=wanted, only=only, found=found, never_fetched=NEVER_FETCHED)


def _explained(stored: StoredItem, topics: list[Subscription]) -> Explained:
    """Explains an item for each topic. Topics that the item merely fails to match come last."""
    explanations = [(one, explain(app(), one, stored)) for one in topics]
    explanations.sort(key=lambda pair: pair[1].outcome in ("failed_clause", "other_source"))
    rows = [(one, why, plain_card(stored, why.vote)) for one, why in explanations]
    return Explained(plain_card(stored), stored.seen_at, stored.item.text[:TEXT_SHOWN], rows)
