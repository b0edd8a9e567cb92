"""Asks a server whether a feed has changed, and reads what it says about asking again."""

import re
from collections.abc import Mapping
from typing import Any

from alertd.sources.dates import read_date
from alertd.sources.fingerprints import digest
from alertd.sources.http.client import Response

Cursor = dict[str, Any]  # etag, modified, digest, and whole_at: when the body last came

TRUST_SECONDS = 86400  # a server's "not modified" is checked this often, since some say it for ever
_CLOCK_ERROR = 60
_AGE = re.compile(r'\s*"?(\d{1,12})', re.A)
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{1,12})', re.I | re.A)


def conditions(cursor: Cursor, now: float) -> dict[str, str]:
    if not 0 <= now - cursor.get("whole_at", 0) < TRUST_SECONDS:
        return {}
    headers = {"If-None-Match": cursor.get("etag"), "If-Modified-Since": cursor.get("modified")}
    return {name: value for name, value in headers.items() if value}


def next_cursor(cursor: Cursor, response: Response, now: float) -> Cursor:
    if response.ok:
        cursor = {"digest": digest(response.body), "whole_at": now}
    headers = response.headers
    etag, modified = (
        headers.get(name, cursor.get(key)) for name, key in (("etag", "etag"), ("last-modified", "modified"))
    )
    # Sent back, a date in the future would get "not modified" until that day.
    date = read_date(modified or "")
    believable = date and date.timestamp() <= min(now, _server_time(headers, now)) + _CLOCK_ERROR
    return cursor | {"etag": etag, "modified": modified if believable else None}


def fresh_for(headers: Mapping[str, str]) -> float:
    """Returns the seconds that are left of `max-age`, less the time that the answer has lain in a cache."""
    control, age = headers.get("cache-control", ""), _AGE.match(headers.get("age", ""))
    found = _MAX_AGE.search(control)
    if not found or re.search("no-cache|no-store", control, re.I):
        return 0
    return max(0, int(found[1]) - (int(age[1]) if age else 0))


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """Returns the seconds to wait. A date is measured on the server's own clock."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d*)?", value):
        return float(value[:12])
    date = read_date(value)
    return max(0, date.timestamp() - _server_time(headers, now)) if date else 0


def _server_time(headers: Mapping[str, str], now: float) -> float:
    date = read_date(headers.get("date", ""))
    return date.timestamp() if date else now
