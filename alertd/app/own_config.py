"""Makes a reader's changes to the config: to the keys listed here, under their own name."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import TypeAdapter

from alertd.app.alertd import Alertd
from alertd.app.edit_config import editing
from alertd.app.forget import Forgetting, forget
from alertd.app.try_services import check_services
from alertd.base.errors import ConfigError, UsageError
from alertd.base.wording import shorten
from alertd.config.document import Key
from alertd.config.edit import Edit, is_writable
from alertd.config.model import TopicSettings, UserSettings
from alertd.config.sharing import TopicName
from alertd.config.values import Name, explaining_validation
from alertd.domain.schedule import parse_schedule
from alertd.store import atom_feeds, erasure, examples, listings
from alertd.workspace.roster import RefusedFollow, Subscription, Topic, User

log = logging.getLogger(__name__)

TOPIC_KEYS = frozenset({"query", "always", "mode", "group", "digest", "language", "paused", "search"})
USER_KEYS = frozenset({"timezone", "digest", "language"})
MAX_TOPICS = 1000
REPEAT_SECONDS = 60
_LABELS = {
    "always": "“Always alert on”",
    "digest": "the schedule",
    "timezone": "the time zone",
    "search": "the choice of services",
    "shared_with": "who may follow it",
    "names": "the list",
}

Changes = Mapping[str, Any]  # None takes a key out
TopicTable = Topic | Subscription | RefusedFollow  # Each stands for one table under a user's `topics`.


class EditConflict(UsageError):
    """Someone changed, since a form was opened, what the form now changes too. `current` holds their values."""

    def __init__(self, current: Changes) -> None:
        said = "; ".join(f"{_LABELS.get(key, f'the {key}')} is now {_quoted(value)}" for key, value in current.items())
        super().__init__(f"not saved, as this was changed elsewhere meanwhile: {said}. Save again to replace that")
        self.current = current


def topic_values(app: Alertd, topic: TopicTable) -> dict[str, Any]:
    """Returns what the editor shows, as JSON values with None for a default. A form hands it back as `shown`."""
    user = app.roster.settings.users.get(topic.user.name)
    if not user or topic.name not in user.topics:
        raise UsageError("the config was changed meanwhile; reload this page")
    own = user.topics[topic.name].model_dump(mode="json", include=set(TOPIC_KEYS), exclude_defaults=True)
    return {"name": topic.name, **dict.fromkeys(TOPIC_KEYS), **own}


def user_values(user: User) -> dict[str, Any]:
    """Returns what Settings shows. A form hands it back as `shown`."""
    return {key: getattr(user, key) for key in USER_KEYS}


def edited(shown: Changes, changes: Changes) -> dict[str, Any]:
    """Returns those of a form's values that differ from what it showed."""
    return {key: value for key, value in changes.items() if key not in shown or not _same(key, shown[key], value)}


def is_editable(app: Alertd, user: User, topic: TopicTable | None = None) -> bool:
    key = topic_key(topic) if topic else _topics_key(user)
    return is_writable(app.roster.config.file_of(*key))


def is_user_editable(app: Alertd, user: User) -> bool:
    return is_writable(app.roster.config.file_of("users", user.name, "email"))


def create_topic(app: Alertd, user: User, name: str, changes: Changes) -> Topic:
    """Adds a topic. A request that repeats the one just before, as a double click does, gets the same topic."""
    table = {key: value for key, value in changes.items() if value is not None}
    _check(TopicSettings, TOPIC_KEYS, {}, table)
    with editing_own(app, user) as edit:
        for made in app.roster.topics_of(user):
            is_same = made.name == name and not edited(topic_values(app, made), changes)
            if is_same and time.time() - listings.listed_at(app.db, made.id) < REPEAT_SECONDS:
                return made
        check_services(app, user, table.get("query", ""), table.get("search", ()))
        add_topic(app, edit, user, name, table)
    return app.roster.topic(user.name, name)


def add_topic(app: Alertd, edit: Edit, user: User, name: str, table: Changes) -> None:
    if len(app.roster.settings.users[user.name].topics) >= MAX_TOPICS:
        raise UsageError(f"you have {MAX_TOPICS:,} topics, which is the most that this page makes")
    _check_new_name(app, user, name)
    edit.add(_topics_key(user), {name: table})


def change_topic(
    app: Alertd, topic: TopicTable, changes: Changes, name: str | None = None, shown: Changes | None = None
) -> None:
    """Writes what a form changed from the values that it had `shown`. Raises EditConflict, and then writes nothing."""
    _check(TopicSettings, TOPIC_KEYS, {}, changes)
    with editing_own(app, topic.user) as edit:
        # Its name may have changed meanwhile, even by the first half of a double click.
        if (listed := app.roster.listed(topic.id)) is None:
            raise UsageError("the config was changed meanwhile; reload this page")
        topic = listed
        named = changes if name is None else {**changes, "name": name}
        writes = _writes(current := topic_values(app, topic), shown or {}, named)
        saved = current | writes
        check_services(app, topic.user, saved["query"] or "", saved["search"] or ())
        _check_followers(app, topic, (saved["query"], saved["always"]))
        name = writes.pop("name", None)
        for key, value in writes.items():
            edit.set((*topic_key(topic), key), value)
        if name is not None:
            _check_new_name(app, topic.user, name)
            _clear_deleted_namesake(app, topic.user, name)
            _take_followers_along(app, edit, topic, name)
            edit.rename(topic_key(topic), name)


def _check_followers(app: Alertd, topic: TopicTable, queries: tuple[str | None, ...]) -> None:
    """Refuses queries whose watchlist would make a follow inactive, since its reader would miss alerts."""
    config = app.roster.config
    for follower in config.sharing.followers(TopicName(topic.user.name, topic.name)):
        if closed := config.closed_list_in(queries, topic.user.name, follower.user):
            raise UsageError(
                f"not saved, as {follower.user} follows this topic and may not see the list {closed}. "
                "Share the list first, or stop sharing the topic"
            )


def _take_followers_along(app: Alertd, edit: Edit, topic: TopicTable, name: str) -> None:
    """Points followers at a new name. `was` would lead them there too, but only until the old name is used again."""
    for follower in app.roster.config.sharing.followers(TopicName(topic.user.name, topic.name)):
        key = "users", follower.user, "topics", follower.name, "follows"
        if is_writable(edit.config.file_of(*key)):
            edit.set(key, f"{topic.user.name}/{name}")


def delete_topic(app: Alertd, topic: TopicTable, *, with_votes: bool) -> None:
    with editing_own(app, topic.user, topic) as edit:
        edit.remove(topic_key(topic))
    atom_feeds.revoke(app.db, topic.id)
    if with_votes:
        forget(app, Forgetting([], [topic.id], erasure.count_votes(app.db, [topic.id])))


def change_user(app: Alertd, user: User, changes: Changes, shown: Changes | None = None) -> None:
    """Writes what a form changed from the values that it had `shown`. Raises EditConflict, and then writes nothing."""
    _check(UserSettings, USER_KEYS, {"email": user.email}, changes)
    with editing_own(app, user) as edit:
        for key, value in _writes(user_values(app.roster.users[user.id]), shown or {}, changes).items():
            edit.set(("users", user.name, key), value)


def _writes(current: Changes, shown: Changes, changes: Changes) -> dict[str, Any]:
    """Merges three ways: what the form left as it was stays as it is now, whoever has changed it since."""
    writes = edited(current, edited(shown, changes))
    if conflicts := edited(shown, {key: current[key] for key in writes if key in shown}):
        raise EditConflict(conflicts)
    return writes


def _same(key: str, one: Any, other: Any) -> bool:
    """Says whether two values differ only as a trip through a form makes them differ."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return sorted(map(str, one)) == sorted(map(str, other))
    if not (isinstance(one, str) and isinstance(other, str)):
        return bool((one or None) == (other or None))
    if key == "digest":
        with suppress(ValueError):
            return parse_schedule(one) == parse_schedule(other)
    if key == "always":  # Its field has a single line.
        return one.split() == other.split()
    return one.strip().splitlines() == other.strip().splitlines()


def _quoted(value: Any) -> str:
    if value is None:
        return "not set"
    return f"“{shorten(', '.join(map(str, value)) if isinstance(value, list) else str(value), 200)}”"


@contextmanager
def editing_own(app: Alertd, user: User, topic: TopicTable | None = None) -> Iterator[Edit]:
    try:
        with editing(app) as edit:
            # The files have just been read again, and a name may have passed to someone else.
            roster = app.roster
            if getattr(roster.users.get(user.id), "name", None) != user.name or (
                topic and getattr(roster.listed(topic.id), "name", None) != topic.name
            ):
                raise UsageError("the config was changed meanwhile; reload this page")
            yield edit
    except ConfigError as error:
        # Its text may name paths, or other people's topics.
        log.error("%s could not save a change: %s", user.name, error)
        raise UsageError("the server's config cannot be changed just now; its log tells the operator why") from None


def _check(
    model: type[TopicSettings | UserSettings], allowed: frozenset[str], given: Changes, changes: Changes
) -> None:
    if not changes.keys() <= allowed:
        raise KeyError(f"a page may not set {sorted(changes.keys() - allowed)}")
    with explaining_validation():
        model.model_validate({**given, **{key: value for key, value in changes.items() if value is not None}})


def _check_new_name(app: Alertd, user: User, name: str) -> None:
    with explaining_validation():
        TypeAdapter(Name).validate_python(name)
    if name in app.roster.settings.users[user.name].topics:
        raise UsageError(f"you already have a topic named “{name}”")


def _clear_deleted_namesake(app: Alertd, user: User, name: str) -> None:
    """Erases a deleted topic of this name, which a renamed one would be mixed up with. One with votes is refused."""
    if deleted := erasure.topics_of(app.db, [user.id], name):
        if erasure.count_votes(app.db, deleted) or examples.versions(app.db, deleted):
            raise UsageError(f"“{name}” still holds the votes of a topic that was deleted; choose another name")
        forget(app, Forgetting([], deleted, 0))


def _topics_key(user: User) -> Key:
    return "users", user.name, "topics"


def topic_key(topic: TopicTable) -> Key:
    return *_topics_key(topic.user), topic.name
