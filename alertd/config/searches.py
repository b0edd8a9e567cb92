"""Checks what a topic's `search` names: that each service is there, is open to the user, and can take the query."""

from typing import TYPE_CHECKING

from alertd.base.errors import UsageError
from alertd.config.model import ServiceSettings, Settings
from alertd.config.services import shipped_tables
from alertd.config.values import did_you_mean
from alertd.query.syntaxes import SYNTAXES

if TYPE_CHECKING:
    from alertd.query.translation import Translation
    from alertd.query.tree import Node


def usable_service(settings: Settings, user: str, name: str) -> ServiceSettings:
    """Returns the service, or raises UsageError with the reason why this user cannot ask it."""
    if name in shipped_tables() and name not in settings.service_names:
        raise UsageError(f'{name} needs your instance: set url = "https://HOST/search" in [services.{name}]')
    if name not in settings.service_names:
        known = [one for one in settings.service_names if settings.may_search(user, one)]
        hint = did_you_mean(name, known) or f"; use one of {', '.join(known)}"
        raise UsageError(f"there is no service {name!r}{hint}")
    if not settings.may_search(user, name):
        raise UsageError(f"the service {name!r} is open only to its `users`, and they do not include {user!r}")
    return settings.service(name)


def translation_for(name: str, service: ServiceSettings, tree: "Node") -> "Translation":
    """Returns what the service is asked for a query, or raises UsageError with the reason why it cannot be asked."""
    from alertd.query.translation import translate
    from alertd.query.tree import Filter, clauses, leaves

    has_language = service.language or "language" in service.select or service.type in (None, "feed")

    def never_passes(leaf: "Node", sought: bool) -> bool:
        if not (sought and isinstance(leaf, Filter)):
            return False
        return leaf.value != name.casefold() if leaf.field == "source" else leaf.field == "lang" and not has_language

    try:
        if not any(leaves(tree)):
            raise UsageError("the topic has none")
        for parts in (list(leaves(clause)) for clause in clauses(tree)):
            if isinstance(first := parts[0][0], Filter) and all(never_passes(*part) for part in parts):
                raise UsageError(f"{first.field}:{first.value} would rule out all of its results")
        return translate(tree, SYNTAXES[service.syntax])
    except UsageError as cause:
        raise UsageError(f"{service.label} cannot be asked this query: {cause}") from None
