"""Starts a topic from a query in one step."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from alertd.app.alertd import Alertd
from alertd.app.edit_config import editing
from alertd.app.import_export.adding import choose_user
from alertd.app.import_export.naming import FreeNames, topic_name
from alertd.app.import_export.operators import check_operators
from alertd.app.try_services import check_services
from alertd.base.errors import UsageError
from alertd.config.values import Language, Name, explaining_validation
from alertd.query.grammar import parse
from alertd.workspace.roster import Topic


def watch(
    app: Alertd, user_name: str | None, query: str, search: Sequence[str], name: str | None, language: str | None
) -> tuple[Topic, bool]:
    """Writes the topic, or adds the services to the one that has this query. Returns it, and whether it is new."""
    with editing(app) as edit:
        roster, user = app.roster, choose_user(app.roster, user_name)
        check_operators(query, {*search, *(source.item_source.casefold() for source in roster.sources_of(user))})
        parse(query, user.lists)
        check_services(app, user, query, search)
        with explaining_validation():
            language = TypeAdapter(Language | None).validate_python(language)
        alike = (one for one in roster.topics_of(user) if one.query.split() == query.split())
        same = (one for one in alike if language in (None, one.language))
        taken, parent = roster.settings.users[user.name].topics, ("users", user.name, "topics")
        if known := next((one for one in same if name in (None, one.name)), None):
            name = known.name
            if not set(search) <= set(known.search):
                edit.set((*parent, name, "search"), list(dict.fromkeys([*known.search, *search])))
        elif name in taken:
            raise UsageError(f"{user.name} already has a topic {name!r} with another query; choose another --name")
        else:
            name = FreeNames(taken).new(topic_name(query, "")) if name is None else name
            with explaining_validation():
                TypeAdapter(Name).validate_python(name)
            asks = {"search": list(dict.fromkeys(search))} if search else {}
            own = {"language": language} if language not in (None, user.language) else {}
            edit.add(parent, {name: {"query": query.strip(), **own, **asks}})
    return app.roster.topic(user.name, name), known is None
