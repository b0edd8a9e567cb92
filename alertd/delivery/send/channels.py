"""Delivers through Apprise, to ntfy, Slack, Telegram, webhooks and the like."""

import hmac
import logging
import re
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from alertd.base.errors import ConfigError
from alertd.base.wording import shorten
from alertd.config.secret import Secret
from alertd.delivery.send.transport import Refusal
from alertd.store.outbox import Queued
from alertd.workspace.roster import Roster, User

if TYPE_CHECKING:
    from apprise import Apprise

# Chat services read mentions and links even in plain text. A zero-width space disarms them and shows nothing.
_MARKUP = re.compile(r"(?<![\w/])@(?=\w)|@(?=everyone|here)|<(?=[@#!/]|\w+:)|\](?=\()")
_ADDRESS_OR_MARKUP = re.compile(rf"(https?://[^\s<>@\]]*)|{_MARKUP.pattern}")
_MOST_BYTES = 4000  # ntfy turns a longer message into an attachment
_ROOM_FOR_TITLE = 1000
_SHORTEST_HEADLINE = 50

# Its log is the only account of a failure, but holds addresses, tokens and all.
_apprise_log = logging.getLogger("apprise")
_apprise_log.setLevel(logging.DEBUG)
_apprise_log.propagate = False


def channel_id(key: bytes, channel: Secret) -> str:
    """Names a channel in the outbox, which must not hold its address."""
    return hmac.digest(key, f"channel:{channel.kind}:{channel.value}".encode(), "sha256")[:8].hex()


def channels_of(roster: Roster, user: User, key: bytes) -> dict[str, Secret]:
    channels = {*user.channels, *(channel for one in roster.subscriptions_of(user) for channel in one.channels)}
    return {channel_id(key, channel): channel for channel in channels}


def build_notification(title: str, text: str) -> bytes:
    return _ADDRESS_OR_MARKUP.sub(lambda found: found[1] or found[0] + "\u200b", f"{title}\n{text}").encode()


def open_channel(channel: Secret) -> tuple["Apprise", Any]:
    """Makes an Apprise with one service, and returns both. It connects to nothing."""
    try:
        from apprise import Apprise
    except ImportError:
        raise ConfigError("channels need Apprise: install alertd[channels]") from None
    url, sender = channel.reveal().strip(), Apprise()
    service = Apprise.instantiate(url)
    if service is None:
        scheme = re.match(r"\w{1,20}://", url)
        raise ConfigError(f"Apprise cannot read the address of {f'the {scheme[0]}' if scheme else 'a'} channel")
    sender.add(service)
    return sender, service


class Channels:
    def __init__(self, roster: Roster, key: bytes) -> None:
        self._roster, self._key = roster, key

    def send(self, message: Queued, body: bytes, user: User) -> str:
        try:
            sender, service = open_channel(channels_of(self._roster, user, self._key)[message.channel])
        except ConfigError as error:
            raise Refusal("later", str(error)) from None
        title, _, text = body.decode().partition("\n")
        room = min(_MOST_BYTES, service.body_maxlen * 9 // 10)  # Apprise's escapes lengthen the text a little.
        if service.title_maxlen <= 0 and room < _ROOM_FOR_TITLE:
            title = ""  # It would go into the text, and take the room of the headline that it repeats.
        elif service.title_maxlen <= 0 or service.overflow_amalgamate_title:
            room -= _size(title) + 2
        else:
            title = shorten(title, service.title_maxlen)
        result = sender.notify(_fit(text, room), title, body_format="text", log_level=logging.DEBUG)
        if not result:
            raise _refusal(f"the {service.service_name} channel", " ".join(entry.message for entry in result.logs()))
        return str(service.service_name)

    def close(self) -> None:
        """Does nothing, since nothing stays open."""


def _fit(text: str, room: int) -> str:
    """Cuts a message to size without cutting a link. Its last paragraph leads to the rest, so that stays if it can."""
    if _size(text) <= room:
        return text
    *paragraphs, last = text.split("\n\n")
    if paragraphs and _size(last) + _SHORTEST_HEADLINE <= room:
        return f"{_first_paragraphs(paragraphs, room - _size(last) - 2)}\n\n{last}"
    return _first_paragraphs(paragraphs or [last], room)


def _first_paragraphs(paragraphs: list[str], room: int) -> str:
    """Keeps as many as fit: whole, or else their first two lines, or else their headlines alone."""
    entries = [paragraph.splitlines() or [""] for paragraph in paragraphs]
    entries = [[headline, *(line for line in rest if _size(line) <= room // 2)] for headline, *rest in entries]
    for depth in (None, 2, 1):
        pieces = ["\n".join(lines[:depth]) for lines in entries]
        ends = accumulate(_size(piece) + 2 for piece in pieces)
        if kept := [piece for piece, end in zip(pieces, ends, strict=True) if end <= room + 2]:
            return "\n\n".join(kept)
    return entries[0][0].encode()[: room - 3].decode(errors="ignore").rstrip() + "..."


def _size(text: str) -> int:
    return len(text.encode())


def _refusal(channel: str, said: str) -> Refusal:
    if status := re.search(r"error=([1-5]\d\d)\b", said):
        return Refusal("later", f"{channel} answered {status[1]}")
    if "Read timed out" in said or "without response" in said:
        return Refusal("unanswered", f"{channel} took the message and never answered")
    return Refusal("later", f"{channel} could not be reached")
