"""Reads an IMAP server's refusals: what it said, and whether it only wants to be left alone for a while."""

import imaplib
import re

from alertd.base.errors import SourceError

MAX_WAIT_SECONDS = 6 * 3600.0
_MAX_WORDS = 300  # characters

_THROTTLED = re.compile(
    r"throttl|too many (?:\w+ )?(?:connections|requests|commands)|(?:rate|bandwidth) limit|authenticated but not conn",
    re.IGNORECASE,
)
_BACKOFF = re.compile(r"Backoff Time: (\d{1,12}) milliseconds", re.IGNORECASE)
# Some servers say these of one damaged mail too, so they count only for a login.
_PASSING = re.compile(r"\[(?:UNAVAILABLE|LIMIT|INUSE|OVERQUOTA|SERVERBUG)\]|try again|temporar", re.IGNORECASE)
# imaplib and imapclient put the command's name, and the quotes of Python's bytes, around the server's words.
_WRAPPING = re.compile(r"""^\w+ (?:failed:|command error: BAD) |^\[?b['"]|(?<= )\[b['"]|['"]\]?$""")


class LoginRefusedError(SourceError):
    """The server refused the password or token. Trying again soon may lock the account."""


class ServerBusyError(SourceError):
    """The server takes no more requests for now. `wait` is the seconds that it asked for, or 0."""

    def __init__(self, message: str, wait: float) -> None:
        super().__init__(message)
        self.wait = wait


def servers_words(error: Exception) -> str:
    return "".join(filter(str.isprintable, _WRAPPING.sub("", str(error))))


def shortened(message: str) -> str:
    return message if len(message) <= _MAX_WORDS else message[:_MAX_WORDS] + "…"


def is_throttled(error: Exception) -> bool:
    return bool(_THROTTLED.search(str(error)))


def suggested_wait(error: Exception) -> float:
    found = _BACKOFF.search(str(error))
    return min(int(found[1]) / 1000, MAX_WAIT_SECONDS) if found else 0


def is_passing(error: Exception) -> bool:
    """Tells whether a login failed for the server's own reasons, and not for its password."""
    dropped = any(isinstance(cause, imaplib.IMAP4.abort) for cause in (error, error.__context__))
    return (
        dropped
        or is_throttled(error)
        or ("AUTHENTICATIONFAILED" not in str(error) and bool(_PASSING.search(str(error))))
    )


def ends_session(error: Exception) -> bool:
    """Tells whether further requests are useless. Otherwise the refusal concerns only what was asked for."""
    return isinstance(error, imaplib.IMAP4.abort) or is_throttled(error)
