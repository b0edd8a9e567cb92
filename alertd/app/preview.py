"""Tries a query on the stored items, before it becomes a topic's rule."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from alertd.app.alertd import Alertd
from alertd.base.errors import QueryError, UsageError
from alertd.deciding.intake import BACKLOG_AGE
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.store import items, samples, votes
from alertd.workspace.roster import Roster, Topic, User
from alertd.workspace.search import Found, search

SAMPLE = 100  # The estimate rests on this many matches, and as many changes are counted.
VOTES_CHECKED = 300
ESTIMATE_DAYS = 30
_MOST_COMPARED = 5000  # This many matches are read in search of changes that the index cannot find.
_DAY = 86400


class TopicDraft(NamedTuple):
    """Holds the settings that are being tried."""

    query: str
    language: str
    always: str | None = None
    exact: bool = False


@dataclass(frozen=True, slots=True)
class Difference:
    """Lists what an edit adds or drops: liked items first, then the newest."""

    items: list[StoredItem]
    liked: int
    complete: bool  # If not, there may be more further back.


@dataclass(frozen=True, slots=True)
class Preview:
    topic: Topic  # This is the topic as the draft would make it.
    found: Found
    per_day: float | None  # It is None while the stored items span too little time to tell.
    added: Difference | None = None  # These two are for an edit.
    dropped: Difference | None = None
    forecasts: dict[int, Assessment] = field(default_factory=dict)  # The topic would decide so, by item id.


def preview(app: Alertd, user: User, draft: TopicDraft, topic: Topic | None = None, limit: int = SAMPLE) -> Preview:
    """Tries a draft of a new topic, or with `topic` an edit of that one. Raises QueryError."""
    new, limit = _as_topic(user, draft, topic), max(limit, SAMPLE)
    found = _merged([_search(app, new, rule.query, limit) for rule in _rules(new)], limit)
    if topic is None or _wording(topic) == _wording(new):
        # Until it has learned, a topic alerts on all of its matches but spam.
        forecasts = _forecasts(app, topic or new, new, [one for one in found.items if topic or one.spam])
        return Preview(new, found, _alerts_a_day(found, forecasts), forecasts=forecasts)
    liked = [one.stored for one in reversed(votes.of_topic(app.db, topic.id, user.id, VOTES_CHECKED)) if one.relevant]
    added, dropped = _change(app, new, topic, liked, limit), _change(app, topic, new, liked, limit)
    dropped = replace(dropped, items=[*dropped.items, *_ruled_out(app, topic, new)])
    forecasts = _forecasts(app, topic, new, [*found.items, *added.items, *dropped.items])
    # The lists say what would be decided, in which the topic's votes have their say.
    alerts = {item_id for item_id, forecast in forecasts.items() if forecast.verdict == "alert"}
    added, dropped = _without(added, forecasts.keys() - alerts), _without(dropped, alerts)
    return Preview(new, found, _alerts_a_day(found, forecasts), added, dropped, forecasts)


def viewer(roster: Roster, name: str | None, topic: Topic | None) -> User:
    """Chooses whose sources a command's preview reads. With several users and none named, it is the shared ones."""
    if topic and name not in (None, topic.user.name):
        raise UsageError(f"{topic.path} is not a topic of {name}")
    if topic or name:
        return topic.user if topic else roster.user(name or "")
    if len(roster.users) == 1:
        return next(iter(roster.users.values()))
    nobody: frozenset[int] = frozenset()
    return User(0, "", "", "UTC", "en", "instant", (), nobody, nobody, {})  # no private source lists this id


def matching(topic: Topic, stored: Sequence[StoredItem]) -> set[int]:
    """Returns the ids of the items that the topic's query or its `always` matches."""
    matches = Matcher(_rules(topic), topic.language).match([one.item for one in stored])
    return {one.id for one, matched in zip(stored, matches, strict=True) if matched}


def per_day(found: Found, now: float) -> float | None:
    """Estimates how many matches a day have lately arrived."""
    if found.looked_back_to is None:
        return None
    times = sorted(_arrival(one) for one in found.items if not one.backlog)
    # A source's first poll brings days of items at once. The oldest few are left out, as stragglers.
    start = max(min([found.looked_back_to, *times[len(times) // 10 :][:1]]), now - ESTIMATE_DAYS * _DAY)
    if now - start < (_DAY if found.complete else 3600):
        return None
    return sum(moment >= start for moment in times) * _DAY / (now - start)


def _alerts_a_day(found: Found, forecasts: dict[int, Assessment]) -> float | None:
    """Estimates the matches a day, less the share of them that would be held back or asked about."""
    rate, withheld = per_day(found, time.time()), {id for id, one in forecasts.items() if one.verdict != "alert"}
    return rate and rate * sum(one.id not in withheld for one in found.items) / len(found.items)


def rounded(rate: float) -> str:
    """Writes an estimate with no more digits than it deserves."""
    return f"{float(f'{rate:.2g}'):,.0f}" if rate >= 10 else "under 0.1" if 0 < rate < 0.1 else f"{round(rate, 1):g}"


def _as_topic(user: User, draft: TopicDraft, topic: Topic | None) -> Topic:
    base = topic or Topic(0, user, "", "", "", "learn", None, None, None, "auto", False)
    mode: Literal["learn", "exact"] = "exact" if draft.exact else "learn"
    return replace(base, query=draft.query, language=draft.language, always=draft.always or None, mode=mode)


def _rules(topic: Topic) -> list[Rule]:
    return [rule for rule in (topic.rule, topic.always_rule) if rule.query]


def _wording(topic: Topic) -> tuple[object, ...]:
    return topic.query.split(), (topic.always or "").split(), topic.language


def _search(app: Alertd, topic: Topic, query: str, limit: int, before_id: int | None = None) -> Found:
    source_ids = set(filter(topic.follows, app.roster.sources)) if topic.left_out else topic.sources
    asked = topic.user, query, topic.language
    return search(app.db, *asked, source_ids=source_ids, before_id=before_id, limit=limit, topic_id=topic.id)


def _merged(searches: Sequence[Found], limit: int) -> Found:
    """Joins searches, as far back as all of them have looked."""
    shortest = max(searches, key=lambda found: found.before_id or 0, default=Found([], None, None))
    joined = _newest_first(one for found in searches for one in found.items if one.id >= (shortest.before_id or 0))
    if len(joined) > limit:
        return Found(joined[:limit], joined[limit - 1].id, joined[limit - 1].seen_at)
    return replace(shortest, items=joined)


def _change(app: Alertd, within: Topic, without: Topic, liked: list[StoredItem], limit: int) -> Difference:
    """Finds what one version of a topic matches and the other does not."""
    found = _merged([_unmatched(app, within, rule, without, limit) for rule in _rules(within)], limit)
    changed, liked_ids = matching(within, liked) - matching(without, liked), {one.id for one in liked}

    def is_known(one: StoredItem) -> bool:
        """Tells whether the other query's answer can be known here.

        Only a service could tell whether it would find its result again, unless that query rules it out.
        """
        return not (without.query and within.rule.was_found(one.item)) or bool(without.rule.ruled_out_by(one.item))

    first = [one for one in liked if one.id in changed and is_known(one)]
    rest = [one for one in found.items if one.id not in liked_ids and is_known(one)]
    return Difference(first + rest, len(first), found.complete)


def _unmatched(app: Alertd, within: Topic, rule: Rule, without: Topic, limit: int) -> Found:
    query, others = rule.query, [other.query for other in _rules(without)]
    if within.language == without.language:
        if query in others:
            return Found([], None, None)
        # As one query, the index can skip what both match. Very long ones do not fit into one.
        with suppress(QueryError):
            query = within.user.rule(" -".join(f"({one})" for one in (query, *others)), within.language).query
    kept, compared, found = list[StoredItem](), 0, None
    while found is None or (found.items and found.before_id and len(kept) <= limit and compared < _MOST_COMPARED):
        found = _search(app, within, query, max(limit, compared), found.before_id if found else None)
        also = matching(without, found.items)
        kept += [one for one in found.items if one.id not in also]
        compared += len(found.items)
    return replace(found, items=kept)


def _ruled_out(app: Alertd, old: Topic, new: Topic) -> list[StoredItem]:
    """Finds recent items that the model or a service found beyond the query, and that the edit rules out."""
    if not new.rule.has_limits:
        return []
    stored = list(items.by_ids(app.db, samples.discoveries(app.db, old.id, SAMPLE)).values())
    if old.searches and old.query:
        stored += search(app.db, old.user, old.query, old.language, source_ids=old.searches, limit=SAMPLE).items
    lost = (one for one in stored if new.rule.ruled_out_by(one.item) and not old.rule.ruled_out_by(one.item))
    return [one for one in lost if old.follows(one.source_id)]


def _forecasts(app: Alertd, old: Topic, new: Topic, stored: list[StoredItem]) -> dict[int, Assessment]:
    stored = _newest_first(stored)
    pairs = zip(stored, app.decider.forecast(old, new, stored), strict=True)
    return {one.id: each.of_spam() if one.spam and each.verdict else each for one, each in pairs}


def _without(change: Difference, item_ids: Collection[int]) -> Difference:
    """Leaves out these items, but never a liked one, since the reader must hear that the query no longer has it."""
    liked = change.items[: change.liked]
    rest = (one for one in change.items if one.id not in item_ids and one not in liked)
    return replace(change, items=[*liked, *_newest_first(rest)])


def _newest_first(stored: Iterable[StoredItem]) -> list[StoredItem]:
    return sorted({one.id: one for one in stored}.values(), key=lambda one: -one.id)


def _arrival(stored: StoredItem) -> float:
    published = stored.item.published.timestamp() if stored.item.published else stored.seen_at
    return published if 0 <= stored.seen_at - published <= BACKLOG_AGE.total_seconds() else stored.seen_at
