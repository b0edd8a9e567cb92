"""Votes by mail: reads back what the digests' mailto: links have sent."""

import hashlib
import json
import logging
import re
import time
from typing import TYPE_CHECKING, NamedTuple

from alertd.app.alertd import Alertd
from alertd.app.vote import cast
from alertd.base.errors import SourceError, UsageError
from alertd.delivery.links import LinkedVote, Links
from alertd.store import meta, vote_mails

if TYPE_CHECKING:
    from alertd.config.model import Remote
    from alertd.sources.mail.folder import Cursor, Mail

log = logging.getLogger(__name__)

_CURSOR = "mail votes cursor"
# As the link wrote it, but for a gateway's tag. "Re:" or "Undeliverable:" in front shows that it is only quoted.
_SUBJECT = re.compile(r"(?:\[[^]]*\]:? ?|\*+[^*]+\*+ ?|ext\w*: ?)*vote(?:[ +]|%20)(yes|no)(?:[ +]|%20)(\S+)", re.I)


class _Ballot(NamedTuple):
    key: str
    vote: LinkedVote
    sent_at: float


def collect_votes(app: Alertd) -> int:
    """How many were recorded. Raises SourceError if the mailbox cannot be read."""
    settings = app.roster.settings.mail_votes
    if settings is None:
        return 0
    recorded, more = 0, True
    with app.lock("mail-votes"):
        while more and not app.stopping.is_set():
            before = json.loads(meta.get(app.db, _CURSOR) or "{}")
            ballots, cursor, more = _fetch(settings, before, Links.of(app))
            recorded += sum(_record(app, ballot) for ballot in ballots)
            if cursor != before:
                meta.put(app.db, _CURSOR, json.dumps(cursor))
    if recorded:
        log.info("votes by mail: %d recorded", recorded)
    return recorded


def _fetch(settings: "Remote", cursor: "Cursor", links: Links) -> tuple[list[_Ballot], "Cursor", bool]:
    from alertd.sources.mail.connection import Address, connect
    from alertd.sources.mail.folder import Folder
    from alertd.sources.mail.progress import Progress

    try:
        with connect(settings) as client:
            progress = Progress(Folder(client, Address.of(settings)), cursor)
            ballots = [ballot for mail in progress if (ballot := _read(mail, links))]
    except SourceError as error:
        raise SourceError(f"mail_votes: {error}") from None
    return ballots, progress.cursor, progress.more


def _read(mail: "Mail", links: Links) -> _Ballot | None:
    from alertd.sources.mail import mime

    message = mime.parse(mail.raw)
    subject = _SUBJECT.match(mime.header(message, "Subject"))
    vote = links.read_mail_vote(subject[2]) if subject and not mime.is_automatic(message) else None
    if not (subject and vote) or vote.relevant != (subject[1].lower() == "yes"):
        return None
    identity = repr([mime.header(message, name) for name in ("Message-ID", "Date", "Subject")])
    # A sender's clock that runs ahead must not outrank later votes.
    times = [date.timestamp() for date in (mime.sent_at(message), mail.arrived) if date]
    return _Ballot(hashlib.sha256(identity.encode()).hexdigest()[:32], vote, min([*times, time.time()]))


def _record(app: Alertd, ballot: _Ballot) -> bool:
    """The vote is dated when it was sent, and gives way to any that is later."""
    db, (subscription_id, item_id, relevant) = app.db, ballot.vote
    if (subscription := app.roster.subscriptions.get(subscription_id)) is None:
        return False

    def is_new_and_latest() -> bool:
        is_latest = ballot.sent_at >= int(vote_mails.last_word(db, subscription_id, item_id))  # Mail has whole seconds.
        return vote_mails.add(db, ballot.key, subscription_id, item_id, ballot.sent_at) and is_latest

    try:
        return cast(app, subscription, item_id, relevant, at=ballot.sent_at, only_if=is_new_and_latest)
    except UsageError as error:
        log.info("a vote by mail came too late: %s", error)
        return False
