"""Works out what edits of a topic's query mean for its model, whose votes were cast under earlier queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from alertd.base.errors import QueryError
from alertd.domain.item import Item
from alertd.query.rule import Rule
from alertd.store import topic_versions
from alertd.store.database import Database
from alertd.workspace.roster import Topic

_MOST_EARLIER = 8  # queries

Matching = Callable[[Rule, Sequence[Item]], list[bool]]


class Opinion(NamedTuple):
    """A vote or a taught example."""

    item: Item
    relevant: bool
    at: float


class Edits(NamedTuple):
    widened: tuple[Rule, ...] = ()  # A hit that one of these earlier rules misses is still new to the reader.
    narrowed: tuple[Rule, ...] = ()  # The model may not bring back what one of these earlier rules matches.


def read_edits(db: Database, topic: Topic, opinions: Sequence[Opinion], matching: Matching) -> tuple[Edits, list[bool]]:
    """Returns the edits that still bind the model, and for each opinion whether an edit has overruled it."""
    items, overruled = [opinion.item for opinion in opinions], [False] * len(opinions)
    hits, narrowed, answers = matching(topic.rule, items), [], {}
    for rule, until in islice(_earlier_rules(db, topic), _MOST_EARLIER):
        hit_before = matching(rule, items)
        added = [row for row, hit in enumerate(hits) if hit and not hit_before[row]]
        for row in added:
            overruled[row] |= opinions[row].at < until and not opinions[row].relevant
        # What was added becomes ordinary once it has had as many votes as the query had before.
        if (later := sum(opinions[row].at >= until for row in added)) < sum(one.at < until for one in opinions):
            answers[rule] = later
        if not any(one.relevant and was and not hit for one, was, hit in zip(opinions, hit_before, hits, strict=True)):
            narrowed.append(rule)
    widened = tuple(rule for rule, later in answers.items() if later == min(answers.values()))
    return Edits(widened, tuple(narrowed)), overruled


def rules_of(topic: Topic, queries: Sequence[str]) -> tuple[Rule, ...]:
    """Parses earlier queries, and leaves out any that names a watchlist which is gone."""
    rules = []
    for query in queries:
        with suppress(QueryError):
            rules.append(topic.user.rule(query, topic.language))
    return tuple(rules)


def _earlier_rules(db: Database, topic: Topic) -> Iterator[tuple[Rule, float]]:
    """Yields the topic's other queries, the latest first, each with the time until which it held."""
    seen, until = {topic.query}, float("inf")
    for since, _, version in topic_versions.history(db, topic.id).changes if topic.query else ():
        if version.query not in seen:
            seen.add(version.query)
            yield from ((rule, until) for rule in rules_of(topic, [version.query]))
        until = since
