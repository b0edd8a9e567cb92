"""Signing in without passwords: a short-lived link, good once, opens a session."""

import time

from alertd.store import sign_ins
from alertd.store.sign_ins import Holder, Kind
from alertd.workspace.roster import User
from alertd.workspace.workspace import Workspace

LINK_MINUTES = 15
SESSION_SECONDS = 30 * 86400


def sign_in_link(workspace: Workspace, user: User, kind: Kind = "printed link") -> str:
    token = sign_ins.add(workspace.db, Holder(user.id, user.email), kind, time.time(), LINK_MINUTES * 60)
    return f"{workspace.roster.settings.server.base_url}/sign-in/{token}"


def user_of(workspace: Workspace, token: str, *, session: bool) -> User | None:
    """Whom a link or a session stands for, while it holds."""
    holder = sign_ins.holder_of(workspace.db, token, time.time(), session=session)
    user = workspace.roster.users.get(holder.user_id) if holder else None
    return user if user and holder == Holder(user.id, user.email) else None


def open_session(workspace: Workspace, link_token: str) -> str | None:
    """Uses up the link, and gives the session's token."""
    with workspace.db.write():
        if (user := user_of(workspace, link_token, session=False)) is None:
            return None
        sign_ins.end(workspace.db, link_token)
        return sign_ins.add(workspace.db, Holder(user.id, user.email), "session", time.time(), SESSION_SECONDS)
