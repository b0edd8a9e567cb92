"""Searches stored items. An index narrows and the matcher decides, so a query means what it means in a topic."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache

from alertd.domain.item import StoredItem
from alertd.query.entries import filter_mark, token
from alertd.query.keys import Demand
from alertd.query.matcher import Matcher
from alertd.query.narrowing import Narrowing, from_sources
from alertd.query.rule import query_key
from alertd.query.tree import clauses
from alertd.store import items, vocabulary
from alertd.store import search as index
from alertd.store.database import Database
from alertd.text.words import Word
from alertd.workspace.indexing import WORDS_AT_ONCE, pending_keys
from alertd.workspace.roster import User

# A search stops early, and says so, after this much fruitless reading: in characters, or their worth in other work.
EFFORT = 1_500_000
_EFFORT_PER_ITEM, _EFFORT_PER_ID = 300, 15
_MOST_LISTED = 200  # sources in an FTS5 expression
_SAMPLE, _MOST_OCCURRENCES = 200, 400_000


@dataclass(frozen=True, slots=True)
class Found:
    items: list[StoredItem]  # newest first
    before_id: int | None  # pass it to the next search to go on; None when nothing is left to look at
    looked_back_to: float | None  # `items` holds every match stored since then; None when there are no items at all

    @property
    def complete(self) -> bool:
        return self.before_id is None


def search(
    db: Database,
    user: User,
    query: str,
    language: str,
    *,
    source_ids: Collection[int] | None = None,
    before_id: int | None = None,
    since: float | None = None,
    limit: int = 50,
    topic_id: int | None = None,
) -> Found:
    """Finds the newest matches that the user may see. Raises `QueryError`.

    `since` is a time of storing. With a `topic_id`, which is 0 for a new topic, other topics' searches are left out.
    """
    rule = user.rule(query, language)
    matcher, tree = Matcher([rule], language), rule.tree
    end = items.next_id(db)
    scope = index.Scope(user.id, source_ids, min(end, before_id or end), since, clauses(tree), topic_id)
    expression = _narrowing(db, language).at_most(tree)
    expression = expression and f"({expression} OR marks: {filter_mark('found', query_key(query))})"
    if expression and source_ids is not None and len(source_ids) <= _MOST_LISTED:
        expression = f"{expression} AND {from_sources(source_ids)}"
    with closing(index.candidates(db, expression, scope)) as candidates:
        found, stopped_at = _sift(db, candidates, matcher, limit)
    reached = index.seen_at(db, stopped_at or 0, user.id)
    return Found(found, stopped_at, max(reached, since) if reached and since else reached)


def _sift(
    db: Database, candidates: Iterator[index.Block], matcher: Matcher, limit: int
) -> tuple[list[StoredItem], int | None]:
    found: list[StoredItem] = []
    effort = 0
    for ids, last_id, looked_at in candidates:
        while ids:
            count = min(max(limit + 1 - len(found), effort // 5000, 16), 256)
            piece, ids = ids[:count], ids[count:]
            stored = sorted(items.by_ids(db, piece).values(), key=lambda each: -each.id)
            for each, matched in zip(stored, matcher.match(each.item for each in stored), strict=True):
                if matched and len(found) == limit:
                    return found, each.id + 1
                found += [each] if matched else []
                effort += 0 if matched else _EFFORT_PER_ITEM + len(each.item.text) + len(each.item.title)
            if effort > EFFORT:
                return found, piece[-1]
        effort += _EFFORT_PER_ID * looked_at
        if effort > EFFORT:
            return found, last_id
    return found, None


def _narrowing(db: Database, language: str) -> Narrowing:
    # The first search in a language that no topic has used stems the whole vocabulary, once.
    while len((pending := pending_keys(db, language, WORDS_AT_ONCE))[1]) == WORDS_AT_ONCE:
        with db.write():
            vocabulary.add_keys(db, language, pending[0], pending[1][-1])
    unstored = pending[0]

    @cache
    def differing_tokens(key: str) -> list[str]:
        if key.startswith("%"):
            demand, words = Demand.of([key], language), vocabulary.words_containing(db, token(key[1:]))
            return [plain for written, plain in words if key in demand.offered_keys(Word(written))]
        first, last = (key[:-1], key[:-1] + chr(0x10FFFF)) if key.endswith("*") else (key, key)
        recent = unstored[bisect_left(unstored, (first,)) : bisect_left(unstored, (last + "\0",))]
        return vocabulary.tokens(db, language, first, last) + [plain for _, plain in recent]

    @cache
    def sample() -> tuple[str, float]:
        newest = index.newest_tokens(db, _SAMPLE)
        return "".join(newest), items.count(db) / max(1, len(newest))

    def is_everywhere(prefix: str) -> bool:
        text, scale = sample()
        return text.count(f" {prefix}") * scale > _MOST_OCCURRENCES

    return Narrowing(language, differing_tokens, is_everywhere, index.source_ids_by_name(db))
