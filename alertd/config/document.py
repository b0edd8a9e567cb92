"""Holds one TOML file as statements, so that an edit rewrites its own lines and no others."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import tomli
import tomlkit

Key = tuple[str, ...]

_LONGEST_ARRAY = 200  # characters; a longer one gets a line for each member
_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*'"""
_NAME = re.compile(rf"[\w-]+|{_QUOTED}")
_START = re.compile(rf"([ \t\[]*)((?:{_NAME.pattern})(?:[ \t]*\.[ \t]*(?:{_NAME.pattern}))*)([ \t]*=[ \t]*)?")
_VALUE_PIECE = re.compile(
    rf'''"""(?:\\.|[^\\])*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_QUOTED}|[ \t]*#[^\n]*|[\w-]+|.''', re.DOTALL
)


@dataclass(slots=True)
class _Statement:
    """A header, a `name = value` pair, or (with no key) a comment or blank line."""

    table: Key = ()  # what its name is relative to
    key: Key = ()
    before: str = ""
    name: str = ""
    equals: str = ""
    value: str = ""
    after: str = "\n"

    def __str__(self) -> str:
        return self.before + self.name + self.equals + self.value + self.after

    @property
    def is_header(self) -> bool:
        return bool(self.key) and not self.equals

    def is_under(self, key: Key) -> bool:
        return self.key[: len(key)] == key


class TomlDocument:
    """Edits the statements of one file. The text must be valid TOML, with plain newlines."""

    def __init__(self, text: str) -> None:
        self._statements = list(_read(text if text.endswith("\n") or not text else text + "\n"))

    def __str__(self) -> str:
        return "".join(map(str, self._statements))

    def set(self, key: Key, value: Any) -> None:
        if inline := self._inline_holder(key[:-1]):
            with _opened(inline, key[:-1]) as table:
                table[key[-1]] = value
        elif pair := next((one for one in self._statements if one.key == key and one.equals), None):
            pair.value = _written(value)
        else:
            self.remove(key)
            self._insert_pair(key, value)

    def add_tables(self, parent: Key, tables: Mapping[str, Mapping[str, Any]]) -> None:
        if inline := self._inline_holder(parent):
            with _opened(inline, parent) as table:
                table.update(tables)
        else:
            self._insert_sections({(*parent, name): table for name, table in tables.items()}, near=parent)

    def remove(self, key: Key) -> None:
        """Comments on lines of their own stay."""
        if inline := self._inline_holder(key[:-1]):
            with _opened(inline, key[:-1]) as table:
                table.pop(key[-1], None)
        kept: list[_Statement] = []
        for statement in self._statements:
            if not statement.is_under(key):
                kept.append(statement)
            elif statement.is_header and kept and str(kept[-1]).isspace():
                kept.pop()
        self._statements = kept

    def keep_table(self, key: Key) -> None:
        """Gives it a header if nothing else speaks of it."""
        if not self._inline_holder(key) and not any(one.is_under(key) for one in self._statements):
            self._insert_sections({key: {}}, near=key)

    def rename(self, key: Key, name: str) -> None:
        if inline := self._inline_holder(key[:-1]):
            with _opened(inline, key[:-1]) as table:
                table[name] = table.pop(key[-1])
        for statement in (one for one in self._statements if one.is_under(key)):
            statement.key = (*key[:-1], name, *statement.key[len(key) :])
            if len(statement.table) < len(key):
                statement.name = _written_key(statement.key[len(statement.table) :])
            else:
                statement.table = statement.key[: len(statement.table)]

    def _inline_holder(self, table: Key) -> _Statement | None:
        """Finds the pair whose `{ ... }` value is this table or holds it."""
        return next((one for one in self._statements if one.equals and one.key == table[: len(one.key)]), None)

    def _insert_pair(self, key: Key, value: Any) -> None:
        parent = key[:-1]
        for position in reversed(range(len(self._statements))):
            last = self._statements[position]
            table = last.key if last.is_header else last.table
            if last.key and last.is_under(parent) and len(table) <= len(parent):
                indent = "" if last.is_header else last.before.rpartition("\n")[2]
                self._statements.insert(position + 1, _pair(table, key, value, indent))
                return
        self._insert_sections({parent: {key[-1]: value}}, near=parent)

    def _insert_sections(self, tables: Mapping[Key, Mapping[str, Any]], near: Key) -> None:
        new = []
        for key, table in tables.items():
            new += [_Statement(), _Statement(key=key, before="[", name=_written_key(key), after="]\n")]
            new += [_pair(key, (*key, name), value) for name, value in table.items()]
        position = self._end_of_section(near)
        self._statements[position:position] = new

    def _end_of_section(self, near: Key) -> int:
        """Finds where the last section about `near` or its parents ends, before the next one's comments."""
        statements = self._statements
        kin = (
            position
            for depth in range(len(near), 0, -1)
            for position in reversed(range(len(statements)))
            if statements[position].is_under(near[:depth])
        )
        last = next(kin, len(statements))
        end = next((p for p in range(last + 1, len(statements)) if statements[p].is_header), None)
        if end is None:
            return len(statements)
        while not statements[end - 1].key and not str(statements[end - 1]).isspace():
            end -= 1
        while str(statements[end - 1]).isspace():
            end -= 1
        return end


def _read(text: str) -> Iterator[_Statement]:
    position = 0
    table: Key = ()
    while position < len(text):
        statement = _Statement()
        if start := _START.match(text, position):
            statement.before, statement.name, statement.equals = start.groups("")
            statement.table = table if statement.equals else ()
            statement.key = (*statement.table, *map(_unquoted, _NAME.findall(statement.name)))
            position = _end_of_value(text, start.end()) if statement.equals else start.end()
            statement.value = text[start.end() : position]
            table = statement.key if statement.is_header else table
        end = text.index("\n", position) + 1
        statement.after, position = text[position:end], end
        yield statement


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for piece in _VALUE_PIECE.finditer(text, start):
        if not depth and piece[0].lstrip(" \t")[:1] in ("#", "\n"):
            break
        depth += (piece[0] in "[{") - (piece[0] in "]}")
    return piece.start()


def _unquoted(name: str) -> str:
    return str(tomli.loads(f"name = {name}")["name"]) if name[0] in "\"'" else name


@contextmanager
def _opened(pair: _Statement, key: Key) -> Iterator[dict[str, Any]]:
    """Yields the table at `key` inside the pair's inline value, which is written again afterwards."""
    whole = table = tomli.loads(f"value = {pair.value}")["value"]
    for name in key[len(pair.key) :]:
        table = table.setdefault(name, {})
    yield table
    # The new value is one line, so comments from within the old one move above it.
    comments = (piece.strip() for piece in _VALUE_PIECE.findall(pair.value) if piece.lstrip(" \t").startswith("#"))
    pair.before = "".join(f"{comment}\n" for comment in comments) + pair.before
    pair.value = _written(whole)


def _pair(table: Key, key: Key, value: Any, indent: str = "") -> _Statement:
    return _Statement(table, key, indent, _written_key(key[len(table) :]), " = ", _written(value))


def _written_key(key: Key) -> str:
    return ".".join(tomlkit.key(name).as_string() for name in key)


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_written_key((name,))} = {_written(one)}" for name, one in value.items()) + " }"
    if isinstance(value, list | tuple):
        line = ", ".join(members := list(map(_written, value)))
        return f"[{line}]" if len(line) <= _LONGEST_ARRAY else "[\n  " + ",\n  ".join(members) + ",\n]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True).as_string()
    return str(tomlkit.item(value).as_string())
