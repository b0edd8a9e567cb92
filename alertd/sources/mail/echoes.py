"""Recognises alertd's own mail when it comes back: as it was sent, forwarded, answered or bounced."""

import re
from email.message import Message
from itertools import islice, takewhile

from alertd.sources.mail import mime
from alertd.sources.mail.mime import Part, header

MIN_NOTE_WORDS = 5

# A signed vote or unsubscribe link, even when a mail filter has wrapped it in a link of its own.
_SIGNED_LINK = re.compile(r"(?:/|%2[Ff]|_)[vu](?:/|%2[Ff]|_)(?:\d{1,20}-){1,4}[a-z2-7]{24}")
_QUOTED_HEADER = re.compile(r"^[> ]{0,20}(?:X-Alertd: \w|Message-I[Dd]: <alertd\.)", re.MULTILINE)
_QUOTE_START = re.compile(r"[-_=]{2,}|Begin forwarded message|\*?\w{2,12} ?:.*@|.*[@\d].*:$|On .*@")


def is_own(message: Message) -> bool:
    return "X-Alertd" in message or header(message, "Message-ID").startswith("<alertd.")


def carries_own(message: Message, parts: list[Part]) -> bool:
    return _refers_to_own(message) or _encloses_own(message) or any(_shows_own(part.content) for part in parts)


def writers_words(message: Message, text: str) -> str:
    """Returns what a person wrote beside the digest, which itself would match its topics all over again."""
    if mime.is_automatic(message):
        return ""
    lines = text.splitlines()
    if _encloses_own(message):
        own = list(takewhile(lambda line: line != mime.ENCLOSED, lines))
    elif any(line.startswith(">") for line in lines):
        own = [line for line in lines if not line.startswith(">") and not _QUOTE_START.match(line[:300])]
    else:
        own = list(takewhile(lambda line: not _QUOTE_START.match(line[:300]), lines))
    words = "\n".join(own).strip()
    # Where nothing marks the digest's start, it cannot be told from the note.
    is_apart = not _SIGNED_LINK.search(words) and "Not relevant" not in words
    return words if is_apart and len(words.split()) >= MIN_NOTE_WORDS else ""


def _refers_to_own(message: Message) -> bool:
    names = "In-Reply-To", "References", "X-Forwarded-Message-Id"
    return any("<alertd." in header(message, name) for name in names)


def _encloses_own(message: Message) -> bool:
    return any(is_own(child) or _encloses_own(child) for child in mime.children(message))


def _shows_own(content: str) -> bool:
    """Tells whether the content quotes a digest.

    One signed link may have been pasted into a letter; a digest has several.
    """
    if "alertd" in content.lower() and _QUOTED_HEADER.search(content):
        return True
    return len(list(islice(_SIGNED_LINK.finditer(content), 2))) == 2
