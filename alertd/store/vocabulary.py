"""Stores the words in the search index, and the keys by which each language finds them."""

from collections.abc import Iterable

from alertd.store import meta
from alertd.store.database import Database, as_list

KeyRow = tuple[str, str]  # a key and a token


def unknown(db: Database, words: Iterable[str]) -> list[str]:
    sql = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM search_words WHERE written = value)"
    return [word for (word,) in db.rows(sql, [as_list(words)])]


def add(db: Database, words_and_tokens: Iterable[tuple[str, str]]) -> None:
    db.insert("INSERT OR IGNORE INTO search_words (written, token)", words_and_tokens)


def languages(db: Database) -> list[str]:
    return [language for (language,) in db.rows("SELECT language FROM search_languages")]


def without_keys(db: Database, language: str, limit: int) -> list[tuple[int, str, str]]:
    """Returns the id, written form and token of the next words whose keys in this language are not stored."""
    sql = """SELECT id, written, token FROM search_words
        WHERE id > coalesce((SELECT word_id FROM search_languages WHERE language = ?), 0) ORDER BY id LIMIT ?"""
    return [(id, written, token) for id, written, token in db.rows(sql, [language, limit])]


def add_keys(db: Database, language: str, rows: Iterable[KeyRow], last_word_id: int) -> None:
    db.insert("INSERT OR IGNORE INTO search_keys", ((language, *row) for row in rows))
    db.execute(
        "INSERT INTO search_languages VALUES (?, ?) ON CONFLICT DO UPDATE SET word_id = max(word_id, excluded.word_id)",
        [language, last_word_id],
    )


def tokens(db: Database, language: str, first_key: str, last_key: str) -> list[str]:
    sql = "SELECT token FROM search_keys WHERE language = ? AND key BETWEEN ? AND ?"
    return [token for (token,) in db.rows(sql, [language, first_key, last_key])]


def words_containing(db: Database, letters: str) -> list[tuple[str, str]]:
    """Gives the written form and token of each word whose token holds these letters."""
    sql = "SELECT written, token FROM search_words WHERE instr(token, ?)"
    return [(written, token) for written, token in db.rows(sql, [letters])]


def sweeps(db: Database) -> int:
    """Rises whenever words are dropped."""
    return int(meta.get(db, "vocabulary sweeps") or 0)


def drop_unused(db: Database, after_id: int, limit: int) -> int | None:
    """Looks at the next `limit` words, and drops those that no entry holds. Returns where to go on."""
    rows = db.rows(
        """SELECT id, token, EXISTS (SELECT 1 FROM search_index WHERE search_index MATCH '"' || token || '"')
        FROM search_words WHERE id > ? ORDER BY id LIMIT ?""",
        [after_id, limit],
    )
    if unused := [(id, token) for id, token, used in rows if not used]:
        with db.write():
            meta.count(db, "vocabulary sweeps")
            db.execute_many("DELETE FROM search_words WHERE id = ?", ([id] for id, _ in unused))
            db.execute_many("DELETE FROM search_keys WHERE token = ?", ([token] for _, token in unused))
    return rows[-1][0] if rows else None
