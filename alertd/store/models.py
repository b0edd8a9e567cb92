"""Stores models, and the LSA components that they build on."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alertd.learning.examples import Match
from alertd.learning.lsa import Lsa
from alertd.learning.model import Model
from alertd.store.database import Database, as_list


@dataclass(frozen=True, slots=True)
class Provenance:
    """What something was learned from, and when."""

    source_ids: frozenset[int]
    last_item_id: int
    fitted_at: float

    def avoids(self, source_ids: frozenset[int]) -> bool:
        return self.source_ids.isdisjoint(source_ids)


@dataclass(frozen=True, slots=True)
class StoredModel:
    model: Model
    provenance: Provenance
    settings: str
    revision: int
    lsa_id: int | None
    embeddings: str  # empty without sentence vectors
    hit_ids: NDArray[np.int64]  # the rule's latest hits up to the provenance's last item, ascending
    edits: list[list[str]]  # the earlier queries that have been widened, and those that have been narrowed


def get(db: Database, topic_id: int) -> StoredModel | None:
    row = db.row("SELECT * FROM models WHERE topic_id = ?", [topic_id])
    if row is None:
        return None
    model = Model(
        np.frombuffer(row["columns"], "<i4"),
        np.frombuffer(row["weights"], "<f4").reshape(-1, 2),
        np.frombuffer(row["dense"], "<f4"),
        row["offset"],
        np.frombuffer(row["calibration"], "<f8").reshape(-1, len(Match)),
    )
    hit_ids = np.array(json.loads(row["hit_ids"]), np.int64)
    return StoredModel(
        model,
        _provenance(row),
        row["settings"],
        row["revision"],
        row["lsa_id"],
        row["embeddings"],
        hit_ids,
        json.loads(row["edits"]),
    )


def put(db: Database, topic_id: int, stored: StoredModel) -> None:
    """Does nothing if another process has meanwhile erased the topic or the lsa."""
    model = stored.model
    arrays = (model.calibration, "<f8"), (model.dense, "<f4"), (model.columns, "<i4"), (model.weights, "<f4")
    db.execute(
        """INSERT OR REPLACE INTO models (topic_id, lsa_id, settings, revision, embeddings, hit_ids, edits, offset,
        source_ids, last_item_id, fitted_at, calibration, dense, columns, weights)
        SELECT ?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM topics
        WHERE id = ?1 AND (?2 IS NULL OR ?2 IN (SELECT id FROM lsas))""",
        [
            *(topic_id, stored.lsa_id, stored.settings, stored.revision, stored.embeddings),
            *(
                as_list(stored.hit_ids.tolist()),
                json.dumps(stored.edits),
                model.offset,
                *_provenance_values(stored.provenance),
            ),
            *(np.asarray(array, kind).tobytes() for array, kind in arrays),
        ],
    )


def exists(db: Database, topic_id: int) -> bool:
    return db.value("SELECT 1 FROM models WHERE topic_id = ?", [topic_id]) is not None


def delete(db: Database, topic_id: int) -> None:
    db.execute("DELETE FROM models WHERE topic_id = ?", [topic_id])


def revision(db: Database, topic_id: int) -> int:
    """Returns the revision of a topic's votes, which is 0 if it never had one."""
    return int(db.value("SELECT revision FROM topics WHERE id = ?", [topic_id]) or 0)


def newest_lsa(db: Database, language: str) -> tuple[int, Provenance] | None:
    sql = "SELECT id, source_ids, last_item_id, fitted_at FROM lsas WHERE language = ? ORDER BY id DESC LIMIT 1"
    row = db.row(sql, [language])
    return (row["id"], _provenance(row)) if row else None


def lsa(db: Database, lsa_id: int) -> Lsa | None:
    row = db.row("SELECT * FROM lsas WHERE id = ?", [lsa_id])
    if row is None:
        return None
    centre = np.frombuffer(row["centre"], "<f4")
    basis = np.frombuffer(row["basis"], "<f2").astype(np.float32).reshape(-1, len(centre))
    return Lsa(np.frombuffer(row["columns"], "<i4"), np.frombuffer(row["idf"], "<f4"), basis, centre)


def add_lsa(db: Database, language: str, new: Lsa, provenance: Provenance) -> int:
    """Stores a language's LSA, and drops its older ones that no model uses."""
    arrays = (new.columns, "<i4"), (new.idf, "<f4"), (new.centre, "<f4"), (new.basis, "<f2")
    values = [language, *_provenance_values(provenance), *(array.astype(kind).tobytes() for array, kind in arrays)]
    with db.write():
        unused = "NOT EXISTS (SELECT 1 FROM models WHERE lsa_id = lsas.id)"
        db.execute(f"DELETE FROM lsas WHERE language = ? AND {unused}", [language])
        sql = """INSERT INTO lsas (language, source_ids, last_item_id, fitted_at, columns, idf, centre, basis)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
        return int(db.value(sql, values))


def _provenance(row: Any) -> Provenance:
    return Provenance(frozenset(json.loads(row["source_ids"])), row["last_item_id"], row["fitted_at"])


def _provenance_values(provenance: Provenance) -> tuple[str, int, float]:
    return as_list(sorted(provenance.source_ids)), provenance.last_item_id, provenance.fitted_at
