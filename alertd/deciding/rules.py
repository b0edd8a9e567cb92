"""Holds every running topic's query and `always`, in one matcher for each language."""

from collections import defaultdict

import numpy as np

from alertd.config.loading import may_name_a_list
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.text.batch import Batch
from alertd.text.ragged import Ints, Ragged
from alertd.workspace.roster import Roster, Topic

Hits = Ints  # Each row holds an item's row in its batch, and a topic's id.
_Asker = tuple[str | Rule, Topic, bool]  # a query, its topic, and whether it is the topic's `always`
_SPARE_QUERIES = 1000


class Rules:
    def __init__(self) -> None:
        self._roster: Roster | None = None
        self._languages: dict[str, _LanguageRules] = {}

    def hits(self, roster: Roster, batch: Batch) -> tuple[Hits, Hits]:
        """Returns the hits of queries, and those of `always`."""
        if roster is not self._roster:
            self._follow(roster)
        found = np.hstack([np.zeros((3, 0), int), *(one.hits(roster, batch) for one in self._languages.values())])
        return found[:2, found[2] == 0].T, found[:2, found[2] == 1].T

    def _follow(self, roster: Roster) -> None:
        wanted: dict[str, list[_Asker]] = defaultdict(list)
        for topic in roster.topics.values():
            for query, always in ((topic.query, False), (topic.always, True)):
                if query and not topic.paused:
                    # Most queries name no list, and as plain text they keep no tree in memory.
                    asked = topic.user.rule(query, topic.language) if may_name_a_list(query) else query
                    wanted[topic.language].append((asked, topic, always))
        self._languages = {code: self._languages.get(code) or _LanguageRules(code) for code in wanted}
        for code, askers in wanted.items():
            self._languages[code].serve(askers)
        self._roster = roster


class _LanguageRules:
    def __init__(self, language: str) -> None:
        self._matcher = Matcher([], language)
        self._positions: dict[str | Rule, int] = {}

    def serve(self, askers: list[_Asker]) -> None:
        """Compiles only new queries. Abandoned ones stay in the matcher until they, or their names, are many."""
        queries = dict.fromkeys(query for query, _, _ in askers)
        abandoned = [query for query in self._positions if query not in queries]
        lists = {watchlist for query in abandoned if isinstance(query, Rule) for watchlist in query.lists}
        if len(abandoned) + sum(len(watchlist.names) for watchlist in lists) // 20 > len(queries) + _SPARE_QUERIES:
            self._matcher, self._positions = Matcher([], self._matcher.language), {}
        new = [query for query in queries if query not in self._positions]
        self._positions.update(zip(new, self._matcher.add(new), strict=True))
        table = [(self._positions[query], topic.id, always, topic.sources is None) for query, topic, always in askers]
        positions, self._topic_ids, self._is_always, self._follows_all = np.array(table).T.copy()
        self._askers = Ragged.grouping(positions, np.arange(len(askers)), len(self._positions))
        self._searchers = {source_id: topic.id for _, topic, _ in askers for source_id in topic.searches}

    def hits(self, roster: Roster, batch: Batch) -> Ints:
        """Returns the item rows of the hits, their topic ids, and whether each is of an `always`."""
        rows, positions = self._matcher.pairs(batch.tokens(self._matcher.language))
        matches, askers = self._askers.lookup(positions)
        rows, topic_ids, sources = rows.take(matches), self._topic_ids.take(askers), [s.source_id for s in batch.stored]
        # A topic that names no sources follows every public one, which no search is. It is asked about the rest.
        follows = np.array([id not in roster.private_sources for id in sources], int).take(rows)
        follows &= self._follows_all.take(askers)
        # A search's results concern its own topic alone, however many others have the same query. No id is 0.
        searchers = np.array([self._searchers.get(id, 0) for id in sources], int).take(rows)
        open_cases = ((follows == 0) & ((searchers == 0) | (searchers == topic_ids))).nonzero()[0]
        cases = zip(rows[open_cases].tolist(), topic_ids[open_cases].tolist(), strict=True)
        follows[open_cases] = [roster.topics[id].follows(sources[row]) for row, id in cases]
        return np.array([rows, topic_ids, self._is_always.take(askers)]).compress(follows, axis=1)
