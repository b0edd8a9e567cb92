"""Asks a server whether a feed has changed, and reads what it says about asking again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from alertd.sources.dates import read_date
from alertd.sources.http.client import Response

Cursor = dict[str, Any]  # etag, modified, digest, ttl, and whole_at: when the body last came

ACCEPT = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5"
TRUST_SECONDS = 86400  # a server's "not modified" is checked this often, since some say it for ever
_CLOCK_ERROR = 60
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{1,12})', re.I | re.A)


@dataclass(frozen=True, slots=True)
class Fetched:
    cursor: Cursor
    body: str | None = None  # in base64; None if it is as it was
    url: str = ""  # after redirects
    content_type: str = ""
    max_age: float = 0
    status: int = 200
    refusal: str | None = None
    retry_after: float = 0


def conditions(cursor: Cursor, now: float) -> dict[str, str]:
    if not 0 <= now - cursor.get("whole_at", 0) < TRUST_SECONDS:
        return {}
    headers = {"If-None-Match": cursor.get("etag"), "If-Modified-Since": cursor.get("modified")}
    return {name: value for name, value in headers.items() if value}


def next_cursor(cursor: Cursor, response: Response, now: float) -> Cursor:
    if response.ok:
        cursor = {"digest": digest(response.body), "whole_at": now, "ttl": cursor.get("ttl", 0)}
    headers = response.headers
    etag, modified = (
        headers.get(name, cursor.get(key)) for name, key in (("etag", "etag"), ("last-modified", "modified"))
    )
    # Sent back, a date in the future would get "not modified" until that day.
    date = read_date(modified or "")
    believable = date and date.timestamp() <= min(now, _server_time(headers, now)) + _CLOCK_ERROR
    return cursor | {"etag": etag, "modified": modified if believable else None}


def digest(body: bytes) -> str:
    return sha256(body).hexdigest()[:32]


def max_age(headers: Mapping[str, str]) -> float:
    control = headers.get("cache-control", "")
    found = _MAX_AGE.search(control)
    return int(found[1]) if found and not re.search("no-cache|no-store", control, re.I) else 0


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """In seconds. A date is measured on the server's own clock."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d*)?", value):
        return float(value[:12])
    date = read_date(value)
    return max(0, date.timestamp() - _server_time(headers, now)) if date else 0


def _server_time(headers: Mapping[str, str], now: float) -> float:
    date = read_date(headers.get("date", ""))
    return date.timestamp() if date else now
