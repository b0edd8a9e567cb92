"""What is waiting and what has gone wrong, for `status`, metrics and pages."""

import time
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from alertd.delivery import timetable
from alertd.store import digests, due_times, meta, outbox
from alertd.workspace.roster import Topic, User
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


def next_digest(workspace: Workspace, topic: Topic) -> datetime | None:
    """In the user's time zone; in the past if it is overdue. None for an instant or paused topic."""
    if topic.paused or topic.digest == "instant":
        return None
    now = time.time()
    due_at = timetable.current(workspace.db, topic, due_times.get(workspace.db, topic.id), now).due_at
    return datetime.fromtimestamp(due_at or now, ZoneInfo(topic.user.timezone))


def waiting_alerts(workspace: Workspace, user: User | None = None) -> dict[int, int]:
    """By topic id. A topic with none is left out."""
    roster = workspace.roster
    return digests.waiting_alerts(workspace.db, [t.id for t in roster.topics_of(user)] if user else roster.topics)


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
