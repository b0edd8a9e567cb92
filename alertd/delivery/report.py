"""Describes what one round of sending did."""

import logging
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Delivered:
    user: str
    channel: str  # "email" or "channel"
    where: str
    kind: str
    link: str | None = None  # to the digest's page, if it went to the Maildir


@dataclass(frozen=True, slots=True)
class Failure:
    user: str
    channel: str
    error: str
    next_try: float | None  # None: it is not tried again by itself


@dataclass(frozen=True, slots=True)
class DryRun:
    """What a dry run would have sent."""

    user: str
    channel: str
    subject: str
    text: str = ""  # empty for a message that is in the outbox already


@dataclass
class SendReport:
    delivered: list[Delivered] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    previews: list[DryRun] = field(default_factory=list)
    problems: set[str] = field(default_factory=set)  # that lost nothing, such as a broken template
    withdrawn: int = 0  # mails taken back because the config changed; their alerts wait again
    failure_level: int = logging.WARNING  # at which failures are logged as they happen
