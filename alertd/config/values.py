"""Defines the kinds of value that the config holds, each checked with a message that says what is expected."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from difflib import get_close_matches
from email.utils import parseaddr
from pathlib import Path
from typing import Annotated, Any, Final, Literal
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationError, ValidationInfo

from alertd.base.errors import UsageError
from alertd.config.paths import resolve
from alertd.config.secret import Secret
from alertd.domain.schedule import parse_schedule
from alertd.learning.classifiers.spec import parse_classifier
from alertd.text.languages import LANGUAGES

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week|y|year)(?:(?<=\w\w)s)?")
_ADDRESS = re.compile(r'[^\s@<>,;:"()\[\]\\]+@[^\s@<>,;:"()\[\]\\]+')
MAX_NAME = 100
EVERYONE: Final = "everyone"

Audience = tuple[str, ...] | Literal["everyone"]


def did_you_mean(word: str, choices: Any) -> str:
    near = get_close_matches(word, list(choices), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""


@contextmanager
def explaining_validation() -> Iterator[None]:
    """Turns a value that pydantic refuses into a UsageError that says what is expected."""
    try:
        yield
    except ValidationError as error:
        raise UsageError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def parse_duration(value: Any) -> timedelta:
    found = _DURATION.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    seconds = float(found[1]) * _SECONDS[found[2][0]] if found else 0
    if not 1 <= seconds <= 100 * _SECONDS["y"]:
        raise ValueError(f'{value!r} is not a duration from "1s" to "100y", such as "30m", "1h" or "90d"')
    return timedelta(seconds=seconds)


def split_listen(value: str) -> tuple[str, int]:
    host, _, port = value.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f'{value!r} is not a host and port, such as "127.0.0.1:8750"')
    return host.strip("[]"), int(port)


def split_url(value: str) -> SplitResult:
    """Splits an address. It raises an error of its own, since the library's would quote the login."""
    try:
        parts = urlsplit(value)
        parts.port  # noqa: B018 (raises when it is no number)
    except ValueError:
        raise ValueError("the address has a malformed host or port") from None
    return parts


def _listen(value: str) -> str:
    split_listen(value)
    return value


def _secret(value: Any, info: ValidationInfo) -> Secret:
    if isinstance(value, str):
        return Secret("text", value)
    if isinstance(value, dict) and len(value) == 1:
        [(kind, text)] = value.items()
        if kind not in ("env", "file", "command"):
            raise ValueError(f"unknown key {kind!r}{did_you_mean(kind, ('env', 'file', 'command'))}")
        if isinstance(text, str) and text.strip() and "\0" not in text:
            if kind == "command":
                shlex.split(text)
            return Secret(kind, text, _folder(info))
    raise ValueError('a secret is a string, { env = "NAME" }, { file = "path" } or { command = "..." }')


def _folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."))


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("expected a path in quotes")
    return resolve(_folder(info), value)


def _name(value: str) -> str:
    if not value.isprintable() or "/" in value or value != value.strip() or not 0 < len(value) <= MAX_NAME:
        raise ValueError(f"a name has 1 to {MAX_NAME} printable characters, no slash, and no space at either end")
    return value


def _address(value: str) -> str:
    if not _ADDRESS.fullmatch(value := value.strip()) or not value.isprintable():
        raise ValueError(f"{value!r} is not one mail address, such as name@example.org")
    return value


def _sender(value: str) -> str:
    if not value.isprintable() or not _ADDRESS.fullmatch(parseaddr(value)[1]):
        raise ValueError(f'{value!r} is not a sender, such as "alertd <alerts@example.org>"')
    return value


def _public_url(value: str) -> str:
    parts = split_url(value := value.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment or " " in value:
        raise ValueError('expected an address such as "https://alerts.example.org"')
    return value.rstrip("/")


def _header_name(value: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", value, re.ASCII):
        raise ValueError(f"{value!r} is not the name of a header, such as X-Api-Key")
    return value


def header_value(value: str) -> str:
    """Returns the value without the line end that a stored secret often has."""
    if not re.fullmatch(r"[\t\x20-\x7e\xa0-\xff]*", value := value.strip()):
        raise ValueError("its value has a line break or a character that HTTP cannot carry")
    return value


def proxy_address(value: str) -> str:
    """Returns a proxy's address with its scheme, which people often leave out."""
    parts = split_url(value := value.strip() if "://" in value else f"http://{value.strip()}")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError('expected an HTTP proxy\'s address, such as "http://proxy.example.org:3128"')
    return value


def _checked_if_written(check: Callable[[str], str]) -> AfterValidator:
    """Checks a secret that is written in the config. The others are not known until they are used."""

    def validate(secret: Secret) -> Secret:
        if secret.kind == "text":
            check(secret.value)
        return secret

    return AfterValidator(validate)


def _timezone(value: str) -> str:
    try:
        ZoneInfo(value)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone {value!r}{did_you_mean(value, available_timezones())}") from None
    return value


def _language(value: str) -> str:
    code = re.split("[-_]", value.strip().lower())[0]
    if code not in LANGUAGES:
        raise ValueError(f"unknown language {value!r}; use one of {', '.join(sorted(LANGUAGES))}")
    return code


def _schedule(value: str) -> str:
    return str(parse_schedule(value))


def _classifier(value: str) -> str:
    parse_classifier(value)
    return value


def _audience(value: Any) -> Audience:
    names = _listed(value)
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError('expected a list of user names, or "everyone"')
    return EVERYONE if value == EVERYONE else tuple(names)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


OneOrMany = BeforeValidator(_listed)
Address = Annotated[str, AfterValidator(_address)]
AudienceValue = Annotated[Audience, PlainValidator(_audience)]
ClassifierSpec = Annotated[str, AfterValidator(_classifier)]
ConfigPath = Annotated[Path, PlainValidator(_path)]
Duration = Annotated[timedelta, PlainValidator(parse_duration)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Secret, PlainValidator(_secret), _checked_if_written(header_value)]
Language = Annotated[str, AfterValidator(_language)]
Listen = Annotated[str, AfterValidator(_listen)]
Name = Annotated[str, AfterValidator(_name)]
Proxy = Annotated[Secret, PlainValidator(_secret), _checked_if_written(proxy_address)]
PublicUrl = Annotated[str, AfterValidator(_public_url)]
ScheduleText = Annotated[str, AfterValidator(_schedule)]
SecretValue = Annotated[Secret, PlainValidator(_secret)]
Sender = Annotated[str, AfterValidator(_sender)]
Timezone = Annotated[str, AfterValidator(_timezone)]
