"""Reads JSON as people save it: a value a line, indented values one after another, or an array of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from alertd.base.errors import UsageError

# Commas, comments, pasted code fences and the byte order marks of joined files may stand between values.
_GAP = r"(?:[\s,\ufeff\x1a]|(?:#|//|```)[^\r\n]*+)*+"
_BETWEEN = re.compile(_GAP)
_ARRAY_OF_OBJECTS = re.compile(rf"\[(?={_GAP}[{{\]])")
_START = re.compile(rf'{_GAP}(?:\{{|\[{_GAP}[\[\]{{"])')
_DECODER = json.JSONDecoder(strict=False)


class JsonError(UsageError):
    """A text is not JSON. `line` counts from 1."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause

    def __str__(self) -> str:
        return f"line {self.line} is not JSON: {self.cause}"


def is_json(text: str) -> bool:
    """Tells whether a text begins as JSON does."""
    return bool(_START.match(text))


def read_json(text: str) -> Iterator[tuple[int, Any]]:
    """Yields each value with the number of its first line. An array of objects yields its members."""
    line, start, end, in_array = 1, 0, 0, False
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        if text[start] == "]" if in_array else _ARRAY_OF_OBJECTS.match(text, start):
            end, in_array = start + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise JsonError(error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}") from None
        except (ValueError, RecursionError):
            raise JsonError(line, "it is nested too deeply or has too long a number") from None
        yield line, value
    if in_array:
        raise JsonError(line, "the array is cut off")
