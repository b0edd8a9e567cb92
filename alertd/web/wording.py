"""Puts times, counts and notices into words, for pages."""

from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from flask import g, request

from alertd.app.preview import rounded
from alertd.base.wording import counted, distance
from alertd.delivery.reasons import for_readers
from alertd.text.languages import LANGUAGES

LANGUAGE_NAMES = sorted(((code, one.name) for code, one in LANGUAGES.items()), key=lambda pair: pair[1])
DONE = {
    "created": "Topic created. New items that match will appear here and in your digest.",
    "saved": "Saved.",
    "paused": "Paused. You get no alerts for what comes before you resume it.",
    "resumed": "Resumed.",
    "deleted": "Topic deleted.",
    "following": "You follow this topic. Its new alerts will be in your digest.",
    "unfollowed": "You no longer follow that topic.",
    "sources-added": "Added. They will be read within a minute.",
    "source-removed": "Source removed.",
    "list-deleted": "List deleted.",
    "example-removed": "Removed.",
    "subscribed": "Digests are mailed to you again.",
    "unsubscribed": "Digests are no longer mailed to you.",
    "feed": "The feed has a new address. Any earlier one has stopped working.",
    "revoked": "The feed's address no longer works.",
}
FAILURES = {
    403: "This request came from another site, so nothing was done.",
    404: "There is nothing here. The address may be incomplete, or what it led to has been removed.",
    405: "This address cannot be opened directly.",
    413: "The request is larger than the limit of 1 MB.",
}


def done() -> str | None:
    """Say what the form that led here has done."""
    return DONE.get(request.args.get("done", "")) if "user" in g else None


def moment(when: datetime | float, timezone: str, timed: bool = False) -> str:
    """Word a time. One that is over a week away has only its date, unless it is `timed`."""
    zone = ZoneInfo(timezone)
    local = datetime.fromtimestamp(when if isinstance(when, int | float) else when.timestamp(), zone)
    today = datetime.now(zone).date()
    if day := {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((local.date() - today).days):
        return f"{day} at {local:%H:%M}"
    if abs(local.date() - today) <= timedelta(days=7):
        return f"{local:%a} {local.day} {local:%b} at {local:%H:%M}"
    return day_of(local, timezone) + (f" at {local:%H:%M}" if timed else "")


def day_of(when: datetime, timezone: str) -> str:
    local = when.astimezone(ZoneInfo(timezone))
    return f"{local.day} {local:%b %Y}"


def sentence(text: str) -> str:
    """Capitalise the first letter, and leave the others alone."""
    return text[:1].upper() + text[1:]


def explained(error: Exception) -> str:
    text = sentence(str(error))
    return text if text.endswith("?") else f"{text}."


FILTERS: dict[str, Callable[..., str]] = {
    f.__name__: f for f in (counted, day_of, for_readers, moment, distance, rounded, sentence)
}
