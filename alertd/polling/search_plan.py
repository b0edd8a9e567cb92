"""Works out what the topics ask each service, which of them ask alike, and how often that fits the service's pace."""

from collections import defaultdict
from collections.abc import Iterator

from alertd.config.loading import Config
from alertd.config.model import ServiceSettings
from alertd.config.searches import translation_for
from alertd.query.grammar import parse

DAY = 86400
_HEADROOM = 1.25  # Further pages and previews need their share of the pace.


class SearchPlan:
    """Holds the plan for one config."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._askers: dict[str, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
        for user, name, topic in config.topics():
            if topic.search and not (topic.paused and len(config.topic_readers(user, name)) == 1):
                tree = parse(topic.query, config.lists_of(user))
                for service in topic.search:
                    settings = config.settings.service(service)
                    language = sent_language(settings, topic.language or config.settings.users[user].language)
                    for query in translation_for(service, settings, tree).queries:
                        self._askers[service][query, language].add(f"{user}/{name}/{service}")

    def askers(self, service: str, query: str, language: str) -> set[str]:
        """Names the searches that send this query to the service."""
        return self._askers.get(service, {}).get((query, language), set())

    def interval(self, service: str) -> float:
        """Returns the seconds between two polls of each of the service's searches, at which they all fit."""
        settings = self.config.settings.service(service)
        each = max(settings.pace.total_seconds() if settings.pace else 0, DAY / (settings.daily_limit or DAY**2))
        return max(settings.every.total_seconds(), len(self._askers.get(service, ())) * each * _HEADROOM)

    def warnings(self) -> Iterator[str]:
        for service in self._askers:
            seconds, settings = self.interval(service), self.config.settings.service(service)
            if seconds > settings.every.total_seconds():
                yield slowed_down(settings, seconds)


def sent_language(settings: ServiceSettings, language: str) -> str:
    """Returns the topic's language if the service is told of it. Otherwise topics in two languages ask alike."""
    return language if language in settings.languages or settings.uses("language") else ""


def slowed_down(settings: ServiceSettings, seconds: float) -> str:
    units = ((DAY, "days"), (3600, "hours"), (60, "minutes"))
    size, unit = next((one for one in units if seconds >= 2 * one[0]), (1, "seconds"))
    slowed = f"each is slowed down to once in {seconds / size:.0f} {unit}"
    return f"the searches do not all fit the pace of {settings.label}, so {slowed}"
