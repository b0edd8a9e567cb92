"""Casts the votes that pages and links bring."""

from typing import Any, NamedTuple

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue

from alertd.app import vote
from alertd.domain.item import StoredItem
from alertd.web.context import app, here, item_for, learn_soon, number, wants_fragment
from alertd.workspace.roster import Subscription

ANSWERS = {"yes": True, "no": False, "clear": None}
ANSWER_NAMES = {relevant: name for name, relevant in ANSWERS.items()}


class Ballot(NamedTuple):
    """What a vote button sends, as "ITEM:yes"."""

    item_id: int
    relevant: bool | None

    def __str__(self) -> str:
        return f"{self.item_id}:{ANSWER_NAMES[self.relevant]}"


def read_ballot(text: str) -> Ballot:
    item, _, answer = text.partition(":")
    if (item_id := number(item)) is None or answer not in ANSWERS:
        abort(400)
    return Ballot(item_id, ANSWERS[answer])


def cast(subscription: Subscription, stored: StoredItem, relevant: bool | None) -> None:
    vote.cast(app(), subscription, stored.id, relevant)
    learn_soon(subscription.topic)


def vote_in_place(subscription: Subscription, ballot: Ballot, /, **arguments: Any) -> ResponseReturnValue:
    """Cast the vote, and lead back to its item on the same page, unless the script has kept the reader there."""
    cast(subscription, item_for(subscription.user, ballot.item_id), ballot.relevant)
    if wants_fragment():
        return "", 204
    return redirect(f"{here(**arguments)}#item-{subscription.id}-{ballot.item_id}", 303)


def posted_ballot() -> Ballot:
    return read_ballot(request.form.get("vote", ""))
