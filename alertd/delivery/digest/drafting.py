"""Renders one user's messages. Nothing here writes."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from alertd.base.logs import clean
from alertd.base.wording import shorten
from alertd.config.model import LOCAL_SENDER
from alertd.delivery.digest import rendering
from alertd.delivery.digest.message import Content, build_mail, subject_line
from alertd.delivery.digest.presenter import Presenter
from alertd.delivery.digest.rendering import Templates
from alertd.delivery.digest.selection import Selection
from alertd.delivery.digest.silence import Silence
from alertd.delivery.digest.view import FailingSource, LostDigest, View
from alertd.delivery.digest.waiting import Waiting
from alertd.delivery.links import Links
from alertd.delivery.reasons import for_readers
from alertd.delivery.send.channels import build_notification, channel_id, channels_of
from alertd.store import outbox, subscriptions
from alertd.store.database import Database
from alertd.store.outbox import EMAIL, Kind, Letter, Queued
from alertd.workspace.roster import Roster, Topic, User

MOST_BYTES = 98_000  # Gmail clips a message at about 100 KB, and relays add headers
MOST_ENTRIES = 60
CHANNEL_ENTRIES = 10
MOST_NAMED = 10  # failing sources, and lost digests


class Written(NamedTuple):
    letter: Letter
    content: Content


@dataclass
class Draft:
    selection: Selection
    messages: list[Written] = field(default_factory=list)
    story_keys: bytes = b""
    lost: Sequence[Queued] = ()  # the failed mails that it links to
    has_news: bool = False
    has_further_alerts: bool = False


def write_mail(
    roster: Roster, user: User, kind: Kind, content: Content, now: float, digest_id: int | None = None, stop: str = ""
) -> Written:
    """`stop` is the link that unsubscribes."""
    name, smtp = secrets.token_hex(12), roster.settings.smtp
    date = datetime.fromtimestamp(now, ZoneInfo(user.timezone))
    sender = smtp.sender if smtp else LOCAL_SENDER
    body = build_mail(content, sender=sender, to=user.email, name=name, kind=kind, date=date, unsubscribe_url=stop)
    return Written(Letter(user.id, digest_id, EMAIL, kind, name, now, body), content)


@dataclass
class Drafter:
    db: Database
    roster: Roster
    links: Links
    templates: Templates
    silence: Silence
    problems: set[str]
    user: User
    now: float

    def digest(self, digest_id: int, topics: Sequence[Topic]) -> Draft:
        waiting = Waiting(self.db, self.roster, self.user, topics, self.now)
        presenter = Presenter(self.db, self.roster, self.links, self.user)
        draft = Draft(waiting.select(MOST_ENTRIES), has_further_alerts=waiting.has_further_alerts)
        running = {topic.id: topic for topic in self.roster.topics_of(self.user) if not topic.paused}
        if draft.selection.has_news and subscriptions.is_subscribed(self.db, self.user.id):
            draft.lost = outbox.lost_digests(self.db, self.user.id)[:MOST_NAMED]
            lost = [LostDigest(self._local(m.created_at), self.links.digest(m.digest_id or 0)) for m in draft.lost]
            frame = replace(self._frame(self.links.digest(digest_id)), lost=lost)
            self._add_mail(draft, digest_id, waiting, lambda selection: presenter.view(frame, selection, running))
        for channel in dict.fromkeys(channel for topic in topics for channel in topic.channels):
            own = {id for id, topic in running.items() if channel in topic.channels}
            selection = waiting.select(CHANNEL_ENTRIES, own)
            if selection.has_news:
                # A channel may be a team's, and the digest's page would show it the topics that it does not take.
                whole = own.issuperset(topic_id for topic_id, _ in draft.selection.marks)
                frame = self._frame(self.links.digest(digest_id) if whole else self.links.base_url)
                view = presenter.view(frame, selection, own)
                draft.messages.append(self._notification(channel_id(self.links.key, channel), digest_id, view))
        draft.has_news = draft.selection.has_news or bool(draft.messages)
        draft.story_keys = waiting.story_keys(draft.selection)
        return draft

    def outage(self) -> list[Written]:
        view = replace(self._frame(self.links.base_url), outage=True)
        mails = [self._mail(None, view)] if subscriptions.is_subscribed(self.db, self.user.id) else []
        return mails + [
            self._notification(id, None, view) for id in channels_of(self.roster, self.user, self.links.key)
        ]

    def _add_mail(self, draft: Draft, digest_id: int, waiting: Waiting, show: Callable[[Selection], View]) -> None:
        """With as many entries as fit."""
        room = len(draft.selection.entries) + len(draft.selection.questions)
        mail = self._mail(digest_id, show(draft.selection))
        while len(mail.letter.body) > MOST_BYTES and room > 1:
            room = max(1, int(room * 0.95 * MOST_BYTES / len(mail.letter.body)))
            draft.selection = waiting.select(room)
            mail = self._mail(digest_id, show(draft.selection))
        draft.messages.append(mail)

    def _mail(self, digest_id: int | None, view: View) -> Written:
        content = Content(self._subject(view), self._render(rendering.TEXT, view), self._render(rendering.HTML, view))
        return write_mail(self.roster, self.user, _kind(view), content, self.now, digest_id, view.unsubscribe_url)

    def _notification(self, channel: str, digest_id: int | None, view: View) -> Written:
        content = Content(self._subject(view), self._render(rendering.CHANNEL, view), None)
        body = build_notification(content.subject, content.text)
        letter = Letter(self.user.id, digest_id, channel, _kind(view), secrets.token_hex(12), self.now, body)
        return Written(letter, content)

    def _frame(self, url: str) -> View:
        """All but the topics."""
        failing = self.silence.failing(self.user)
        named = [
            FailingSource(
                health.source.name,
                self._local(health.failing_since or self.now),
                shorten(clean(for_readers(health.error or "")), 160),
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
