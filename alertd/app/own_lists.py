"""Lets a reader keep watchlists of their own, which are written into the config under their name."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from alertd.app.alertd import Alertd
from alertd.app.own_config import Changes, EditConflict, edited, editing_own
from alertd.base.errors import QueryError, UsageError
from alertd.config.document import Key
from alertd.config.edit import is_writable
from alertd.config.searches import translation_for
from alertd.config.values import EVERYONE, Name, explaining_validation
from alertd.config.watchlists import LoadedList
from alertd.query.rule import Rule
from alertd.query.watchlist import Lists, Watchlist
from alertd.workspace.roster import Topic, User

MAX_LISTS = 100


@dataclass(frozen=True, slots=True)
class UsableList:
    loaded: LoadedList
    topics: list[Topic]  # the reader's own that name it
    editable: bool


def usable_lists(app: Alertd, user: User) -> dict[str, UsableList]:
    """Gives the lists that a reader's queries may name, by their case-folded names."""
    roster = app.roster
    topics = roster.topics_of(user)
    return {
        folded: UsableList(
            one,
            [topic for topic in topics if one.watchlist in (*topic.rule.lists, *topic.always_rule.lists)],
            one.owner == user.name and not one.settings.file and may_write_list(app, user, one.watchlist.name),
        )
        for folded, one in sorted(roster.config.loaded_lists_of(user.name).items())
    }


def may_write_list(app: Alertd, user: User, name: str = "") -> bool:
    return is_writable(app.roster.config.file_of(*_key(user, name)))


def list_values(watchlist: Watchlist, shared: bool) -> dict[str, object]:
    """Returns what a list's form shows, with a hash for the names. The form hands it back as `shown`."""
    return {"names": watchlist.version, "searchable": watchlist.searchable, "shared": shared}


def save_list(
    app: Alertd, user: User, name: str, names: list[str], shown: Changes | None, *, searchable: bool, shared: bool
) -> None:
    """Makes a list, or writes what a form changed from what it had `shown`. Raises EditConflict.

    With `shared`, the list may stand in topics that colleagues follow.
    """
    with explaining_validation():
        TypeAdapter(Name).validate_python(name)
    try:
        watchlist = Watchlist(name, names, searchable)
    except ValueError as problem:
        raise UsageError(str(problem)) from None
    with editing_own(app, user) as edit:
        lists, users = app.roster.users[user.id].lists, None
        if shown is not None:
            loaded = _own(app, user, name)
            users, (watchlist, shared) = loaded.settings.users, _merged(loaded, shown, watchlist, shared)
        elif name.casefold() in lists:
            twin = edit.config.lists.get(user.name, {}).get(name.casefold())
            if twin and list_values(twin.watchlist, bool(twin.settings.users)) == list_values(watchlist, shared):
                return  # A double click asks twice.
            raise UsageError(f"there is already a list named “{name}”")
        elif len(edit.config.lists.get(user.name, ())) >= MAX_LISTS:
            raise UsageError(f"you have {MAX_LISTS} lists, which is the most that this page makes")
        _check_topics(app, user, {**lists, name.casefold(): watchlist})
        options = {"searchable": watchlist.searchable, "users": shared and (users or EVERYONE)}
        edit.set(_key(user, name), {key: value for key, value in options.items() if value} | {"names": watchlist.names})


def _merged(loaded: LoadedList, shown: Changes, typed: Watchlist, shared: bool) -> tuple[Watchlist, bool]:
    """Keeps what the form left alone as it is now, whoever has changed it since."""
    stored = loaded.watchlist
    current, changes = list_values(stored, bool(loaded.settings.users)), edited(shown, list_values(typed, shared))
    if "names" in changes and stored.version not in (shown.get("names", stored.version), typed.version):
        raise EditConflict({"names": list(stored.names)})
    saved = current | changes
    names = typed.names if "names" in changes else stored.names
    return Watchlist(stored.name, names, bool(saved["searchable"])), bool(saved["shared"])


def delete_list(app: Alertd, user: User, name: str) -> None:
    with editing_own(app, user) as edit:
        _own(app, user, name)
        if topics := usable_lists(app, app.roster.users[user.id])[name.casefold()].topics:
            raise UsageError(f"take the list out of your topics first: {', '.join(topic.name for topic in topics)}")
        edit.remove(_key(user, name))


def _own(app: Alertd, user: User, name: str) -> LoadedList:
    loaded = app.roster.config.lists.get(user.name, {}).get(name.casefold())
    if not loaded or loaded.watchlist.name != name or loaded.settings.file:
        raise UsageError(f"you have no list named “{name}” that this page can change")
    return loaded


def _check_topics(app: Alertd, user: User, lists: Lists) -> None:
    for topic in app.roster.topics_of(user):
        try:
            tree = Rule(topic.query, topic.language, lists).tree
            Rule(topic.always or "", topic.language, lists)
            for name in topic.search:
                translation_for(name, app.roster.settings.service(name), tree)
        except (QueryError, UsageError) as error:
            cause = error.hint.rstrip(".") if isinstance(error, QueryError) else error
            raise UsageError(f"your topic {topic.name} could not use this list. {cause}") from None


def _key(user: User, name: str) -> Key:
    return "users", user.name, "lists", name
