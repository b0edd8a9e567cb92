"""Keeps a watchlist or a search service private when it loses its `users`, as it does in a file that was cut off.

Sources follow the same rule, but theirs depends on their address too; see store/source_privacy.py.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from alertd.config.loading import Config
from alertd.config.values import EVERYONE, Audience
from alertd.store import meta
from alertd.store.database import Database

_KEY = "named users"


def with_kept_users(db: Database, config: Config) -> tuple[Config, list[str]]:
    """Gives the config with each lost `users` put back, and the entries that had lost it, such as "list clients"."""
    named = _named(db)
    kept = {entry: tuple(named[entry]) for entry, users in _entries(config) if users is None and entry in named}
    if not kept:
        return config, []
    services, lists = dict(config.settings.services), dict(config.lists[None])
    for entry, users in kept.items():
        kind, _, name = entry.partition(" ")
        if kind == "service":
            services[name] = services[name].model_copy(update={"users": users})
        else:
            lists[name] = replace(lists[name], settings=lists[name].settings.model_copy(update={"users": users}))
    settings = config.settings.model_copy(update={"services": services})
    return replace(config, settings=settings, lists=config.lists | {None: lists}), list(kept)


def remember_users(db: Database, config: Config) -> None:
    """Notes which entries name their users. One that has left the config stays as it was."""
    before = _named(db)
    given = before | {entry: users for entry, users in _entries(config) if users is not None}
    if (named := {entry: list(users) for entry, users in given.items() if users != EVERYONE}) != before:
        meta.put(db, _KEY, json.dumps(named))


def _named(db: Database) -> dict[str, list[str]]:
    return dict(json.loads(meta.get(db, _KEY) or "{}"))


def _entries(config: Config) -> Iterator[tuple[str, Audience | None]]:
    """Leaves out a user's own lists, which are private by default."""
    yield from ((f"list {name}", one.settings.users) for name, one in config.lists[None].items())
    yield from ((f"service {name}", one.users) for name, one in config.settings.services.items())
