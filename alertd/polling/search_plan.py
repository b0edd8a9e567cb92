"""Works out what the topics ask each service, which of them ask alike, and how often that fits the service's pace."""

from collections import defaultdict
from functools import cached_property

from alertd.config.model import ServiceSettings
from alertd.config.searches import translation_for
from alertd.query.translation import Translation
from alertd.workspace.roster import Roster, Source

DAY = 86400
_HEADROOM = 1.25  # Further pages and previews need their share of the pace.


class SearchPlan:
    """Holds the plan for one roster."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster

    def translation(self, source: Source) -> Translation:
        assert source.search
        search = source.search
        return translation_for(search.service, search.settings, search.owner.rule(search.query, search.language).tree)

    def askers(self, source: Source, query: str) -> set[int]:
        """Returns the ids of the searches that send the same query to the same service."""
        assert source.search
        return self._askers.get(source.search.service, {}).get(_question(source, query), set())

    def interval(self, service: str) -> float:
        """Returns the seconds between two polls of each of the service's searches, at which they all fit."""
        settings = self.roster.settings.service(service)
        return max(settings.every.total_seconds(), self.requests(service) * _seconds_each(settings) * _HEADROOM)

    def requests(self, service: str) -> int:
        return len(self._askers.get(service, ()))

    @cached_property
    def _askers(self) -> dict[str, dict[tuple[str, str], set[int]]]:
        askers: dict[str, dict[tuple[str, str], set[int]]] = defaultdict(lambda: defaultdict(set))
        for source in self.roster.sources.values():
            if source.search:
                for query in self.translation(source).queries:
                    askers[source.search.service][_question(source, query)].add(source.id)
        return askers


def sent_language(source: Source) -> str:
    """Returns the topic's language if the service is told of it. Otherwise topics in two languages ask alike."""
    assert source.search
    settings, language = source.search.settings, source.search.language
    return language if language in settings.languages or settings.uses("language") else ""


def _question(source: Source, query: str) -> tuple[str, str]:
    return query, sent_language(source)


def _seconds_each(settings: ServiceSettings) -> float:
    return max(settings.pace.total_seconds() if settings.pace else 0, DAY / (settings.daily_limit or DAY**2))
