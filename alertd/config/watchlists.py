"""Reads the config's watchlists, from its own text and from files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from alertd.base.errors import UsageError
from alertd.base.tables import alternatives, read_table
from alertd.config import files
from alertd.config.model import ListSettings
from alertd.config.values import EVERYONE, did_you_mean

if TYPE_CHECKING:
    from alertd.query.watchlist import Watchlist

MAX_BYTES = 32 << 20

_NAMES_HEADING = re.compile(
    r"(?:(?:brand|client|compan(?:y|ie)|customer|entit(?:y|ie)|keyword|organi[sz]ation|product|supplier|term|vendor)s?)?"
    r"(?:[ _]?names?)?:?"
)
_BULLET = re.compile(r"^(?:[-*•–·]|\d{1,5}[.)])\s+")
_BETWEEN_CELLS = re.compile(r"\t|[,;][^\s\d]")
_NO_NAME = re.compile(r"#?N/A|#(?:REF!|VALUE!|NAME\?)", re.IGNORECASE)
_SUM = re.compile(r"(?:grand )?totals?:?[\d\W]*", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True, slots=True)
class LoadedList:
    settings: ListSettings
    stamp: files.Stamp  # of its file, as it was read
    watchlist: "Watchlist"
    owner: str | None  # the user whose own list it is

    def is_open_to(self, user: str) -> bool:
        users = self.settings.users
        if users is None:
            return self.owner in (None, user)
        return users == EVERYONE or user in users or user == self.owner


def load_list(name: str, settings: ListSettings, owner: str | None, previous: LoadedList | None) -> LoadedList:
    """Reads a list, unless it is as it was. A ValueError names what is wrong with it."""
    from alertd.query.watchlist import Watchlist

    stamp = files.stamp(settings.file) if settings.file else None
    if previous and (previous.settings, previous.stamp) == (settings, stamp):
        return previous
    if not settings.file:
        return LoadedList(settings, stamp, Watchlist(name, settings.names or (), settings.searchable), owner)
    try:
        if settings.file.stat().st_size > MAX_BYTES:
            raise ValueError(f"the file is larger than {MAX_BYTES >> 20} MB")
        names = names_in_file(settings.file.read_bytes(), settings.file.name, settings.column)
        return LoadedList(settings, stamp, Watchlist(name, names, settings.searchable), owner)
    except OSError as error:
        raise ValueError(f"cannot read {settings.file}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{settings.file}: {error}") from None


def names_in_file(content: bytes, file_name: str, column: str | None) -> list[str]:
    from alertd.base.decoding import decode

    text = decode(content)
    if "\0" in text:
        raise ValueError("this is not a text file; save the spreadsheet as CSV")
    is_table = Path(file_name).suffix.lower() == ".csv" or bool(_BETWEEN_CELLS.search(text.strip()))
    return names_in_text(text, column, is_table)


def names_in_text(text: str, column: str | None = None, is_table: bool = False) -> list[str]:
    """Gives a table's column, or else a name for each line. A ValueError says why it cannot."""
    try:
        names = _column(text, column) if column or is_table else None
    except UsageError as error:
        raise ValueError(str(error)) from None
    return [name for name in (_lines(text) if names is None else names) if not _NO_NAME.fullmatch(name)]


def _column(text: str, column: str | None) -> list[str] | None:
    """Gives None for a file that turns out to have a single column."""

    def is_wanted(cell: str) -> bool:
        return _plain(cell) == _plain(column) if column else _is_heading(cell)

    heading, rows = read_table(text, lambda cells: any(map(is_wanted, cells)))
    table = [row.cells for row in rows]
    if table and len(heading) > 1 and _SUM.fullmatch("".join(table[-1])):
        del table[-1]
    if heading and (column or sum(map(bool, heading)) > 1):
        wanted = [cell for cell in heading if is_wanted(cell)]
        if len(set(wanted)) > 1:
            raise ValueError(f"say which column holds the names: {_listed(wanted)}")
        return [cells[heading.index(wanted[0])] for cells in table]
    filled = [list(filter(None, cells)) for cells in table]
    first = next((cells for cells in filled if len(cells) > 1), filled[0] if filled else [])
    if column:
        hint = did_you_mean(column, first) or (f"; there are {_listed(first)}" if first else "")
        raise ValueError(f"there is no column {column!r}{hint}")
    if len(heading) > 1:
        return [cells[0] for cells in filled]
    # Lines such as "Acme, Inc." do not make a table, nor do a few others with a comma.
    wide = [cells for cells in filled if len(cells) > 1 and len(alternatives(",".join(cells))) > 1]
    if not heading and len(wide) > max(1, 0.8 * len(filled)):
        raise ValueError(f"there are several columns; say which one holds the names: {_listed(first)}")
    return None


def _lines(text: str) -> list[str]:
    """Gives the names below a heading, if there is one. A single line may list them all."""
    lines = [line.strip().strip(",;\x1a").strip() for line in text.splitlines()]
    lines = ["" if line == '""' else line for line in lines if not re.match(r'# |"?sep=|```', line)]
    filled = [number for number, line in enumerate(lines) if line]
    # The heading comes first, or after a title and a blank line.
    for place, number in enumerate(filled[:2]):
        if (place == 0 or not lines[number - 1]) and _is_heading(_name(lines[number])):
            return [_name(lines[below]) for below in filled[place + 1 :]]
    return list(map(_name, alternatives(lines[filled[0]]) if len(filled) == 1 else filter(None, lines)))


def _name(line: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(line)) else _BULLET.sub("", line)


def _is_heading(cell: str) -> bool:
    return bool(cell and _NAMES_HEADING.fullmatch(_plain(cell)))


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().split())


def _listed(cells: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:12])
