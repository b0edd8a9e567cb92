"""Stores one sentence vector for an item, from the model that was configured when it was last needed."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from alertd.store.database import Database, as_list


def get(db: Database, model: str, item_ids: Iterable[int]) -> dict[int, NDArray[np.float16]]:
    sql = "SELECT item_id, vector FROM sentence_vectors WHERE model = ? AND item_id IN (SELECT value FROM json_each(?))"
    return {item_id: np.frombuffer(vector, "<f2") for item_id, vector in db.rows(sql, [model, as_list(item_ids)])}


def put(db: Database, model: str, vectors: Mapping[int, NDArray[np.float16]]) -> None:
    db.execute_many(
        "INSERT OR REPLACE INTO sentence_vectors (item_id, model, vector) SELECT id, ?, ? FROM items WHERE id = ?",
        ((model, vector.astype("<f2").tobytes(), item_id) for item_id, vector in vectors.items()),
    )
