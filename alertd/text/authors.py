"""Cuts a byline into its authors."""

import re

_SEPARATOR = re.compile(r"([;|\n，、；]|,| & | / | · )")
_UNSURE = (",", " & ", " / ")  # These also stand inside one name: Roe, Jane and Procter & Gamble.
_NAME = re.compile(r"\w\w")


def authors(byline: str) -> list[str]:
    first, *rest = _SEPARATOR.split(byline)
    found, before = [[first]], first
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        if separator in _UNSURE and not (_is_whole_name(before) and _is_whole_name(piece)):
            found[-1] += separator, piece
        else:
            found.append([piece])
        before = piece
    return ["".join(pieces) for pieces in found]


def _is_whole_name(text: str) -> bool:
    """Tells whether it has two words, and more than initials."""
    return len(text.split()) > 1 and bool(_NAME.search(text))
