"""Decides who may do what. A route needs a session unless it is marked `public`."""

import hmac
import re
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from flask import abort, current_app, g, redirect, request, url_for
from werkzeug import Response
from werkzeug.urls import iri_to_uri

from alertd.app.sign_in import user_of
from alertd.base.addresses import is_loopback
from alertd.web.context import app, wants_fragment
from alertd.workspace.roster import User

SESSION_COOKIE, WANTED_COOKIE, UNSAVED_COOKIE = "alertd_session", "alertd_wanted", "alertd_unsaved"
_WANTED_SECONDS, _UNSAVED_SECONDS = 3600, 60
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]{0,3000}")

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
    if not recognise():
        return _to_sign_in()
    if request.method == "POST" and not is_same(request.form.get("form_token", ""), g.form_token):
        abort(403, "This form is out of date, so nothing was done. Go back, reload the page and try again.")
    return None


def recognise(only: User | None = None) -> bool:
    """Make the request the signed-in user's, if there is one. A public page may limit that to its own reader."""
    # A browser sends several cookies of one name if they were set for different paths.
    for token in request.cookies.getlist(SESSION_COOKIE):
        if (user := user_of(app(), token, session=True)) and (only is None or only.id == user.id):
            g.user, g.form_token = user, signature("form", token)
            return True
    return False


def _to_sign_in() -> Response:
    """Send the visitor to sign in, and note the page to come back to and whether a form was lost."""
    if wants_fragment():
        return Response("Signed out.", 401, mimetype="text/plain")
    response = redirect(url_for("account.ask_for_link"), 303)
    if request.method == "POST":
        set_cookie(response, UNSAVED_COOKIE, "1", _UNSAVED_SECONDS)
    has_page = request.url_rule is not None and "GET" in (request.url_rule.methods or ())
    asked = urlsplit(iri_to_uri(request.url if has_page else request.referrer or ""))
    wanted = asked.path.removeprefix(iri_to_uri(request.script_root)) + (asked.query and f"?{asked.query}")
    set_cookie(response, WANTED_COOKIE, own_page(wanted), _WANTED_SECONDS)
    return response


def own_page(address: str) -> str:
    """Return the address if it is a path on this site, and the home page's if not."""
    return address if _OWN_PAGE.fullmatch(address) else "/"


def is_cross_site() -> bool:
    """Say whether the browser marks the request as another site's. Other clients hold no one else's cookies."""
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


def set_cookie(response: Response, name: str, value: str, seconds: int, path: str = "") -> None:
    path = request.script_root + path or "/"  # With a closing slash, `public_url` itself would not get the cookie.
    response.set_cookie(name, value, seconds, path=path, secure=_is_https(), httponly=True, samesite="Lax")


def _is_https() -> bool:
    """Say whether cookies need TLS. They do not for an operator who reaches the server directly, on loopback."""
    if request.headers.get("Origin", "").startswith("https:"):
        return True
    direct = is_loopback(request.host.rpartition(":")[0])
    return app().roster.settings.server.base_url.startswith("https:") and not direct
