"""Signs readers in and out. There are no passwords: a short-lived link, good once, opens a session."""

import hmac
import secrets
import time
from typing import NamedTuple

from alertd.store import sign_ins
from alertd.store.sign_ins import Kind, SignIn
from alertd.workspace.roster import User
from alertd.workspace.workspace import Workspace

LINK_MINUTES = 15
SESSION_SECONDS = 30 * 86400
# How many unused links a user is mailed within a link's lifetime, and within a day.
LINKS_AT_ONCE, LINKS_A_DAY = 3, 20
_DAY = 86400


class Session(NamedTuple):
    token: str
    destination: str


def users_with_address(workspace: Workspace, address: str) -> list[User]:
    return [user for user in workspace.roster.users.values() if user.email.lower() == address.strip().lower()]


def sign_in_link(workspace: Workspace, user: User, kind: Kind = "printed link", destination: str = "/") -> str:
    token = secrets.token_hex(20)
    _add(workspace, user, token, kind, LINK_MINUTES * 60, destination)
    return f"{workspace.roster.settings.server.base_url}/sign-in/{token}"


def link_to_mail(workspace: Workspace, user: User, destination: str) -> str | None:
    """Make a link to send by mail, or return None if the user has been sent too many that were not used."""
    for seconds, most in ((LINK_MINUTES * 60, LINKS_AT_ONCE), (_DAY, LINKS_A_DAY)):
        if sign_ins.unused_links(workspace.db, user.id, time.time() - seconds) >= most:
            return None
    return sign_in_link(workspace, user, "mailed link", destination)


def user_of(workspace: Workspace, token: str, *, session: bool) -> User | None:
    """Return the user for whom a link or a session stands, while it holds."""
    found = sign_ins.get(workspace.db, token, time.time())
    if found is None or (found.kind == "session") != session:
        return None
    user = workspace.roster.users.get(found.user_id)
    return user if user and user.email.lower() == found.email.lower() else None


def open_session(workspace: Workspace, link_token: str, attempt: str) -> Session | None:
    """Use up a link and open a session.

    `attempt` is a random value from the page that asks. A browser drops the answer to the first click of a double
    click, so for as long as a link lasts, the same attempt gets the same session again. Any other gets None.
    """
    token = hmac.digest(
        workspace.key, f"session:{link_token}:{attempt or secrets.token_hex()}".encode(), "sha256"
    ).hex()
    db, now = workspace.db, time.time()
    with db.write():
        if (link := sign_ins.get(db, link_token, now)) and (user := user_of(workspace, link_token, session=False)):
            sign_ins.end(db, link_token)
            _add(workspace, user, token, "session", SESSION_SECONDS, link.destination)
        opened = sign_ins.get(db, token, now)
    return Session(token, opened.destination) if opened and now - opened.created_at < LINK_MINUTES * 60 else None


def sign_out(workspace: Workspace, user: User, sessions: list[str], *, everywhere: bool) -> None:
    for token in sessions:
        sign_ins.end(workspace.db, token)
    if everywhere:
        sign_ins.end_all(workspace.db, user.id)


def _add(workspace: Workspace, user: User, token: str, kind: Kind, seconds: float, destination: str) -> None:
    now = time.time()
    sign_ins.add(workspace.db, token, SignIn(user.id, user.email, kind, now, now + seconds, destination), now - _DAY)
