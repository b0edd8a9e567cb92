"""Narrows a topic's alerts by date and by vote, and hands them over as rows or as a spreadsheet."""

import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from alertd.app.spreadsheet import as_link, as_text, csv_chunks
from alertd.base.errors import UsageError
from alertd.base.wording import counted, shorten
from alertd.store import listings, reports
from alertd.store.list_filter import EVERYTHING, VOTED, ListFilter
from alertd.workspace.roster import Subscription
from alertd.workspace.workspace import Workspace

COLUMNS = ("date", "title", "outlet", "url", "text", "author", "source", "user", "topic", "verdict", "chance", "vote")
TEXT_CHARS = 1000
VOTE_NAMES = {None: "", False: "no", True: "yes"}
_HOST = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?(\[[^]]*\]|[^/?#:]+)", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")


def read_filter(timezone: str, name: str | None, since: str | None, until: str | None, voted: str | None) -> ListFilter:
    """Read the filters as a reader typed them. Both ends of the range are included, in the reader's time zone."""
    if voted and voted not in VOTED:
        raise UsageError(f"a vote to narrow by is one of: {', '.join(VOTED)}")
    start = _period(since, timezone)[0] if since else None
    end = _period(until, timezone)[1] if until else None
    if start is not None and end is not None and end <= start:
        raise UsageError(f"the range ends ({until}) before it begins ({since})")
    return ListFilter(name, start, end, voted or None)


def retention_notice(workspace: Workspace, subscription: Subscription, chosen: ListFilter) -> str | None:
    """Say that the range reaches further back than items are kept, if it does."""
    keep = workspace.roster.settings.storage.keep
    kept_since, start = time.time() - keep.total_seconds(), chosen.since
    if start is None:
        start = min(listings.listed_at(workspace.db, subscription.topic.id), chosen.before or time.time())
    if start >= kept_since:
        return None
    day = datetime.fromtimestamp(kept_since, ZoneInfo(subscription.user.timezone))
    span = counted(keep.days, "day") if keep.days else counted(keep.seconds // 3600, "hour")
    return (
        f"This server keeps items for {span}, so alerts from before {day.day} {day:%b %Y} may be missing, "
        "unless they were voted on."
    )


def decisions(
    workspace: Workspace, subscription: Subscription, chosen: ListFilter = EVERYTHING, text_chars: int = 0
) -> Iterator[sqlite3.Row]:
    return reports.decisions(workspace.db, subscription.id, subscription.user.id, chosen, text_chars)


def as_csv(workspace: Workspace, lists: Iterable[tuple[Subscription, ListFilter]], separator: str) -> Iterator[bytes]:
    def rows() -> Iterator[list[object]]:
        repeated = lru_cache(10_000)(lambda value: as_text(value, separator))
        for subscription, chosen in lists:
            zone, names = ZoneInfo(subscription.user.timezone), (subscription.user.name, subscription.name)
            for row in decisions(workspace, subscription, chosen, TEXT_CHARS + 1):
                opening = row["opening"]
                yield [
                    datetime.fromtimestamp(row["date"], zone).isoformat(" ")[:16],
                    as_text(row["title"], separator),
                    repeated(outlet(row["publisher"] or row["url"], row["source"])),
                    as_link(row["url"], separator),
                    as_text(f"{opening[:TEXT_CHARS]}…" if len(opening) > TEXT_CHARS else opening, separator),
                    *map(repeated, (row["author"], row["source"], *names)),
                    row["verdict"],
                    f"{row['probability']:.0%}",
                    VOTE_NAMES[row["relevant"]],
                    row["item_id"],
                ]

    return csv_chunks((*COLUMNS, "item_id"), rows(), separator)


def outlet(site_url: str, source: str) -> str:
    """Name who published an item: its site, or else the source that brought it."""
    return found[1].lower() if (found := _HOST.match(site_url)) else source


def _period(typed: str, timezone: str) -> tuple[float, float]:
    """Return the start and the end of the year, month, day or minute that is named."""
    zone, typed = ZoneInfo(timezone), typed.strip()
    with suppress(ValueError, OverflowError):
        if found := _YEAR_FIRST.fullmatch(typed):
            year, month, day = found.groups()
            start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=zone)
            end = start + timedelta(1) if day else (start + timedelta(31 if month else 366)).replace(day=1)
        elif re.match(r"\d{4}-\d\d-\d\d[T ]", typed):
            start = datetime.fromisoformat(typed)
            start = start.replace(tzinfo=start.tzinfo or zone)
            end = start.replace(second=0, microsecond=0) + timedelta(minutes=1)
        else:
            from alertd.sources.dates import read_date

            if (date := read_date(typed)) is None:
                raise ValueError(typed)
            start = datetime(date.year, date.month, date.day, tzinfo=zone)
            end = start + timedelta(1)
        return start.timestamp(), end.timestamp()
    raise UsageError(f"“{shorten(typed, 40)}” is not clear as a date; write one such as 2026-03-31, or 2026-03")
