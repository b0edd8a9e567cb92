"""Gives a request what it works with: the open alertd, the signed-in user and their things."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from flask import abort, current_app, g, render_template, request, url_for
from jinja2 import Environment

from alertd.app.alertd import Alertd
from alertd.app.learned_words import LearnedWords
from alertd.base.errors import UsageError
from alertd.domain.item import StoredItem
from alertd.web.background import Background
from alertd.workspace.roster import Subscription, Topic, User


@dataclass(frozen=True, slots=True)
class SiteState:
    app: Alertd
    background: Background
    learned_words: LearnedWords


def site_state() -> SiteState:
    found: SiteState = current_app.extensions["alertd"]
    return found


def app() -> Alertd:
    return site_state().app


def me() -> User:
    """Return the signed-in user, on pages that need one."""
    user: User = g.user
    return user


def my_subscription(subscription_id: int) -> Subscription:
    """Finds a topic that the user owns or follows. Another's is refused like one that does not exist."""
    subscription = app().roster.subscriptions.get(subscription_id)
    if subscription is None or subscription.user.id != me().id:
        abort(404)
    return subscription


def my_topic(topic_id: int) -> Topic:
    """Finds a topic that the user owns."""
    subscription = my_subscription(topic_id)
    if not subscription.is_owner:
        abort(403, f"Only {subscription.topic.user.name}, who owns this topic, can change it.")
    return subscription.topic


def learn_soon(topic: Topic) -> None:
    """Find the topic's learned words ahead of the page that shows them."""
    site_state().background.add(("learn", topic.id), partial(site_state().learned_words.of, topic))


def item_for(user: User, item_id: int) -> StoredItem:
    try:
        return app().item(user, item_id)
    except UsageError:
        abort(404, "This item is no longer stored.")


def templates() -> Environment:
    return current_app.jinja_env


def page(name: str, /, **values: Any) -> str:
    return render_template(f"web/{name}.html", **values)


def here(**arguments: Any) -> str:
    """Return this page's address, with these arguments in place of its own."""
    assert request.endpoint
    return url_for(request.endpoint, **(request.view_args or {}), **arguments)


def why_address(item_id: int, topic_id: int | None) -> str | None:
    """Link to Why?, for a signed-in reader only. A page has hundreds of these, so the path is built once."""
    if "why_path" not in g:
        g.why_path = url_for("lookup.why") if "user" in g else None
    return f"{g.why_path}?q={item_id}{f'&topic={topic_id}' if topic_id else ''}" if g.why_path else None


def wants_fragment() -> bool:
    """Say whether the page's script is asking, which needs only what has changed."""
    return "X-Fragment" in request.headers


def number(text: str | None) -> int | None:
    """Read an id from a form or an address, if it is one that SQLite can hold."""
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) <= 18 else None
