"""A Google Alerts export. Google documents its fields but not their nesting, so any nesting is read."""

import re
from collections.abc import Iterator
from typing import Any

from alertd.app.import_export.wanted import WantedTopic
from alertd.text.languages import LANGUAGES

_SCHEDULES = {"happen": "instant", "instant": "instant", "hour": "hourly", "week": "mon 08:00", "da": "daily 08:00"}


def read_google_alerts(document: Any) -> list[WantedTopic]:
    topics = []
    for number, alert in enumerate(_alerts(document), 1):
        settings = {}
        frequency = next(_strings(alert, "deliveryfrequency"), "").lower()
        if schedule := next((schedule for word, schedule in _SCHEDULES.items() if word in frequency), None):
            settings["digest"] = schedule
        if (language := next(_strings(alert, "language"), "").lower().partition("-")[0]) in LANGUAGES:
            settings["language"] = language
        topics.append(WantedTopic(f"alert {number}", next(_strings(alert, "query")).strip(), settings=settings))
    return topics


def _alerts(node: Any) -> Iterator[Any]:
    """The widest parts that hold one query each: a query's frequency may lie beside it, above it or below it."""
    queries = len(list(_strings(node, "query")))
    if queries == 1:
        yield node
    elif queries:
        for child in node.values() if isinstance(node, dict) else node:
            yield from _alerts(child)


def _strings(node: Any, field: str) -> Iterator[str]:
    pairs = node.items() if isinstance(node, dict) else (("", one) for one in node) if isinstance(node, list) else ()
    for key, value in pairs:
        if isinstance(value, str) and re.sub("[^a-z]", "", key.lower()) == field:
            yield value
        else:
            yield from _strings(value, field)
