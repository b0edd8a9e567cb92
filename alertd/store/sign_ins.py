"""Stores sign-in links and the sessions that they open."""

from hashlib import sha256
from typing import Literal, NamedTuple

from alertd.store.database import Database

Kind = Literal["mailed link", "printed link", "session"]


class SignIn(NamedTuple):
    user_id: int
    email: str
    kind: Kind
    created_at: float
    expires_at: float
    destination: str = "/"


def add(db: Database, token: str, sign_in: SignIn, forget_before: float) -> None:
    """Store a token's hash, so that a copy of the database opens no account, and drop the user's old, ended ones."""
    with db.write():
        db.execute(
            "DELETE FROM sign_ins WHERE user_id = ? AND expires_at < ? AND created_at < ?",
            [sign_in.user_id, sign_in.created_at, forget_before],
        )
        db.execute("INSERT INTO sign_ins VALUES (?, ?, ?, ?, ?, ?, ?)", [_hash(token), *sign_in])


def get(db: Database, token: str, now: float) -> SignIn | None:
    """Return the link or session, unless it has ended."""
    sql = f"SELECT {', '.join(SignIn._fields)} FROM sign_ins WHERE token_hash = ? AND expires_at > ?"
    row = db.row(sql, [_hash(token), now])
    return SignIn(*row) if row else None


def end(db: Database, token: str) -> None:
    with db.write():
        db.execute("DELETE FROM sign_ins WHERE token_hash = ?", [_hash(token)])


def end_all(db: Database, user_id: int) -> None:
    with db.write():
        db.execute("DELETE FROM sign_ins WHERE user_id = ?", [user_id])


def unused_links(db: Database, user_id: int, since: float) -> int:
    """Count the links that were mailed since then and never used, whether or not they have expired."""
    sql = "SELECT count(*) FROM sign_ins WHERE user_id = ? AND kind = 'mailed link' AND created_at > ?"
    return int(db.value(sql, [user_id, since]))


def _hash(token: str) -> bytes:
    return sha256(token.encode()).digest()
