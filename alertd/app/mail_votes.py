"""Collects votes by mail: it reads back what the digests' mailto: links have sent."""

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
from alertd.store import absences, meta, vote_mails

if TYPE_CHECKING:
    from alertd.sources.mail.folder import Mail

log = logging.getLogger(__name__)

_CURSOR = "mail votes cursor"
# As the link wrote it, but for a gateway's tag. "Re:" or "Undeliverable:" in front shows that it is only quoted.
_SUBJECT = re.compile(r"(?:\[[^]]*\]:? ?|\*+[^*]+\*+ ?|ext\w*: ?)*vote(?:[ +]|%20)(yes|no)(?:[ +]|%20)(\S+)", re.I)


class _MailedVote(NamedTuple):
    key: str
    vote: LinkedVote
    sent_at: float


def collect_votes(app: Alertd) -> int:
    """Records the votes that have come, and returns their number. Raises SourceError if the mailbox cannot be read."""
    settings = app.roster.settings.mail_votes
    if settings is None:
        return 0
    from alertd.sources.mail.mailbox import fetch_mail

    recorded, more, must_reread = 0, True, False
    with app.lock("mail-votes"):
        cursor = json.loads(meta.get(app.db, _CURSOR) or "{}")
        while more and not app.stopping.is_set():
            try:
                page = fetch_mail(settings, cursor)
            except SourceError as error:
                raise SourceError(f"mail_votes: {error}") from None
            links, more = Links.of(app), page.more
            mailed = [vote for mail in page.mails if (vote := _read(mail, links))]
            # A vote for a topic that was cut off from the config is read again until that is back, or gone for good.
            away = absences.may_return(app.db, time.time()) - app.roster.subscriptions.keys()
            must_reread |= any(one.vote.subscription_id in away for one in mailed)
            recorded += sum(_record(app, one) for one in mailed)
            if page.cursor != cursor and not must_reread:
                meta.put(app.db, _CURSOR, json.dumps(page.cursor))
            cursor = page.cursor
            if page.failure:
                raise SourceError(f"mail_votes: {page.failure}")
    if recorded:
        log.info("votes by mail: %d recorded", recorded)
    return recorded


def _read(mail: "Mail", links: Links) -> _MailedVote | None:
    from alertd.sources.mail import mime

    message = mime.parse_headers(mail.raw)
    subject = _SUBJECT.match(mime.header(message, "Subject"))
    vote = links.read_mail_vote(subject[2]) if subject and not mime.is_automatic(message) else None
    if not (subject and vote) or vote.relevant != (subject[1].lower() == "yes"):
        return None
    identity = repr([mime.header(message, name) for name in ("Message-ID", "Date", "Subject")])
    # A sender's clock that runs ahead must not outrank later votes.
    times = [date.timestamp() for date in (mime.sent_at(message), mail.arrived) if date]
    return _MailedVote(hashlib.sha256(identity.encode()).hexdigest()[:32], vote, min([*times, time.time()]))


def _record(app: Alertd, mailed: _MailedVote) -> bool:
    """Casts a mailed vote. It is dated when it was sent, and gives way to any that is later."""
    db, (subscription_id, item_id, relevant) = app.db, mailed.vote
    if (subscription := app.roster.subscriptions.get(subscription_id)) is None:
        return False

    def is_new_and_latest() -> bool:
        is_latest = vote_mails.is_latest(db, subscription_id, item_id, mailed.sent_at)
        return vote_mails.add(db, mailed.key, subscription_id, item_id, mailed.sent_at) and is_latest

    try:
        return cast(app, subscription, item_id, relevant, at=mailed.sent_at, only_if=is_new_and_latest)
    except UsageError as error:
        log.info("a vote by mail came too late: %s", error)
        return False
