"""Lists items for pages, with a topic's decision and vote. Each list holds only what its user may see."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import decisions, items
from alertd.store.database import Database, as_list
from alertd.store.digests import Digest, Shown
from alertd.store.list_filter import IN_LIST, ListFilter

_NEWEST = 2**63 - 1
LISTS = (*IN_LIST, "votes")
_DECISION = "d.verdict, d.probability, d.rule_hit, d.score, d.basis, d.words, d.decided_at"
# Joins `d`, which may be missing, to a row `e` that has a subscription and an item.
_ITS_DECISION = """LEFT JOIN subscriptions s ON s.id = e.subscription_id
LEFT JOIN decisions d ON d.topic_id = s.topic_id AND d.item_id = e.item_id"""


class ListedItem(NamedTuple):
    subscription_id: int
    stored: StoredItem
    assessment: Assessment | None
    vote: bool | None
    shown: Shown = Shown.WAITING
    position: int = 0  # the next page starts before the last one's
    decided_at: float | None = None
    same_as: int | None = None  # the item whose entry told its story in a digest


def _listed(row: sqlite3.Row) -> ListedItem:
    assessment = decisions.assessment(row) if row["verdict"] else None
    vote = None if row["relevant"] is None else bool(row["relevant"])
    stored, shown = items.stored_item(row), Shown(row["shown"])
    return ListedItem(
        row["subscription_id"], stored, assessment, vote, shown, row["position"], row["decided_at"], row["same_as"]
    )


def of_topic(
    db: Database, subscription_id: int, user_id: int, chosen: ListFilter, before: int | None, limit: int
) -> list[ListedItem]:
    """List a reader's decisions, newest first."""
    rows, parameters = chosen.rows(subscription_id, user_id)
    sql = f"""SELECT {items.COLUMNS}, d.*, d.item_id AS position {rows} AND d.item_id < :position
    ORDER BY d.item_id DESC LIMIT :limit"""
    return list(map(_listed, db.rows(sql, parameters | {"position": before or _NEWEST, "limit": limit})))


def voted(db: Database, subscription_id: int, user_id: int, before: int | None, limit: int) -> list[ListedItem]:
    """List a reader's votes, the latest first."""
    sql = f"""SELECT {items.COLUMNS}, {_DECISION}, e.subscription_id, e.relevant, 0 AS shown, NULL AS same_as,
    e.id AS position FROM (
        SELECT id, topic_id AS subscription_id, item_id, relevant FROM votes WHERE topic_id = :id AND +id < :before
        ORDER BY +id DESC LIMIT -1
    ) e CROSS JOIN items ON items.id = e.item_id {_ITS_DECISION}
    WHERE {items.VISIBLE} ORDER BY e.id DESC LIMIT :limit"""
    parameters = {"id": subscription_id, "user_id": user_id, "before": before or _NEWEST, "limit": limit}
    return list(map(_listed, db.rows(sql, parameters)))


def made_alerts_by_vote(db: Database, subscription_id: int, user_id: int, since: float) -> list[ListedItem]:
    """List the questions and held items that the reader has marked as relevant since then, newest first."""
    rows, parameters = ListFilter(voted="yes").rows(subscription_id, user_id)
    sql = f"""SELECT {items.COLUMNS}, d.*, 0 AS position {rows} AND d.verdict != 'alert'
    AND d.item_id IN (SELECT item_id FROM votes WHERE topic_id = :id AND voted_at >= :voted) ORDER BY d.item_id DESC"""
    return list(map(_listed, db.rows(sql, parameters | {"voted": since})))


def count(db: Database, subscription_id: int, user_id: int, chosen: ListFilter) -> int:
    rows, parameters = chosen.rows(subscription_id, user_id)
    return int(db.value(f"SELECT count(*) {rows}", parameters))


def sizes(db: Database, subscription_id: int, user_id: int) -> dict[str, int]:
    counts = ", ".join(f"count(*) FILTER (WHERE {where})" for where in IN_LIST.values())
    sql = f"""SELECT {counts}, (SELECT count(*) FROM votes WHERE topic_id = :id AND {items.is_visible("votes.item_id")})
    FROM matches d WHERE subscription_id = :id AND {items.is_visible("d.item_id")}"""
    return dict(zip(LISTS, db.rows(sql, {"id": subscription_id, "user_id": user_id})[0], strict=True))


def alerts_by_day(db: Database, subscription_id: int, user_id: int, start: float, days: int) -> list[int]:
    rows = db.rows(
        f"""SELECT CAST((decided_at - :start) / 86400 AS INTEGER), count(*) FROM matches d
        WHERE subscription_id = :id AND {IN_LIST["alerts"]} AND decided_at >= :start
        AND item_id >= (SELECT id FROM items WHERE seen_at >= :start ORDER BY seen_at, id LIMIT 1)
        AND {items.is_visible("d.item_id")} GROUP BY 1""",
        {"id": subscription_id, "user_id": user_id, "start": start},
    )
    counts = [0] * days
    for day, alerts in rows:
        counts[min(day, days - 1)] += alerts
    return counts


def votes_on(db: Database, subscription_id: int, item_ids: Iterable[int]) -> dict[int, bool]:
    sql = "SELECT item_id, relevant FROM votes WHERE topic_id = ? AND item_id IN (SELECT value FROM json_each(?))"
    return {item_id: bool(relevant) for item_id, relevant in db.rows(sql, [subscription_id, as_list(item_ids)])}


def of_digest(
    db: Database, digest: Digest, subscription_ids: Iterable[int], parts: Sequence[Shown], offset: int, limit: int
) -> list[ListedItem]:
    """List what a digest had for these subscriptions, in the order of `parts`, then by topic, best first."""
    rows = db.rows(
        f"""SELECT {items.COLUMNS}, e.*, v.relevant, 0 AS position FROM (
            SELECT e.subscription_id, e.item_id, e.shown, e.same_as, {_DECISION}, part.key AS part
            FROM digest_items e CROSS JOIN json_each(:parts) part ON part.value = e.shown {_ITS_DECISION}
            WHERE e.digest_id = :digest AND +e.subscription_id IN (SELECT value FROM json_each(:ids))
            AND {items.is_visible("e.item_id")}
            ORDER BY part, e.subscription_id, probability DESC, e.item_id DESC LIMIT :limit OFFSET :offset
        ) e CROSS JOIN items ON items.id = e.item_id
        LEFT JOIN votes v ON v.topic_id = e.subscription_id AND v.item_id = e.item_id""",
        {"digest": digest.id, "user_id": digest.user_id, "ids": as_list(subscription_ids), "parts": as_list(parts)}
        | {"offset": offset, "limit": limit},
    )
    rows.sort(key=lambda row: (row["part"], row["subscription_id"], -(row["probability"] or 0), -row["id"]))
    return list(map(_listed, rows))


def digest_counts(db: Database, digest: Digest) -> Counter[tuple[int, Shown]]:
    """Count a digest's items by subscription id and by what it did with them."""
    sql = f"""SELECT subscription_id, shown, count(*) FROM digest_items e
    WHERE digest_id = :digest AND {items.is_visible("e.item_id")} GROUP BY 1, 2"""
    rows = db.rows(sql, {"digest": digest.id, "user_id": digest.user_id})
    return Counter({(subscription_id, Shown(shown)): size for subscription_id, shown, size in rows})


def digests_of(db: Database, user_id: int, before: int | None, limit: int) -> list[Digest]:
    sql = f"SELECT {', '.join(Digest._fields)} FROM digests WHERE user_id = ? AND id < ? ORDER BY id DESC LIMIT ?"
    return [Digest(*row) for row in db.rows(sql, [user_id, before or _NEWEST, limit])]


class Fate(NamedTuple):
    """What became of a decision for one reader."""

    shown: Shown
    digest_id: int | None
    sent_at: float | None
    same_as: int | None  # the item whose entry stood for it
    decided_at: float


def delivery(db: Database, subscription_id: int, item_id: int) -> Fate | None:
    row = db.row(
        """SELECT shown, digest_id, created_at, same_as, decided_at FROM matches
        LEFT JOIN digests ON digests.id = digest_id WHERE subscription_id = ? AND item_id = ?""",
        [subscription_id, item_id],
    )
    return Fate(Shown(row[0]), *row[1:]) if row else None


def listed_at(db: Database, topic_id: int) -> float:
    """Return when the topic came into the config."""
    return float(db.value("SELECT listed_at FROM topics WHERE id = ?", [topic_id]))
