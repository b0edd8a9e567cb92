"""Delivery through Apprise: ntfy, Slack, Telegram, webhooks and the like."""

import hmac
import logging
import re
from typing import TYPE_CHECKING, Any

from alertd.base.errors import ConfigError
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
    """Apprise, and the one service that it holds. Connects to nothing."""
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
        # Apprise's escapes lengthen the text a little.
        room = min(_MOST_BYTES, service.body_maxlen * 9 // 10) - len(title.encode())
        result = sender.notify(_fit(text, room), title, body_format="text", log_level=logging.DEBUG)
        if not result:
            raise _refusal(f"the {service.service_name} channel", " ".join(entry.message for entry in result.logs()))
        return str(service.service_name)

    def close(self) -> None:
        """Nothing stays open."""


def _fit(text: str, room: int) -> str:
    """Whole paragraphs from the start, so that no link is cut, and always the last, which leads to the rest."""
    *paragraphs, last = text.split("\n\n")
    kept, room = [], room - len(last.encode())
    for paragraph in paragraphs:
        room -= len(paragraph.encode()) + 2
        if room < 0:
            break
        kept.append(paragraph)
    return "\n\n".join([*kept, last])


def _refusal(channel: str, said: str) -> Refusal:
    if status := re.search(r"error=([1-5]\d\d)\b", said):
        return Refusal("later", f"{channel} answered {status[1]}")
    if "Read timed out" in said or "without response" in said:
        return Refusal("unanswered", f"{channel} took the message and never answered")
    return Refusal("later", f"{channel} could not be reached")
