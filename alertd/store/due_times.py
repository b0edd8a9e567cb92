"""Stores when each subscription's next digest is due."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from alertd.domain.decision import Ruling
from alertd.store.database import Database, as_list
from alertd.store.subscriptions import WAITING

# A clock put back by less than this is waited out, so that the slot just served does not come round again.
CLOCK_SLACK = 3600
_QUESTION_SECONDS = 86400  # for which an instant topic's question waits for an alert to go with
_ROWS_PER_WRITE = 1000


class DueTime(NamedTuple):
    subscription_id: int
    schedule: str
    timezone: str
    due_at: float | None
    served_at: float | None = None


_SELECT = "SELECT topic_id, schedule, timezone, due_at, served_at FROM due_times"


def every(db: Database) -> dict[int, DueTime]:
    return {row[0]: DueTime(*row) for row in db.rows(_SELECT)}


def of(db: Database, subscription_ids: Iterable[int]) -> dict[int, DueTime]:
    rows = db.rows(f"{_SELECT} WHERE topic_id IN (SELECT value FROM json_each(?))", [as_list(subscription_ids)])
    return {row[0]: DueTime(*row) for row in rows}


def listed_at(db: Database, subscription_ids: Iterable[int]) -> dict[int, float]:
    """Finds when these subscriptions entered the config."""
    sql = "SELECT id, listed_at FROM topics WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: row[1] for row in db.rows(sql, [as_list(subscription_ids)])}


def due(db: Database, now: float) -> dict[int, dict[int, float]]:
    """Finds, by user, the due time of each subscription that is due. Users with an instant alert come first."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    sql = """SELECT user_id, topic_id, due_at FROM due_times JOIN topics ON topics.id = topic_id
    WHERE due_at <= ? ORDER BY due_at"""
    for user_id, subscription_id, due_at in db.rows(sql, [now]):
        found[user_id][subscription_id] = due_at
    return found


def set_in_the_future(db: Database, now: float) -> list[int]:
    return [row[0] for row in db.rows("SELECT topic_id FROM due_times WHERE set_at > ?", [now + CLOCK_SLACK])]


def put(db: Database, times: Sequence[DueTime], now: float) -> None:
    """Stores due times. An instant subscription's comes from what waits for it, as in `wake`."""
    sql = f"""INSERT OR REPLACE INTO due_times (topic_id, schedule, timezone, due_at, set_at, served_at)
    SELECT id, :schedule, :timezone, iif(:schedule = 'instant', (
        SELECT min(iif(verdict = 'alert', 0, min(decided_at, :now) + {_QUESTION_SECONDS})) FROM ({WAITING})
        WHERE verdict = 'alert' OR (verdict = 'ask' AND rule_hit)
    ), :due_at), :now, :served_at FROM topics WHERE id = :subscription_id"""
    for start in range(0, len(times), _ROWS_PER_WRITE):
        part = times[start : start + _ROWS_PER_WRITE]
        with db.write():
            db.execute_many(sql, (one._asdict() | {"now": now, "ids": f"[{one.subscription_id}]"} for one in part))


def wake(db: Database, rulings: Sequence[Ruling], now: float) -> None:
    """Makes the instant readers of these decisions due, so that an idle tick has only one index entry to read."""
    asleep = "schedule = 'instant' AND due_at IS NOT 0"
    if not (rulings and db.row(f"SELECT 1 FROM due_times INDEXED BY due_times_instant WHERE {asleep} LIMIT 1")):
        return
    alerting = {topic_id for topic_id, _, one in rulings if one.verdict == "alert"}
    asking = {topic_id for topic_id, _, one in rulings if one.verdict == "ask" and one.rule_hit}
    sql = f"""UPDATE due_times SET due_at = :at WHERE {asleep} AND (due_at IS NULL OR :at = 0)
    AND topic_id IN (SELECT id FROM subscriptions WHERE topic_id IN (SELECT value FROM json_each(:topics)))"""
    for at, topic_ids in ((0, alerting), (now + _QUESTION_SECONDS, asking)):
        if topic_ids:
            db.execute(sql, {"at": at, "topics": as_list(topic_ids)})


def remove(db: Database, subscription_ids: Iterable[int]) -> None:
    with db.write():
        db.execute(
            "DELETE FROM due_times WHERE topic_id IN (SELECT value FROM json_each(?))", [as_list(subscription_ids)]
        )
