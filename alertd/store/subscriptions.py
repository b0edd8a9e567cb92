"""Stores each reader's place in a topic's decisions, and reads what waits for them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from alertd.domain.decision import Ruling
from alertd.store import absences, items, stamps, votes
from alertd.store.database import Database, as_list

State = Literal["running", "paused", "refused", "removed"]

_LISTED = "IN (SELECT value FROM json_each(:ids))"


def _past_cursor(chosen: str) -> str:
    return f"""FROM subscriptions s CROSS JOIN decisions d ON d.topic_id = s.topic_id AND d.item_id > s.cursor
    WHERE s.id {chosen} AND s.state = 'running'"""


def _waiting(chosen: str, columns: str = "d.*") -> str:
    return f"""SELECT s.id AS subscription_id, {columns} {_past_cursor(chosen)}
    AND NOT EXISTS (SELECT 1 FROM digest_items e WHERE e.subscription_id = s.id AND e.item_id = d.item_id)
    UNION ALL SELECT s.id, {columns} FROM digest_items e INDEXED BY digest_items_digest
    CROSS JOIN subscriptions s ON s.id = e.subscription_id
    CROSS JOIN decisions d ON d.topic_id = s.topic_id AND d.item_id = e.item_id
    WHERE e.digest_id IS NULL AND e.subscription_id {chosen}"""


WAITING = _waiting(_LISTED)  # The decisions that wait for the subscriptions in :ids.


class Standing(NamedTuple):
    topic_id: int
    state: State


def synchronise(db: Database, wanted: Mapping[int, Standing], refused: Iterable[int], now: float) -> None:
    """Stores what the config says of each subscription. Most calls change nothing, and those do not write."""
    refused = set(refused)

    def changes() -> list[tuple[int, Standing | None, Standing]]:
        stored = {row[0]: Standing(row[1], row[2]) for row in db.rows("SELECT id, topic_id, state FROM subscriptions")}
        gone = sorted(stored.keys() - wanted.keys())
        ended = {id: stored[id]._replace(state="refused" if id in refused else "removed") for id in gone}
        latest = {**stored, **ended, **wanted}
        return [(id, stored.get(id), new) for id, new in latest.items() if new != stored.get(id)]

    if changes():
        with db.write():
            for change in changes():
                _change(db, *change, now)


def _change(db: Database, id: int, old: Standing | None, new: Standing, now: float) -> None:
    follows, cursor = new.topic_id != id, items.next_id(db) - 1
    if old and old.state == "running":
        advance(db, [id])
        if old.topic_id != id and new.state != "paused":
            absences.break_off_follow(db, id, old.topic_id, now)
    elif not old and not follows:
        cursor = 0
    elif old == (id, "removed") and not follows:
        cursor = db.value("SELECT cursor FROM subscriptions WHERE id = ?", [id])
    is_reading = follows and new.state in ("running", "paused")
    if is_reading and (resumed := absences.resume_follow(db, id, new.topic_id, now)) is not None:
        cursor = resumed
    if old and follows and old.topic_id not in (id, new.topic_id):
        stamps.renew(db, "topics", id)  # A vote link for the topic that it followed must not teach another.
    sql = """INSERT OR REPLACE INTO subscriptions SELECT a.id, b.id, ?, ?, ? FROM topics a, topics b
    WHERE a.id = ? AND b.id = ?"""
    if db.execute(sql, [cursor, new.state, now, id, new.topic_id]).rowcount and follows and new.state == "running":
        votes.bring_along(db, id, new.topic_id)


def advance(db: Database, ids: Iterable[int]) -> None:
    """Moves these cursors to the newest item. Each decision that they pass unsettled gets a row, and waits on."""
    values = {"ids": as_list(ids), "newest": items.next_id(db) - 1}
    passed = f"SELECT s.id, d.item_id {_past_cursor(_LISTED)}"
    db.execute(f"INSERT OR IGNORE INTO digest_items (subscription_id, item_id) {passed}", values)
    db.execute("UPDATE subscriptions SET cursor = :newest WHERE id IN (SELECT value FROM json_each(:ids))", values)


def queue_late(db: Database, rulings: Sequence[Ruling]) -> None:
    """Lets decisions on older items, such as edited ones, wait for the readers whose cursors have passed them."""
    furthest = db.value("SELECT max(cursor) FROM subscriptions") or 0
    db.execute_many(
        """INSERT OR IGNORE INTO digest_items (subscription_id, item_id) SELECT id, :item FROM subscriptions
        INDEXED BY subscriptions_topic WHERE topic_id = :topic AND cursor >= :item AND state = 'running'""",
        ({"topic": topic_id, "item": item_id} for topic_id, item_id, _ in rulings if item_id <= furthest),
    )


def waiting_alerts(db: Database, ids: Iterable[int]) -> dict[int, int]:
    """Counts the alerts that each one's next digest will bring. Those that its reader voted down are left out."""
    alerts = f"""FROM ({_waiting("= one.id", "d.item_id, verdict")}) w
    WHERE verdict = 'alert' AND {items.is_visible("w.item_id", "one.user_id")}"""
    # The few votes are looked up among the alerts, which is quicker than the other way round.
    count = f"""(SELECT count(*) {alerts}) - (SELECT count(*) FROM votes v
    WHERE topic_id = one.id AND NOT relevant AND EXISTS (SELECT 1 {alerts} AND w.item_id = v.item_id))"""
    # All counts come in one row, so that a thread which runs this needs the GIL only once.
    sql = f"SELECT json_group_array(json_array(id, {count})) FROM topics one WHERE id {_LISTED}"
    return {id: waiting for id, waiting in json.loads(db.value(sql, {"ids": as_list(ids)})) if waiting}


def with_news(db: Database, ids: Iterable[int]) -> list[int]:
    """Finds those for which an alert or a question waits."""
    sql = f"SELECT DISTINCT subscription_id FROM ({WAITING}) WHERE verdict != 'hold' ORDER BY 1"
    return [row[0] for row in db.rows(sql, {"ids": as_list(ids)})]
