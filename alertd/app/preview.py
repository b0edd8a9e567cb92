"""Tries a query on the stored items, before it becomes a topic's rule."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from alertd.base.errors import QueryError
from alertd.deciding.intake import BACKLOG_AGE
from alertd.domain.item import StoredItem
from alertd.query.grammar import parse
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.store import votes
from alertd.store.database import Database
from alertd.workspace.roster import Topic, User
from alertd.workspace.search import Found, search

SAMPLE = 100  # matches that the estimate rests on
CHANGES = 10
VOTES_CHECKED = 300
ESTIMATE_DAYS = 30
_DAY = 86400


@dataclass(frozen=True, slots=True)
class Change:
    """What one query matches and another does not: liked items first, then the newest."""

    items: list[StoredItem]
    liked: int
    complete: bool  # or there may be more, further back


@dataclass(frozen=True, slots=True)
class Preview:
    rule: Rule
    found: Found
    per_day: float | None  # None while the stored items span too little time to tell
    added: Change | None = None  # these two are for an edit
    dropped: Change | None = None


def preview(
    db: Database, user: User, query: str, language: str, topic: Topic | None = None, limit: int = SAMPLE
) -> Preview:
    """With a `topic`, the query is an edit of that topic's own. Raises QueryError."""
    rule = user.rule(query, language)
    sources, topic_id = (topic.sources, topic.id) if topic else (None, 0)
    found = search(db, user, query, language, source_ids=sources, limit=max(limit, SAMPLE), topic_id=topic_id)
    rate = per_day(found, time.time())
    if topic is None or not topic.query or (topic.query.split(), topic.language) == (query.split(), language):
        return Preview(rule, found, rate)
    old = topic.rule
    liked = [vote.stored for vote in reversed(votes.of_topic(db, topic.id, user.id, VOTES_CHECKED)) if vote.relevant]
    was, now = _matching(old, liked), _matching(rule, liked)
    # Only the service could tell whether it would find a result again, unless the new query rules it out.
    now |= {one.id for one in liked if old.was_found(one.item) and not rule.ruled_out_by(one.item)}
    added = _change(db, topic, rule, old, [one for one in liked if one.id in now - was])
    dropped = _change(db, topic, old, rule, [one for one in liked if one.id in was - now])
    return Preview(rule, found, rate, added, dropped)


def per_day(found: Found, now: float) -> float | None:
    """How many matches a day have lately arrived."""
    if found.looked_back_to is None:
        return None
    times = sorted(_arrival(one) for one in found.items if not one.backlog)
    # A source's first poll brings days of items at once. The oldest few are left out, as stragglers.
    start = max(min([found.looked_back_to, *times[len(times) // 10 :][:1]]), now - ESTIMATE_DAYS * _DAY)
    if now - start < (_DAY if found.complete else 3600):
        return None
    return sum(moment >= start for moment in times) * _DAY / (now - start)


def _arrival(stored: StoredItem) -> float:
    published = stored.item.published.timestamp() if stored.item.published else stored.seen_at
    return published if 0 <= stored.seen_at - published <= BACKLOG_AGE.total_seconds() else stored.seen_at


def _change(db: Database, topic: Topic, within: Rule, without: Rule, liked: list[StoredItem]) -> Change:
    query = within.query
    if within.language == without.language:
        # As one query, the index can skip what both match. Two very long ones do not fit into one.
        with suppress(QueryError):
            parse(both := f"({within.query}) -({without.query})", topic.user.lists)
            query = both
    found = search(db, topic.user, query, within.language, source_ids=topic.sources, limit=CHANGES, topic_id=topic.id)
    changed = {one.id: one for one in (*found.items, *_results_ruled_out(db, topic, within, without))}
    left_out = _matching(without, list(changed.values())) | {one.id for one in liked}
    return Change(liked + [one for one in changed.values() if one.id not in left_out], len(liked), found.complete)


def _results_ruled_out(db: Database, topic: Topic, within: Rule, without: Rule) -> list[StoredItem]:
    """Lists what the topic's services found for one query, and the other's exclusions or filters would keep out."""
    if not (topic.searches and without.has_limits):
        return []
    found = search(db, topic.user, within.query, within.language, source_ids=topic.searches, limit=SAMPLE)
    return [one for one in found.items if without.ruled_out_by(one.item)][:CHANGES]


def _matching(rule: Rule, stored: Sequence[StoredItem]) -> set[int]:
    matches = Matcher([rule], rule.language).match([one.item for one in stored])
    return {one.id for one, matched in zip(stored, matches, strict=True) if matched}


def rounded(rate: float) -> str:
    """An estimate, with no more digits than it deserves."""
    return f"{float(f'{rate:.2g}'):,.0f}" if rate >= 10 else "under 0.1" if 0 < rate < 0.1 else f"{round(rate, 1):g}"
