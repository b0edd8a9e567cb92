"""Shows a reader the services that they may use, and asks some of them a query before it becomes a topic's."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from alertd.app.alertd import Alertd
from alertd.base.errors import AlertdError, ConfigError
from alertd.config.model import ServiceSettings
from alertd.config.searches import translation_for, usable_service
from alertd.domain.item import Item
from alertd.query.rule import Rule
from alertd.workspace.roster import User, search_source

PATIENCE_SECONDS = 8  # A reader waits this long for a service's turn.


@dataclass(frozen=True, slots=True)
class Answer:
    label: str
    queries: tuple[str, ...] = ()  # The service would be asked these, and has now been asked the first.
    whole: bool = False
    hits: tuple[Item, ...] = ()
    passed_over: int = 0  # This many results are no rule hits.
    problem: str | None = None


def services_of(app: Alertd, user: User) -> dict[str, ServiceSettings]:
    settings = app.roster.settings
    return {name: settings.service(name) for name in settings.service_names if settings.may_search(user.name, name)}


def check_services(app: Alertd, user: User, query: str, names: Iterable[str]) -> None:
    """Raises UsageError unless the user may ask each of the services this query. A wrong query raises QueryError."""
    for name in names:
        service = usable_service(app.roster.settings, user.name, name)
        translation_for(name, service, user.rule(query, user.language).tree)


def try_services(app: Alertd, user: User, rule: Rule, names: Iterable[str]) -> list[Answer]:
    """Makes one request to each service, and stores nothing."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(partial(_answer, app, user, rule), dict.fromkeys(names)))


def _answer(app: Alertd, user: User, rule: Rule, name: str) -> Answer:
    answer = Answer(name)
    try:
        service = usable_service(app.roster.settings, user.name, name)
        answer = Answer(service.label)
        answer = Answer(service.label, *translation_for(name, service, rule.tree))
        source = search_source(app.roster.settings, name, user, rule.query, rule.language)
        reading = app.poller.read_once(source, seconds=PATIENCE_SECONDS)
    except ConfigError:  # Its text names the operator's files and variables.
        return replace(answer, problem="the server cannot read this service's key; tell its operator")
    except AlertdError as error:
        return replace(answer, problem=str(error))
    items = [replace(one, source=name, language=service.language or one.language) for one in reading.entries.values()]
    hits = tuple(filter(rule.matches, items))
    return replace(answer, hits=hits, passed_over=len(items) - len(hits), problem=reading.flaw)
