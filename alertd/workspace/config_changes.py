"""Puts into words what a new version of the config has changed."""

from collections.abc import Iterator

from alertd.config.loading import Config

MOST_NAMED = 20


def added_and_removed(old: Config, new: Config) -> str:
    """Gives a text such as "added topic ana/oil; removed source wire"."""
    before, after = list(_entries(old)), list(_entries(new))
    changes = {"added": _without(after, set(before)), "removed": _without(before, set(after))}
    return "; ".join(f"{verb} {names}" for verb, names in changes.items() if names) or "nothing added or removed"


def kept_private_notice(entry: str) -> str:
    """Words the notice for an entry such as "source diary"."""
    return f'the {entry} has lost its `users` and stays private; name them, or write users = "everyone"'


def _entries(config: Config) -> Iterator[str]:
    yield from (f"source {name}" for name in config.settings.sources)
    for name, user in config.settings.users.items():
        yield f"user {name}"
        yield from (f"topic {name}/{topic}" for topic in user.topics)


def _without(entries: list[str], others: set[str]) -> str:
    rest = [entry for entry in entries if entry not in others]
    return ", ".join(rest[:MOST_NAMED]) + (f" and {len(rest) - MOST_NAMED:,} more" if len(rest) > MOST_NAMED else "")
