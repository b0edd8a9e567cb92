"""Reports what is waiting and what has gone wrong, for `status`, metrics and pages."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from alertd.delivery import timetable
from alertd.store import due_times, meta, outbox, subscriptions
from alertd.workspace.roster import Subscription, User
from alertd.workspace.workspace import Workspace

TEMPLATE_ERROR = "template_error"


@dataclass(frozen=True, slots=True)
class Stuck:
    """A message whose last attempt failed."""

    user: str
    channel: str  # "email" or "channel"
    created_at: float
    attempts: int
    next_try: float | None  # None: it has finally failed
    error: str
    digest_id: int | None


@dataclass(frozen=True, slots=True)
class OutboxState:
    queued: int  # still being tried
    failed: int
    oldest: float | None  # when the oldest queued message was made
    errors: list[Stuck]
    template_error: str | None  # why the operator's template was passed over for the last digest


def next_digests(workspace: Workspace, subscriptions: Iterable[Subscription]) -> dict[int, datetime]:
    """Gives each due time in its reader's zone, in the past if it is overdue. Instant and paused ones are left out."""
    db, now = workspace.db, time.time()
    timed = [one for one in subscriptions if not one.paused and one.digest != "instant"]
    times = timetable.current(db, timed, due_times.of(db, (one.id for one in timed)), now)
    return {one.subscription_id: datetime.fromtimestamp(one.due_at or now, ZoneInfo(one.timezone)) for one in times}


def next_digest(workspace: Workspace, subscription: Subscription) -> datetime | None:
    return next_digests(workspace, [subscription]).get(subscription.id)


def waiting_alerts(workspace: Workspace, user: User | None = None) -> dict[int, int]:
    """Counts the alerts that wait, by subscription id. One with none is left out."""
    roster = workspace.roster
    ids = [one.id for one in roster.subscriptions_of(user)] if user else roster.subscriptions
    return subscriptions.waiting_alerts(workspace.db, ids)


def outbox_state(workspace: Workspace, user: User | None = None) -> OutboxState:
    users = {user.id: user} if user else workspace.roster.users
    messages = [message for message in outbox.every(workspace.db) if message.user_id in users]
    queued = [message.created_at for message in messages if message.next_try is not None]
    errors = [
        Stuck(
            users[message.user_id].name,
            message.way,
            message.created_at,
            message.attempts,
            message.next_try,
            message.error,
            message.digest_id,
        )
        for message in messages
        if message.error
    ]
    template_error = None if user else meta.get(workspace.db, TEMPLATE_ERROR) or None
    return OutboxState(len(queued), len(messages) - len(queued), min(queued, default=None), errors, template_error)
