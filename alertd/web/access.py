"""Who may do what. A route needs a session unless it is marked `public`."""

import hmac
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from flask import abort, current_app, g, redirect, request, url_for
from werkzeug import Response

from alertd.app.sign_in import user_of
from alertd.base.addresses import is_loopback
from alertd.web.context import app

SESSION_COOKIE = "alertd_session"

View = TypeVar("View", bound=Callable[..., object])


def public(view: View) -> View:
    view.is_public = True  # type: ignore[attr-defined]
    return view


def guard() -> Response | None:
    if request.endpoint is None:
        return None
    if request.method == "POST" and request.endpoint != "feedback.unsubscribe" and is_cross_site():
        abort(403)
    if request.endpoint == "static" or hasattr(current_app.view_functions[request.endpoint], "is_public"):
        return None
    token = request.cookies.get(SESSION_COOKIE, "")
    if (user := user_of(app(), token, session=True)) is None:
        return redirect(url_for("account.ask_for_link"), 303)
    g.user, g.form_token = user, signature("form", token)
    if request.method == "POST" and not is_same(request.form.get("form_token", ""), g.form_token):
        abort(403, "This form is out of date, so nothing was done. Go back, reload the page and try again.")
    return None


def is_cross_site() -> bool:
    """By the browser's word. Other clients send neither header, and hold no one else's cookies."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if origin := request.headers.get("Origin"):
        own = urlsplit(app().roster.settings.server.base_url).netloc.lower()
        return origin.partition("://")[2] not in (own, request.host)
    return False


def signature(purpose: str, text: str) -> str:
    return hmac.digest(app().key, f"web:{purpose}:{text}".encode(), "sha256").hex()[:32]


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def set_cookie(response: Response, name: str, value: str, seconds: int, path: str = "/") -> None:
    response.set_cookie(
        name, value, seconds, path=request.script_root + path, secure=_is_https(), httponly=True, samesite="Lax"
    )


def _is_https() -> bool:
    """The public address decides, but for an operator who bypasses the proxy on this machine or through a tunnel."""
    if request.headers.get("Origin", "").startswith("https:"):
        return True
    direct = is_loopback(request.host.rpartition(":")[0])
    return app().roster.settings.server.base_url.startswith("https:") and not direct
