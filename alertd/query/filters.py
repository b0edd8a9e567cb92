"""Defines what `site:`, `url:`, `source:` and `lang:` mean."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote

from alertd.base.addresses import ascii_host
from alertd.domain.item import Item
from alertd.text.words import without_invisibles

_ADDRESS = re.compile(
    r"(?:(?:[a-z][a-z0-9+.-]*:)?//)?(?:[^/?#]*@)?(?P<host>\[[^/\]]*\]|[^/:?#]*)(?::\d*)?(?P<path>[^?#]*)", re.I
)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\]")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{1,8})*")
_LONGEST_HOST, _DEEPEST_PATH = 253, 16
_GRAM = 4


def _part(address: str, name: str) -> str:
    match = _ADDRESS.match(address.strip())
    return match[name] if match else ""


def _host(address: str) -> str:
    host = _part(address, "host").lower().strip("*.")[-_LONGEST_HOST:]
    with suppress(UnicodeError):
        return ascii_host(host)
    return host


def _steps(address: str) -> list[str]:
    return [step for step in searchable_url(_part(address, "path")).rstrip("*").split("/") if step]


def searchable_url(url: str) -> str:
    return unquote(url).casefold().encode(errors="replace").decode()  # SQLite takes no lone surrogate


def _language_code(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def filter_value(field: str, text: str) -> str:
    """Returns the value in the form in which it is compared. A ValueError carries a hint."""
    text = without_invisibles(text).strip().rstrip(",")
    if field == "site":
        host, path = _host(text), _steps(text)
        if not _HOST.fullmatch(host) or len(path) > _DEEPEST_PATH:
            raise ValueError("Write a host, as in site:example.org, site:gov or site:example.org/blog.")
        return "/".join([host, *path])
    if field == "lang":
        if not _LANGUAGE.fullmatch(code := _language_code(text)):
            raise ValueError("Write a language code, as in lang:de or lang:pt-BR.")
        return code
    if not (value := searchable_url(text.strip("*")) if field == "url" else text.casefold()):
        raise ValueError("Write a value after the colon, as in url:/blog/ or source:lwn.")
    return value


def offered_values(field: str, item: Item) -> list[str]:
    """Lists every value of a `site:`, `source:` or `lang:` filter that the item passes."""
    if field == "source":
        return [item.source.casefold()]
    if field == "lang":
        parts = _language_code(item.language).split("-", 4)
        return ["-".join(parts[: count + 1]) for count in range(len(parts))]
    path = _steps(item.site_url)[:_DEEPEST_PATH]
    return ["/".join([host, *path[:depth]]) for host in offered_hosts(item) for depth in range(len(path) + 1)]


def offered_hosts(item: Item) -> list[str]:
    host = _host(item.site_url)
    labels = host.split(".")
    return [".".join(labels[first:]) for first in range(len(labels))] + [f"www.{host}"]


def passed_values(field: str, values: Collection[str], item: Item) -> list[str]:
    """Gives those of many values with which the item passes a filter."""
    if field == "url":
        return list(filter(searchable_url(item.url).__contains__, values))
    return [value for value in offered_values(field, item) if value in values]


class FilterIndex:
    """Finds which of many numbered filters an item passes, without trying each."""

    def __init__(self, numbers: Mapping[tuple[str, str], int]) -> None:
        self._by_value: dict[str, dict[str, int]] = {}
        self._by_gram: dict[str, list[tuple[str, int]]] = {}
        for (field, value), number in numbers.items():
            if field == "url":
                grams = (value[start : start + _GRAM] for start in range(max(1, len(value) - _GRAM + 1)))
                least_used = min(grams, key=lambda gram: len(self._by_gram.get(gram, ())))
                self._by_gram.setdefault(least_used, []).append((value, number))
            else:
                self._by_value.setdefault(field, {})[value] = number
        self._gram_sizes = set(map(len, self._by_gram))

    def passed(self, item: Item) -> Iterator[int]:
        for field, numbers in self._by_value.items():
            yield from (numbers[value] for value in offered_values(field, item) if value in numbers)
        if self._by_gram:
            url = searchable_url(item.url)
            grams = {url[start : start + size] for size in self._gram_sizes for start in range(len(url))}
            for gram in filter(self._by_gram.__contains__, grams):
                yield from (number for value, number in self._by_gram[gram] if value in url)
