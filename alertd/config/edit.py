"""Changes keys in the config files, keeping their comments and line endings."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alertd.base.errors import ConfigError
from alertd.base.files import write_atomically
from alertd.config import files
from alertd.config.document import Key, TomlDocument
from alertd.config.loading import Config


class Edit:
    """Keys are tuples, such as ("users", "ana", "topics", "nlp"), and name things as they were before the edit."""

    def __init__(self, config: Config) -> None:
        self.config = config  # as it is on disk
        self._documents: dict[Path, TomlDocument] = {}

    def set(self, key: Key, value: Any) -> None:
        """Sets a key, or removes it if the value is None."""
        if value is None:
            self.remove(key)
        elif value != _at(files.holder(self.config.files, key).table, key):
            self._document(self.config.file_of(*key)).set(key, value)

    def add(self, parent: Key, entries: Mapping[str, Mapping[str, Any]], beside: Key = ()) -> None:
        """Adds sources, users or topics by name, in the file that holds `beside` or else their parent.

        Add many in one call, since each call reads through the file.
        """
        for name in entries:
            self._require_free((*parent, name))
        if entries:
            self._document(self.config.file_of(*beside or parent)).add_tables(parent, entries)

    def remove(self, key: Key) -> None:
        for path in self._holders(key):
            self._document(path).remove(key)
            if path != self.config.path and key[2:-1] == ("topics",):
                self._document(path).keep_table(key[:-1])  # so that the user's next topic goes to this file too

    def rename(self, key: Key, name: str) -> None:
        """Renames an entry, whose history follows through `was`. Make other changes to the entry first."""
        parent = key[:-1]
        self._require_free((*parent, name))
        for file in self.config.files:
            for sibling, entry in (_at(file.table, parent) or {}).items():
                # An earlier holder of the name has long had its history, and two heirs are refused.
                if entry.get("was") == key[-1] and sibling != key[-1]:
                    self.remove((*parent, sibling, "was"))
        self.set((*key, "was"), key[-1])
        for path in self._holders(key):
            self._document(path).rename(key, name)

    def drafts(self) -> dict[Path, str]:
        return {path: str(document) for path, document in self._documents.items()}

    def _holders(self, key: Key) -> list[Path]:
        return [file.path for file in self.config.files if _at(file.table, key) is not None]

    def _require_free(self, key: Key) -> None:
        if self._holders(key):
            raise self.config.error(key, "this name is taken")

    def _document(self, path: Path) -> TomlDocument:
        if path not in self._documents:
            if not is_writable(path):
                raise ConfigError(f"{path} is read-only")
            self._documents[path] = TomlDocument(files.read_text(path))
        return self._documents[path]


def is_writable(path: Path) -> bool:
    """Tells whether a file may be edited. Its mode counts for root too, since it says what the operator wants."""
    path = path.resolve()
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK) and bool(path.stat().st_mode & 0o222)


def write_drafts(config: Config, drafts: Mapping[Path, str]) -> None:
    for file in config.files:
        if file.path in drafts and files.stamp(file.path) != file.stamp:
            raise ConfigError(f"{file.path} was changed meanwhile; try again")
    for path, text in drafts.items():
        try:
            write_atomically(path, _saved_like(path.read_bytes(), text))
        except OSError as error:
            raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def _saved_like(old: bytes, text: str) -> bytes:
    """Encodes the text with the old file's line endings and byte order mark."""
    ending = re.search(rb"\r\n|\r|\n", old)
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode(errors="replace").replace(b"\n", ending[0] if ending else b"\n")


def _at(table: Any, key: Key) -> Any:
    for name in key:
        table = table.get(name) if isinstance(table, dict) else None
    return table
