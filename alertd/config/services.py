"""Holds the search services that alertd ships, and checks the values that only a service has."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import tomli
from pydantic import AfterValidator, BeforeValidator

from alertd.config.values import did_you_mean
from alertd.query.syntaxes import SYNTAXES

PLACEHOLDER = re.compile(r"\{(\w+)(?::([^{}]*))?\}")
_PLACEHOLDERS = ("query", "key", "language", "days", "since", "until")
_SECRET_NAME = re.compile("(key|token|secret|auth|password|signature)$", re.IGNORECASE)
_MERGED_TABLES = ("params", "languages", "paging", "select")
_ABOUT_THE_REPLY = ("select", "error", "incomplete", "warning", "paging")


@cache
def shipped_tables() -> dict[str, dict[str, Any]]:
    return tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def with_shipped_keys(name: str, table: Any) -> Any:
    """Fills in the keys that an operator's table leaves as they are shipped."""
    if not isinstance(table, dict):
        return table
    shipped = shipped_tables().get(name, {})
    if table.get("type", shipped.get("type", "feed")) != shipped.get("type", "feed"):
        shipped = {key: value for key, value in shipped.items() if key not in _ABOUT_THE_REPLY}
    merged = {key: shipped[key] | table[key] for key in _MERGED_TABLES & shipped.keys() if type(table.get(key)) is dict}
    return {"label": name} | shipped | table | merged


def holds_secret(url: str, params: Mapping[str, str]) -> bool:
    """Tells whether a login or a key is written out in a service's address."""
    parts = urlsplit(url)
    named = (value for name, value in [*parse_qsl(parts.query), *params.items()] if _SECRET_NAME.search(name))
    return bool(parts.username) or any(value and not PLACEHOLDER.fullmatch(value) for value in named)


def check_placeholders(text: str) -> str:
    for name, _ in PLACEHOLDER.findall(text):
        if name not in _PLACEHOLDERS:
            raise ValueError(f"there is no {{{name}}}; use one of {', '.join(f'{{{one}}}' for one in _PLACEHOLDERS)}")
    return text


def _syntax(name: str) -> str:
    if name not in SYNTAXES:
        raise ValueError(f"expected one of {', '.join(SYNTAXES)}{did_you_mean(name, SYNTAXES)}")
    return name


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int) else value


SyntaxName = Annotated[str, AfterValidator(_syntax)]
Template = Annotated[str, BeforeValidator(_as_text), AfterValidator(check_placeholders)]
