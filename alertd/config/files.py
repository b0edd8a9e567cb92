"""Reads the main config file and those that it includes, and tells which of them holds a key."""

import glob
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from alertd.base.errors import ConfigError
from alertd.config.values import did_you_mean

MAX_BYTES = 64 << 20
INCLUDABLE = ("sources", "users", "lists")
_SPREAD = ((), ("topics",), ("lists",), ("sources",))  # the parts of a user that several files may add to

Key = tuple[str | int, ...]
Stamp = tuple[int, int, int, int] | None


@dataclass(frozen=True, slots=True)
class ConfigFile:
    path: Path
    stamp: Stamp
    table: dict[str, Any]


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def dotted(key: Key) -> str:
    parts = (str(part) for part in key if not isinstance(part, int))
    return ".".join(p if re.fullmatch(r"[\w-]+", p) else json.dumps(p, ensure_ascii=False) for p in parts)


def read_files(path: Path, known: Mapping[Path, ConfigFile], drafts: Mapping[Path, str]) -> list[ConfigFile]:
    """Reads the config's files, the main one first.

    Unchanged `known` files are not read again, and `drafts` stand in for what is on disk.
    """

    def read(path: Path) -> ConfigFile:
        if path in drafts:
            return ConfigFile(path, None, _parse(path, drafts[path]))
        current = stamp(path)
        if current and path in known and known[path].stamp == current:
            return known[path]
        return ConfigFile(path, current, _parse(path, read_text(path)))

    main = read(path)
    if not main.table:
        raise ConfigError(f"{path} is empty; it needs a source, a user and a topic")
    included = [read(other) for other in included_paths(main)]
    for file in included:
        _check_included(file)
    return [main, *included]


def included_paths(main: ConfigFile) -> list[Path]:
    patterns = main.table.get("include", [])
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not isinstance(patterns, list) or not all(isinstance(one, str) and "\0" not in one for one in patterns):
        raise ConfigError(f'{main.path}: include: expected a list of patterns, such as ["users/*.toml"]')
    folder, paths = main.path.parent, []
    for pattern in patterns:
        # A plain name must exist: skipping it would silently drop its users.
        names = sorted(glob.glob(pattern, root_dir=folder, recursive=True)) if glob.has_magic(pattern) else [pattern]  # noqa: PTH207
        paths += [folder / name for name in names]
    return [path for path in dict.fromkeys(paths) if path != main.path]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES >> 20} MB; split it with `include`")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist; `alertd init` writes a starter config") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def merge(files: list[ConfigFile]) -> dict[str, Any]:
    """Joins the files into one table.

    A user's topics, lists and sources may be spread over files; anything else is defined once.
    """
    merged: dict[str, Any] = {}

    def add(into: dict[str, Any], table: dict[str, Any], key: Key, file: ConfigFile) -> None:
        for name, value in table.items():
            here = (*key, name)
            shared = here in (("sources",), ("lists",)) or (here[0] == "users" and here[2:] in _SPREAD)
            if shared and isinstance(value, dict) and isinstance(into.setdefault(name, {}), dict):
                add(into[name], value, here, file)
            elif name in into:
                raise ConfigError(f"{file.path}: {dotted(here)} is already defined in {holder(files, here).path}")
            else:
                into[name] = value

    for file in files:
        add(merged, file.table, (), file)
    return merged


def holder(files: list[ConfigFile], key: Key) -> ConfigFile:
    """Finds the first file that holds most of this key."""

    def depth(file: ConfigFile) -> int:
        table: Any = file.table
        for level, name in enumerate(key):
            if not isinstance(table, dict) or name not in table:
                return level
            table = table[name]
        return len(key)

    return max(files, key=depth)


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}{_syntax_hint(text, str(error))}") from None


def _syntax_hint(text: str, problem: str) -> str:
    found = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if re.search(r"=\s*\[?[“”„‘’]", line):
        return '\nUse straight quotes (") around a value, not curly ones.'
    if "\xa0" in line:
        return "\nThis line has a no-break space, as text from a web page often does; type its spaces again."
    if line.startswith("```"):
        return "\nRemove the lines of backticks that were pasted with it."
    if re.match(r'\s*(query|always)\s*=\s*"', line):
        return "\nPut a query that holds quotes inside single quotes: query = '\"crude oil\" OR opec'"
    return ""


def _check_included(file: ConfigFile) -> None:
    for name in file.table:
        if name not in INCLUDABLE:
            hint = did_you_mean(name, INCLUDABLE)
            raise ConfigError(f"{file.path}: {name}: an included file holds only sources, users and lists{hint}")
    if key := _command_secret(file.table, ()):
        raise ConfigError(f"{file.path}: {dotted(key)}: a {{command}} secret is allowed in the main config only")


def _command_secret(value: Any, key: Key) -> Key | None:
    if isinstance(value, dict) and isinstance(value.get("command"), str):
        return key
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    nested = ((name, child) for name, child in children if isinstance(child, dict | list))
    return next(filter(None, (_command_secret(child, (*key, name)) for name, child in nested)), None)
