"""Stores the inactive follows that their users have been told of."""

from collections.abc import Iterable

from alertd.store.database import Database, as_list


def told(db: Database) -> set[int]:
    return {row[0] for row in db.rows("SELECT subscription_id FROM refusals_told")}


def add(db: Database, subscription_ids: Iterable[int]) -> None:
    sql = "INSERT INTO refusals_told SELECT id FROM topics WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(sql, [as_list(subscription_ids)])


def end(db: Database, subscription_ids: Iterable[int]) -> None:
    with db.write():
        sql = "DELETE FROM refusals_told WHERE subscription_id IN (SELECT value FROM json_each(?))"
        db.execute(sql, [as_list(subscription_ids)])
