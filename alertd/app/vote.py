"""Writes a vote, whether it comes from a page, a link, a mail, a command or an import."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from alertd.domain.decision import Assessment
from alertd.store import decisions, vote_mails, votes
from alertd.workspace.roster import Subscription

if TYPE_CHECKING:
    from alertd.app.alertd import Alertd


def cast(
    app: "Alertd",
    subscription: Subscription,
    item_id: int,
    relevant: bool | None,
    *,
    at: float | None = None,
    before: Assessment | None = None,
    only_if: Callable[[], bool] = lambda: True,
) -> bool:
    """Record a reader's vote, or take it back with None, and return whether that was done.

    A vote that was made earlier or elsewhere brings its time as `at`, and may bring the prediction that the voter saw
    as `before`. `only_if` is asked inside the transaction, so no other vote can come between it and this one.
    Raises UsageError if the reader has no such item.
    """
    if relevant is not None and before is None:
        # Scoring may be slow, so it is done before the transaction begins.
        stored = app.item(subscription.user, item_id)
        topic = subscription.topic
        # An item that was found in a preview or a search was never an alert, so its prediction has no verdict.
        before = decisions.get(app.db, topic.id, stored.id) or app.decider.assess(topic, [stored])[0]._replace(
            verdict=None
        )
    with app.db.write():
        stored = app.item(subscription.user, item_id)  # Retention may have just pruned it.
        if not only_if():
            return False
        if at is None:
            vote_mails.note_direct_vote(app.db, subscription.id, stored.id, time.time())
        if relevant is None or before is None:
            votes.clear(app.db, subscription.id, stored.id)
        else:
            votes.put(
                app.db, subscription.id, votes.Vote(stored, bool(relevant), time.time() if at is None else at, before)
            )
    return True


def undo(app: "Alertd", subscription: Subscription, item_id: int, relevant: bool, earlier: bool | None) -> bool:
    """Put the earlier vote, or none, back in place of this one. Return False if another has been cast since."""
    return cast(
        app,
        subscription,
        item_id,
        earlier,
        only_if=lambda: votes.get(app.db, subscription.id, item_id) in (relevant, earlier),
    )
