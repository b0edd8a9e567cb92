"""Records what keeps learning from working in full, so that every process can show it."""

from typing import NamedTuple

from alertd.store.database import Database


class ModelFailure(NamedTuple):
    error: str
    failing_since: float
    tried_at: float


def of_sentence_model(db: Database, model: str) -> ModelFailure | None:
    row = db.row("SELECT error, failing_since, tried_at FROM sentence_model_failures WHERE model = ?", [model])
    return ModelFailure(*row) if row else None


def set_of_sentence_model(db: Database, model: str, error: str | None, now: float) -> None:
    """Records why the model failed, or with None that it works."""
    if error:
        with db.write():
            db.execute(
                """INSERT INTO sentence_model_failures VALUES (?1, ?2, ?3, ?3)
                ON CONFLICT DO UPDATE SET error = ?2, tried_at = ?3""",
                [model, error, now],
            )
    elif of_sentence_model(db, model):
        with db.write():
            db.execute("DELETE FROM sentence_model_failures WHERE model = ?", [model])


def of_fits(db: Database) -> dict[int, str]:
    """Returns the error of each topic whose last fit failed."""
    return {row[0]: row[1] for row in db.rows("SELECT topic_id, error FROM fit_failures")}


def set_of_fit(db: Database, topic_id: int, error: str | None) -> None:
    """Records why the topic's fit failed, or with None that it succeeded."""
    if error:
        with db.write():
            db.execute("INSERT OR REPLACE INTO fit_failures SELECT id, ? FROM topics WHERE id = ?", [error, topic_id])
    elif db.value("SELECT 1 FROM fit_failures WHERE topic_id = ?", [topic_id]):
        with db.write():
            db.execute("DELETE FROM fit_failures WHERE topic_id = ?", [topic_id])
