"""Pages for signing in and out."""

import time
from functools import partial

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import Environment

from alertd.app.alertd import Alertd
from alertd.app.sign_in import LINK_MINUTES, SESSION_SECONDS, open_session, sign_in_link, user_of
from alertd.store import sign_ins
from alertd.web.access import SESSION_COOKIE, public, set_cookie
from alertd.web.context import app, me, page, services, templates
from alertd.workspace.roster import User

# Mails to one user, in so many seconds.
MAIL_LIMITS = {LINK_MINUTES * 60: 3, 86400: 20}

routes = Blueprint("account", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
@public
def ask_for_link() -> ResponseReturnValue:
    if request.method != "POST":
        return page("sign_in")
    address = request.form.get("email", "").strip().lower()
    # The same work and the same answer, whether or not the address is a user's or has reached its limit.
    for user in [user for user in app().roster.users.values() if user.email.lower() == address]:
        services().background.add(("sign in", user.id), partial(_mail_link, app(), templates(), user))
    return page("sign_in", asked=True, minutes=LINK_MINUTES)


@routes.route("/sign-in/<token>", methods=["GET", "POST"])
@public
def confirm(token: str) -> ResponseReturnValue:
    if request.method != "POST":
        if user := user_of(app(), token, session=False):
            return page("sign_in_confirm", user=user, days=SESSION_SECONDS // 86400)
    elif session := open_session(app(), token):
        response = redirect(url_for("topics.home"), 303)
        set_cookie(response, SESSION_COOKIE, session, SESSION_SECONDS)
        return response
    return page("sign_in", spent=True), 410


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    if request.form.get("everywhere"):
        sign_ins.end_all(app().db, me().id)
    else:
        sign_ins.end(app().db, request.cookies[SESSION_COOKIE])
    response = redirect(url_for(".ask_for_link"), 303)
    set_cookie(response, SESSION_COOKIE, "", 0)
    return response


def _mail_link(alertd: Alertd, templates: Environment, user: User) -> None:
    now = time.time()
    if any(sign_ins.mailed_since(alertd.db, user.id, now - seconds) >= most for seconds, most in MAIL_LIMITS.items()):
        return
    values = {"user": user, "link": sign_in_link(alertd, user, "mailed link"), "minutes": LINK_MINUTES}
    text, html = (templates.get_template(f"web/sign_in_mail.{kind}").render(values) for kind in ("txt", "html"))
    alertd.sender.mail(user, "Sign in to alertd", text, html)
