"""Holds every running topic's query and `always`, in one matcher for each language."""

from collections import defaultdict
from collections.abc import Iterator

from alertd.config.loading import may_name_a_list
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.text.batch import Batch
from alertd.workspace.roster import Roster, Topic

Hit = tuple[Topic, int]  # and the item's row in its batch
_Askers = dict[str | Rule, list[tuple[Topic, bool]]]  # by query: the topics, and whether it is their `always`
_SPARE_QUERIES = 1000


class Rules:
    def __init__(self) -> None:
        self._roster: Roster | None = None
        self._languages: dict[str, _LanguageRules] = {}

    def hits(self, roster: Roster, batch: Batch) -> tuple[list[Hit], list[Hit]]:
        """Returns the hits of queries, and those of `always`."""
        if roster is not self._roster:
            self._follow(roster)
        hits: tuple[list[Hit], list[Hit]] = [], []
        for rules in self._languages.values():
            for row, askers in rules.matches(batch):
                source_id = batch.stored[row].source_id
                for topic, always in askers:
                    if topic.follows(source_id):
                        hits[always].append((topic, row))
        return hits

    def _follow(self, roster: Roster) -> None:
        wanted: dict[str, _Askers] = defaultdict(lambda: defaultdict(list))
        for topic in roster.topics.values():
            for query, always in ((topic.query, False), (topic.always, True)):
                if query and not topic.paused:
                    # Most queries name no list, and as plain text they keep no tree in memory.
                    asked = topic.user.rule(query, topic.language) if may_name_a_list(query) else query
                    wanted[topic.language][asked].append((topic, always))
        self._languages = {code: self._languages.get(code) or _LanguageRules(code) for code in wanted}
        for code, askers in wanted.items():
            self._languages[code].serve(askers)
        self._roster = roster


class _LanguageRules:
    def __init__(self, language: str) -> None:
        self._matcher = Matcher([], language)
        self._queries: list[str | Rule] = []
        self._askers: _Askers = {}
        # A search's results concern its own topic alone, however many others have the same query.
        self._askers_by_search: dict[int, _Askers] = {}

    def serve(self, askers: _Askers) -> None:
        """Compiles only new queries. Abandoned ones stay in the matcher until they, or their names, are many."""
        abandoned = [query for query in self._queries if query not in askers]
        lists = {watchlist for query in abandoned if isinstance(query, Rule) for watchlist in query.lists}
        if len(abandoned) + sum(len(watchlist.names) for watchlist in lists) // 20 > len(askers) + _SPARE_QUERIES:
            self._matcher, self._queries = Matcher([], self._matcher.language), []
        known = set(self._queries)
        new = [query for query in askers if query not in known]
        self._matcher.add(new)
        self._queries += new
        self._askers, self._askers_by_search = askers, {}
        for query, topics in askers.items():
            for topic, always in topics:
                for source_id in topic.searches:
                    self._askers_by_search.setdefault(source_id, {}).setdefault(query, []).append((topic, always))

    def matches(self, batch: Batch) -> Iterator[tuple[int, list[tuple[Topic, bool]]]]:
        rows, positions = self._matcher.pairs(batch.tokens(self._matcher.language))
        for row, position in zip(rows.tolist(), positions.tolist(), strict=True):
            concerned = self._askers_by_search.get(batch.stored[row].source_id, self._askers)
            if askers := concerned.get(self._queries[position]):
                yield row, askers
