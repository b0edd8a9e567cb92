"""Puts the routes together, with what holds for every response."""

import logging
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, abort, request, send_from_directory, url_for
from flask.typing import ResponseReturnValue
from jinja2 import FileSystemLoader
from werkzeug import Response
from werkzeug.exceptions import HTTPException, default_exceptions
from werkzeug.routing import IntegerConverter, MapAdapter

from alertd.app.alertd import Alertd
from alertd.app.learned_words import LearnedWords
from alertd.base.errors import AlertdError, UsageError
from alertd.base.files import shipped
from alertd.domain.schedule import DAYS
from alertd.web import wording
from alertd.web.access import guard
from alertd.web.background import Background
from alertd.web.context import SiteState, app, here, page, why_address

log = logging.getLogger(__name__)

# Each of these modules has a blueprint named `routes`.
PAGES = (
    "account",
    "atom",
    "digests",
    "editor",
    "examples",
    "feedback",
    "lists",
    "lookup",
    "monitoring",
    "own_sources",
    "reports",
    "settings",
    "sharing",
    "sources",
    "topics",
)
MAX_BODY_BYTES = 1 << 20
ASSET_SECONDS = 365 * 86400
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # addresses hold tokens
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Id(IntegerConverter):
    regex = r"[0-9]{1,18}"  # what SQLite can hold


def create_site(alertd: Alertd, background: Background) -> Flask:
    site = Flask(__name__, static_folder=None)
    site.config.update(
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES, TEMPLATES_AUTO_RELOAD=True
    )
    site.extensions["alertd"] = SiteState(alertd, background, LearnedWords(alertd))
    site.jinja_loader = FileSystemLoader(_template_folders(alertd))
    site.jinja_env.trim_blocks = site.jinja_env.lstrip_blocks = True
    site.jinja_env.globals.update(asset=_asset_url, here=here, why_address=why_address, done=wording.done)
    site.jinja_env.globals.update(weekdays=DAYS, languages=wording.LANGUAGE_NAMES)
    site.jinja_env.filters.update(wording.FILTERS)
    site.url_map.converters["id"] = _Id
    site.add_url_rule("/static/<name>", "static", _asset)
    for name in PAGES:
        site.register_blueprint(import_module(f"alertd.web.{name}").routes)
    site.before_request(guard)
    site.after_request(_with_headers)
    site.register_error_handler(Exception, _failure)
    site.wsgi_app = _under_prefix(site.wsgi_app, site.url_map.bind(""), alertd)  # type: ignore[method-assign, assignment]
    return site


def _under_prefix(inner: WSGIApplication, routes: MapAdapter, alertd: Alertd) -> WSGIApplication:
    """Serve under the path of `public_url`, whether or not the proxy takes that path off."""

    def is_route(path: str) -> bool:
        return bool(path and routes.allowed_methods(path))

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        prefix = unquote(urlsplit(alertd.roster.settings.server.base_url).path).encode().decode("latin-1")
        path = environ["PATH_INFO"]
        rest = path.removeprefix(prefix)
        # What looks like the prefix may be the start of a route, such as /feeds, from which it was already taken.
        if prefix and f"{path}/".startswith(f"{prefix}/") and (is_route(rest) or not is_route(path)):
            environ["PATH_INFO"] = rest or "/"
        environ["SCRIPT_NAME"] = prefix
        return inner(environ, start_response)

    return serve


def _with_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _failure(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException) and error.code:
        is_own = error.description != default_exceptions[error.code].description
        text = error.description if is_own else wording.FAILURES.get(error.code, "The request could not be read.")
        return page("error", heading=error.name.capitalize(), text=text), error.code, error.get_headers()
    if isinstance(error, UsageError):
        return page("error", heading="Nothing was changed", text=wording.explained(error)), 409
    # The route, not the address: that may hold a token.
    log.error("%s %s: %s", request.method, request.url_rule, error, exc_info=not isinstance(error, AlertdError))
    text = "The server could not finish this. Its log says why; try again later."
    return page("error", heading="Something went wrong", text=text), 503 if isinstance(error, AlertdError) else 500


def _template_folders(alertd: Alertd) -> list[Path]:
    return [alertd.roster.settings.templates, shipped("templates")]


def _asset_path(name: str) -> Path:
    paths = (path for folder in _template_folders(app()) for path in folder.glob("web/static/*"))
    return next((path for path in paths if path.name == name), None) or abort(404)


def _asset_url(name: str) -> str:
    return url_for("static", name=name, v=int(_asset_path(name).stat().st_mtime))


def _asset(name: str) -> Response:
    return send_from_directory(_asset_path(name).parent, name, max_age=ASSET_SECONDS)
