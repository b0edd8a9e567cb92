"""Builds the address at which a service is asked for one page of results."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from alertd.config.model import ServiceSettings
from alertd.config.services import PLACEHOLDER


class SearchRequest(NamedTuple):
    """Describes one request to a service.

    Equal requests have equal replies. The times are whole days, so that topics ask alike.
    """

    query: str  # It is in the service's syntax.
    language: str
    today: date
    days: int  # The results are wanted from this many days back.
    position: int | str  # This is the page, offset or cursor.


def address_of(request: SearchRequest, service: ServiceSettings, key: str) -> str:
    """Fills in the placeholders, and adds the service's parameters to those that its `url` has itself."""
    values = {"query": request.query, "key": key, "language": request.language, "days": str(request.days)}
    days = {"since": request.today - timedelta(request.days), "until": request.today + timedelta(1)}

    def value(found: re.Match[str]) -> str:
        return _written_day(days[found[1]], found[2]) if found[1] in days else values.get(found[1], found[0])

    values["query"] = PLACEHOLDER.sub(value, service.query)
    url = urlsplit(PLACEHOLDER.sub(lambda found: quote(value(found), safe=""), service.url or ""))
    own = [(unquote(pair.partition("=")[0]), pair) for pair in url.query.split("&") if pair]
    templates = service.params | service.languages.get(request.language, {})
    added = {name: PLACEHOLDER.sub(value, one) for name, one in templates.items() if name not in dict(own)}
    if paging := service.paging.param:
        added[paging] = str(request.position)
    pairs = [pair for name, pair in own if name != paging]
    pairs += [f"{quote(name)}={quote(one, safe='')}" for name, one in added.items() if one]
    return url._replace(query="&".join(pairs)).geturl()


def _written_day(day: date, form: str | None) -> str:
    midnight = datetime.combine(day, time(), UTC)
    return str(int(midnight.timestamp())) if form == "unix" else midnight.strftime(form or "%Y-%m-%d")
