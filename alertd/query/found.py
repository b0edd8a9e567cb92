"""Counts a search service's result as a hit of the query that it answers, since the service saw text that we do not."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence

from alertd.domain.item import Item
from alertd.query.rule import Rule, query_key


class FoundHits:
    """Finds such hits among many queries. It reads the queries only once a service's result comes."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._unread: list[tuple[int, str | Rule]] = []
        self._by_key: dict[str, list[tuple[int, str | Rule]]] = defaultdict(list)
        self._lock = threading.Lock()

    def add(self, positions: Iterable[int], queries: Iterable[str | Rule]) -> None:
        with self._lock:
            self._unread += zip(positions, queries, strict=True)

    def pairs(self, items: Sequence[Item]) -> list[tuple[int, int]]:
        """Returns the item row and the query position of each hit."""
        if not (rows := [row for row, item in enumerate(items) if item.found_by]):
            return []
        with self._lock:
            for position, query in self._unread:
                self._by_key[query_key(query if isinstance(query, str) else query.query)].append((position, query))
            self._unread = []
        asked = [(row, *one) for row in rows for one in self._by_key.get(items[row].found_for, ())]
        queries = {query for _, _, query in asked}
        rules = {query: Rule(query, self._language) if isinstance(query, str) else query for query in queries}
        return [(row, position) for row, position, query in asked if not rules[query].ruled_out_by(items[row])]
