"""Serves the pages for signing in and out."""

import secrets
from functools import partial

from flask import Blueprint, g, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import Environment
from werkzeug import Response

from alertd.app import sign_in
from alertd.app.alertd import Alertd
from alertd.web.access import SESSION_COOKIE, UNSAVED_COOKIE, WANTED_COOKIE, own_page, public, recognise, set_cookie
from alertd.web.context import app, me, page, site_state, templates
from alertd.workspace.roster import User

routes = Blueprint("account", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
@public
def ask_for_link() -> ResponseReturnValue:
    if request.method != "POST":
        if recognise():
            return _go_to(_wanted())
        response = make_response(page("sign_in", wanted=_wanted(), unsaved=UNSAVED_COOKIE in request.cookies))
        _drop_cookie(response, UNSAVED_COOKIE)
        return response
    # The request takes the same work and gets the same answer, whoever has the address and whatever their limit.
    for user in sign_in.users_with_address(app(), request.form.get("email", "")):
        site_state().background.add(("sign in", user.id), partial(_mail_link, app(), templates(), user, _wanted()))
    limits = {"at_once": sign_in.LINKS_AT_ONCE, "a_day": sign_in.LINKS_A_DAY}
    return page("sign_in", asked=True, minutes=sign_in.LINK_MINUTES, **limits)


@routes.route("/sign-in/<token>", methods=["GET", "POST"])
@public
def confirm(token: str) -> ResponseReturnValue:
    if request.method != "POST":
        if user := sign_in.user_of(app(), token, session=False):
            days = sign_in.SESSION_SECONDS // 86400
            return page("sign_in_confirm", user=user, days=days, attempt=secrets.token_hex(16))
    elif session := sign_in.open_session(app(), token, request.form.get("attempt", "")):
        response = _go_to(_wanted() if session.destination == "/" else session.destination)
        set_cookie(response, SESSION_COOKIE, session.token, sign_in.SESSION_SECONDS)
        return response
    recognise()
    return page("sign_in", spent=True, wanted=_wanted()), 410


@routes.get("/session")
def session() -> Response:
    """Give the page's script the present form token, so that a form outlives the session that it was opened in."""
    return Response(g.form_token, mimetype="text/plain")


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    sign_in.sign_out(app(), me(), request.cookies.getlist(SESSION_COOKIE), everywhere="everywhere" in request.form)
    response = redirect(url_for(".ask_for_link"), 303)
    _drop_cookie(response, SESSION_COOKIE)
    return response


def _wanted() -> str:
    return own_page(request.values.get("next") or request.cookies.get(WANTED_COOKIE, ""))


def _go_to(destination: str) -> Response:
    response = redirect(request.script_root + destination, 303)
    _drop_cookie(response, WANTED_COOKIE)
    return response


def _drop_cookie(response: Response, name: str) -> None:
    if name in request.cookies:
        set_cookie(response, name, "", 0)


def _mail_link(alertd: Alertd, templates: Environment, user: User, destination: str) -> None:
    if link := sign_in.link_to_mail(alertd, user, destination):
        values = {"user": user, "link": link, "minutes": sign_in.LINK_MINUTES}
        text, html = (templates.get_template(f"web/sign_in_mail.{kind}").render(values) for kind in ("txt", "html"))
        alertd.sender.mail(user, "Sign in to alertd", text, html)
