"""Renders one user's messages. Nothing here writes."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from alertd.base.logs import clean
from alertd.base.wording import shorten
from alertd.config.model import LOCAL_SENDER
from alertd.config.secret import Secret
from alertd.delivery.digest import rendering
from alertd.delivery.digest.failing_sources import FailingSources
from alertd.delivery.digest.message import Content, build_mail, subject_line
from alertd.delivery.digest.presenter import Presenter
from alertd.delivery.digest.rendering import Templates
from alertd.delivery.digest.selection import Selection
from alertd.delivery.digest.view import FailingSource, LostDigest, View
from alertd.delivery.digest.waiting import Waiting
from alertd.delivery.links import Links
from alertd.delivery.reasons import for_readers
from alertd.delivery.send.channels import build_notification, channel_id, channels_of
from alertd.store import outbox, unsubscribed
from alertd.store.database import Database
from alertd.store.deliveries import Delivery
from alertd.store.digests import Digest
from alertd.store.outbox import EMAIL, Kind, OutgoingMessage, Queued
from alertd.workspace.roster import Roster, Subscription, User

MOST_BYTES = 98_000  # Gmail clips a message at about 100 KB, and relays add headers
MOST_ENTRIES = 60
CHANNEL_ENTRIES = 10
MOST_NAMED = 10  # failing sources, and lost digests


class Written(NamedTuple):
    letter: OutgoingMessage
    content: Content


@dataclass
class Draft:
    digest: Digest
    is_cut_short: bool  # more waits than one digest reads
    has_further_alerts: bool
    selection: Selection = field(default_factory=Selection)
    messages: list[Written] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    story_keys: bytes = b""
    lost: Sequence[Queued] = ()  # the failed mails that it links to

    @property
    def has_news(self) -> bool:
        return self.selection.has_news or bool(self.messages)

    def add(self, message: Written, subscription_ids: set[int]) -> None:
        digest = self.digest
        self.messages.append(message)
        self.deliveries.append(
            Delivery(digest.id, message.letter.channel, frozenset(subscription_ids), "queued", digest.created_at)
        )


def write_mail(
    roster: Roster, user: User, kind: Kind, content: Content, now: float, digest_id: int | None = None, stop: str = ""
) -> Written:
    """Builds a mail for the outbox. `stop` is the link that unsubscribes."""
    name, smtp = secrets.token_hex(12), roster.settings.smtp
    date = datetime.fromtimestamp(now, ZoneInfo(user.timezone))
    sender = smtp.sender if smtp else LOCAL_SENDER
    body = build_mail(content, sender=sender, to=user.email, name=name, kind=kind, date=date, unsubscribe_url=stop)
    return Written(OutgoingMessage(user.id, digest_id, EMAIL, kind, name, now, body), content)


@dataclass
class Drafter:
    db: Database
    roster: Roster
    links: Links
    templates: Templates
    failing_sources: FailingSources
    problems: set[str]
    user: User
    now: float

    def digest(self, digest: Digest, subscriptions: Sequence[Subscription]) -> Draft:
        waiting = Waiting(self.db, self.roster, self.user, subscriptions, self.now)
        presenter = Presenter(self.db, self.roster, self.links, self.user)
        draft = Draft(digest, waiting.is_cut_short, waiting.has_further_alerts)
        running = {one.id: one for one in self.roster.subscriptions_of(self.user) if not one.paused}
        url = self.links.digest(digest.id, digest.stamp)
        for_mail = {id for id, one in running.items() if one.mail}
        mailed = set() if unsubscribed.has(self.db, self.user.id) else for_mail
        self._add_mail(draft, mailed, waiting, presenter, url)
        unmailed = waiting.select(MOST_ENTRIES, running.keys() - mailed, None)
        draft.selection.add(unmailed)
        if mailed != for_mail:
            draft.deliveries.append(Delivery(digest.id, EMAIL, frozenset(for_mail), "unsubscribed", self.now))
        notified = []
        for channel in dict.fromkeys(channel for one in subscriptions for channel in one.channels):
            own, name = (
                {id for id, one in running.items() if channel in one.channels},
                channel_id(self.links.key, channel),
            )
            selection = waiting.select(CHANNEL_ENTRIES, own, name)
            if selection.has_news:
                # A channel may be a team's, and the digest's page would show it the topics that it does not take.
                whole = own.issuperset(id for id, _ in draft.selection.marks)
                view = presenter.view(self._frame(url if whole else self.links.base_url, channel), selection, own)
                draft.add(self._notification(name, digest.id, view), own)
                notified.append(selection)
        draft.story_keys = waiting.story_keys([draft.selection, *notified])
        return draft

    def outage(self) -> list[Written]:
        def view(channel: Secret | None) -> View:
            return replace(self._frame(self.links.base_url, channel), outage=True)

        mails = [] if unsubscribed.has(self.db, self.user.id) else [self._mail(None, view(None))]
        channels = channels_of(self.roster, self.user, self.links.key)
        return mails + [self._notification(id, None, view(channel)) for id, channel in channels.items()]

    def _add_mail(self, draft: Draft, ids: set[int], waiting: Waiting, presenter: Presenter, url: str) -> None:
        """Writes the mail, if there is news for it, with as many entries as fit."""
        draft.selection = waiting.select(MOST_ENTRIES, ids, EMAIL)
        if not draft.selection.has_news:
            return
        draft.lost = outbox.lost_digests(self.db, self.user.id)[:MOST_NAMED]
        lost = [LostDigest(self._local(m.created_at), self.links.digest(m.digest_id or 0)) for m in draft.lost]
        frame = replace(self._frame(url), lost=lost)
        room = len(draft.selection.entries) + len(draft.selection.questions)
        while True:
            mail = self._mail(draft.digest.id, presenter.view(frame, draft.selection, ids))
            if len(mail.letter.body) <= MOST_BYTES or room == 1:
                break
            room = max(1, int(room * 0.95 * MOST_BYTES / len(mail.letter.body)))
            draft.selection = waiting.select(room, ids, EMAIL)
        draft.add(mail, ids)

    def _mail(self, digest_id: int | None, view: View) -> Written:
        content = Content(self._subject(view), self._render(rendering.TEXT, view), self._render(rendering.HTML, view))
        return write_mail(self.roster, self.user, _kind(view), content, self.now, digest_id, view.unsubscribe_url)

    def _notification(self, channel: str, digest_id: int | None, view: View) -> Written:
        content = Content(self._subject(view), self._render(rendering.CHANNEL, view), None)
        body = build_notification(content.subject, content.text)
        letter = OutgoingMessage(self.user.id, digest_id, channel, _kind(view), secrets.token_hex(12), self.now, body)
        return Written(letter, content)

    def _frame(self, url: str, channel: Secret | None = None) -> View:
        """Makes a view that has all but its topics. A channel hears only of the sources of those that it takes."""
        own = self.roster.subscriptions_of(self.user)
        failing = self.failing_sources.failing([one for one in own if channel is None or channel in one.channels])
        named = [
            FailingSource(
                health.source.name,
                self._local(health.failing_since or self.now),
                shorten(clean(for_readers(health.error or "", self.user.timezone)), 160),
            )
            for health in failing[:MOST_NAMED]
        ]
        links = url, self.links.base_url, self.links.unsubscribe(self.user.id)
        return View(self.user.name, self._local(self.now), *links, failing=named, failing_count=len(failing))

    def _subject(self, view: View) -> str:
        return subject_line(self._render(rendering.SUBJECT, view))

    def _render(self, name: str, view: View) -> str:
        return self.templates.render(name, view, self.problems)

    def _local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.user.timezone))


def _kind(view: View) -> Kind:
    return "outage" if view.outage else "digest"
