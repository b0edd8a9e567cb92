"""Reads a Google Alerts export. Google documents its fields but not their nesting, so any nesting is read."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile
from zoneinfo import ZoneInfo

from alertd.app.import_export.entries import TopicEntry
from alertd.base.decoding import decode
from alertd.base.errors import UsageError
from alertd.base.json_lines import read_json
from alertd.domain.schedule import DAYS, USUAL_TIME
from alertd.text.languages import LANGUAGES

MAX_MEMBER_BYTES = 8 << 20  # Google allows 1,000 alerts, which take under 1 MB.

_ZONE = re.compile(r"\b[A-Z][A-Za-z]+(?:/[\w+-]+){1,2}")
_CLOCK = re.compile(r"(?<![\d:+-])\d{1,2}(?::\d\d|\s*[ap]\.?m)|^\d{1,2}$", re.IGNORECASE)


def read_takeout(file: BinaryIO) -> list[Any]:
    """Returns the JSON documents that hold alerts in a Takeout ZIP, which may hold other products' data too."""
    try:
        with ZipFile(file) as archive:
            members = [
                one
                for one in archive.infolist()
                if one.filename.lower().endswith(".json") and "/._" not in one.filename
                if one.file_size <= MAX_MEMBER_BYTES
            ]
            named = [one for one in members if re.search("alerts(/|.json$)", one.filename.lower())]
            # Google translates the names of folders. Its search history has queries too, but no delivery.
            texts = (decode(archive.read(one)) for one in named or members)
            found = [text for text in texts if named or re.search('"delivery_?(method|frequency)"', text, re.I)]
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UsageError(f"the ZIP cannot be read: {error}") from None
    if not found:
        raise UsageError("the ZIP holds no Google Alerts; tick Alerts in Takeout, or unpack it and import one file")
    return [document for text in found for _, document in read_json(text)]


def read_google_alerts(document: Any, timezone: str) -> list[TopicEntry]:
    """Returns a topic for each alert, with its delivery time moved into the user's time zone."""
    return [_topic(f"alert {number}", alert, ZoneInfo(timezone)) for number, alert in enumerate(_alerts(document), 1)]


def _topic(place: str, alert: Any, zone: ZoneInfo) -> TopicEntry:
    settings, notes = {}, []
    frequency = next(_strings(alert, "deliveryfrequency"), "").lower()
    if "happen" in frequency or "instant" in frequency:
        settings["digest"] = "instant"
    elif "hour" in frequency:
        settings["digest"] = "hourly"
    elif "week" in frequency or "da" in frequency:
        try:
            day, clock = _delivery_time(next(_values(alert, "deliverytime"), None), zone)
        except (ValueError, OverflowError):
            day, clock = "mon", f"{USUAL_TIME:%H:%M}"
            notes.append(f"its delivery time cannot be read, so it is sent at {clock}")
        settings["digest"] = f"{day if 'week' in frequency else 'daily'} {clock}"
    if (language := re.split("[-_]", next(_strings(alert, "language"), "").lower())[0]) in LANGUAGES:
        settings["language"] = language
    for what in ("language", "region"):
        if True in _values(alert, f"apply{what}restrict"):
            notes.append(f"its results are not restricted to one {what}")
    return TopicEntry(place, next(_strings(alert, "query")).strip(), settings=settings, notes=tuple(notes))


def _delivery_time(given: Any, zone: ZoneInfo) -> tuple[str, str]:
    """Returns the weekday and the time in `zone`. Google gives a time, a weekday and a zone, as text or as fields."""
    fields = list(_leaves(given, ""))
    if not fields:
        return "mon", f"{USUAL_TIME:%H:%M}"
    numbers = {key: int(value) for key, value in fields if key and value.isdecimal()}
    text = " ".join(value for key, value in fields if key not in numbers)
    hour, minute, weekday = (
        next((number for key, number in numbers.items() if re.search(name, key)), None)
        for name in ("hour", "minute", "week")
    )
    their_zone: tzinfo | None = None
    if hour is None and (clock := _CLOCK.search(text)):
        from dateutil.parser import parse

        # The library reads GMT+2 as POSIX does, with the opposite sign.
        rest = re.sub(r"(?:GMT|UTC)(?=[+-])", "", _ZONE.sub("", text[clock.start() :]))
        parsed = parse(f"{rest}:00" if rest.isdecimal() else rest, fuzzy=True)
        hour, minute, their_zone = parsed.hour, parsed.minute, parsed.tzinfo
    elif hour is None and not any("timeofday" in key for key, _ in fields):  # Midnight is an empty time of day.
        raise ValueError("no hour")
    if named := _ZONE.search(text):
        with suppress(KeyError):
            their_zone = ZoneInfo(named[0])
    elif re.search(r"\b(UTC|GMT)(?![+-])", text):
        their_zone = UTC
    days = (number for number, day in enumerate(DAYS) if re.search(rf"\b{day[:3]}", text, re.IGNORECASE))
    day = next(days, 0 if weekday is None else (weekday - 1) % 7)
    today = datetime.now(their_zone or zone).replace(hour=hour or 0, minute=minute or 0)
    moment = (today + timedelta(days=(day - today.weekday()) % 7)).astimezone(zone)
    return DAYS[moment.weekday()][:3], f"{moment:%H:%M}"


def _alerts(node: Any) -> Iterator[Any]:
    """Yields the widest parts that hold one query each, since a frequency may lie beside, above or below its query."""
    queries = len(list(_strings(node, "query")))
    if queries == 1:
        yield node
    elif queries:
        for _, child in _children(node):
            yield from _alerts(child)


def _strings(node: Any, field: str) -> Iterator[str]:
    for key, value in _children(node):
        if isinstance(value, str) and key == field:
            yield value
        else:
            yield from _strings(value, field)


def _values(node: Any, field: str) -> Iterator[Any]:
    for key, value in _children(node):
        yield from [value] if key == field else _values(value, field)


def _leaves(node: Any, key: str) -> Iterator[tuple[str, str]]:
    node = int(node) if isinstance(node, float) and node.is_integer() else node
    if (isinstance(node, str | int) and node != "") or (key and node == {}):
        yield key, str(node or "").strip() or "0"
    for name, child in _children(node):
        yield from _leaves(child, name)


def _children(node: Any) -> list[tuple[str, Any]]:
    """Lists what a JSON object or array holds, under keys that are spelled alike in snake case and camel case."""
    if isinstance(node, dict):
        return [(re.sub("[^a-z]", "", key.lower()), value) for key, value in node.items()]
    return [("", one) for one in node] if isinstance(node, list) else []
