"""Reads a labelled file: JSON Lines or CSV, plain or gzipped."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alertd.base.decoding import decode
from alertd.base.errors import UsageError
from alertd.base.json_lines import is_json, read_json
from alertd.base.tables import read_table
from alertd.domain.item import Item
from alertd.learning.classifiers.corpus import Corpus
from alertd.text.languages import LANGUAGES

MOST_BYTES, MOST_ITEMS, MOST_LABELS = 200_000_000, 200_000, 500

# Each field's other names, in the order in which they are preferred.
_FIELDS = {
    "title": ("title", "subject", "headline"),
    "text": ("text", "body", "content", "message", "abstract"),
    "labels": ("labels", "label", "categories", "category", "class", "topics", "topic"),
    "split": ("split",),
    "lang": ("lang", "language"),
}
_PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PARTS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "-")
_YES = ("1", "true", "yes", "y", "relevant", "positive")
_SEVERAL = ("labels", "categories", "topics")  # only under a plural heading does a cell hold a list

Record = tuple[int, Mapping[str, Any]]  # a line number, and the fields by their usual names


class LabelledRow(NamedTuple):
    item: Item
    labels: list[str]
    part: str


def read_corpus(path: Path, language: str | None = None, *, use_split: bool = True) -> Corpus:
    """Reads a labelled file. Where any row names its part, the rows that name none are left out."""
    try:
        text = _read_text(path)
        records = _json_records(text) if is_json(text) else _csv_records(text)
        rows = [_row(line, fields, use_split) for line, fields in islice(records, MOST_ITEMS + 1)]
        if len(rows) > MOST_ITEMS:
            raise ValueError(f"it has more than {MOST_ITEMS:,} items")
        return _corpus([row for row in rows if row.part] or rows, language)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from None
    except (UsageError, ValueError, EOFError, zlib.error) as error:
        raise UsageError(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = (gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file).read(MOST_BYTES + 1)  # noqa: SIM115
    if len(content) > MOST_BYTES:
        raise ValueError(f"it holds more than {MOST_BYTES // 1_000_000} MB")
    if "\0" in (text := decode(content))[:100]:
        raise ValueError("it is not text; save it as CSV or JSON Lines, in UTF-8")
    return text


def _headings(names: Sequence[str]) -> dict[str, str]:
    """Finds which of the names stands for each field."""
    plain = {name.strip(" \t\xa0#*:\"'").lower(): name for name in reversed(names)}
    found = {field: [plain[name] for name in known if name in plain] for field, known in _FIELDS.items()}
    return {field: names[0] for field, names in found.items() if names}


def _json_records(text: str) -> Iterator[Record]:
    for line, record in read_json(text):
        headings = _headings(list(record)) if isinstance(record, dict) else {}
        if "labels" not in headings:
            raise ValueError(f'line {line} has no labels; write each as {{"title": "", "text": "", "labels": ["a"]}}')
        yield line, {field: record[name] for field, name in headings.items()}


def _is_heading(cells: list[str]) -> bool:
    found = _headings(cells)
    return "labels" in found and bool(found.keys() & {"title", "text"})


def _csv_records(text: str) -> Iterator[Record]:
    heading, rows = read_table(text, _is_heading)
    if not heading:
        raise ValueError("it is neither JSON Lines nor CSV with a heading row such as title,text,labels")
    columns = {field: heading.index(name) for field, name in _headings(heading).items()}
    several = heading[columns["labels"]].lower() in _SEVERAL
    for line, cells in rows:
        fields: dict[str, Any] = {field: cells[column] for field, column in columns.items()}
        if several:
            fields["labels"] = [label.strip(" []'\"") for label in re.split(r"[,;|\n]", fields.get("labels", ""))]
        yield line, fields


def _plain(line: int, field: str, value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"line {line}: {field} must be text")
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


def _row(line: int, fields: Mapping[str, Any], use_split: bool) -> LabelledRow:
    title, text, part, language = (_plain(line, name, fields.get(name)) for name in ("title", "text", "split", "lang"))
    if not fields.keys() & {"title", "text"}:
        raise ValueError(f"line {line} has neither a title nor a text")
    if use_split and part.lower() not in (*_PARTS, *_NO_VALUE):
        raise ValueError(f"line {line}: split is {part[:40]!r}; write train, validation or test, or leave it empty")
    given = fields.get("labels")
    labels = [" ".join(_plain(line, "a label", one).split()) for one in (given if isinstance(given, list) else [given])]
    item = Item(title=title, text=text, language=re.split(r"[-_]", language.lower())[0])
    return LabelledRow(item, [label for label in labels if label], _PARTS.get(part.lower(), "") if use_split else "")


def _corpus(rows: Sequence[LabelledRow], language: str | None) -> Corpus:
    spellings = {label.casefold(): label for row in reversed(rows) for label in row.labels}  # Spam is spam
    if len(spellings) > MOST_LABELS:
        raise ValueError(f"it has {len(spellings):,} different labels, and the most is {MOST_LABELS}")
    column_of = {key: column for column, key in enumerate(sorted(spellings))}
    labels, truth = [spellings[key] for key in column_of], np.zeros((len(rows), len(column_of)), dtype=bool)
    for number, row in enumerate(rows):
        truth[number, [column_of[label.casefold()] for label in row.labels]] = True
    if len(labels) == 1:
        labels, truth = [f"not {labels[0]}", labels[0]], np.column_stack([~truth, truth])
    elif len(labels) == 2 and _stress(labels[0], truth[:, 0].sum()) > _stress(labels[1], truth[:, 1].sum()):
        labels, truth = labels[::-1], truth[:, ::-1]
    if (truth.sum(axis=0) >= 2).sum() < 2:
        raise ValueError(f"too little to measure: of its {len(rows)} items, at least two must have each of two labels")
    split = [row.part for row in rows if row.part]
    return Corpus([row.item for row in rows], labels, truth, language or _language(rows), split)


def _stress(label: str, items: int) -> tuple[bool, int]:
    """Ranks a label as the positive one of two, which is the one that says yes, or else the rarer."""
    return label.lower() in _YES, -int(items)


def _language(rows: Sequence[LabelledRow]) -> str:
    named = Counter(row.item.language for row in rows if row.item.language not in _NO_VALUE)
    commonest = named.most_common(1)[0][0] if named else "en"
    return commonest if commonest in LANGUAGES else "none"
