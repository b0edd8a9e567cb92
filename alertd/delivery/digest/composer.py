"""Puts digests into the outbox. A digest, its marks and its topics' next due times commit together."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from alertd.base.errors import StorageError
from alertd.delivery import timetable
from alertd.delivery.digest.drafting import Draft, Drafter, Written
from alertd.delivery.digest.rendering import Templates
from alertd.delivery.digest.silence import Silence
from alertd.delivery.links import Links
from alertd.delivery.overview import TEMPLATE_ERROR
from alertd.delivery.report import Preview, SendReport
from alertd.store import digests, meta, outages, outbox, stories
from alertd.store.digests import NO_DIGEST, Digest, Shown
from alertd.store.outbox import EMAIL
from alertd.workspace.roster import Roster, Topic, User
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

OUTAGE_SECONDS = 86400


class _Outdated(Exception):
    """Something in a draft was forgotten or pruned while it was being rendered."""


@dataclass
class Composer:
    """Use it while holding the `digests` lock."""

    workspace: Workspace
    roster: Roster
    templates: Templates
    silence: Silence
    report: SendReport
    _errors: list[Exception] = field(default_factory=list)
    _has_rendered: bool = False

    def for_each(self, users: Iterable[User], compose: Callable[[User], None]) -> None:
        """An error with one user stops no other, nor the outbox; `finish` raises it."""
        for user in users:
            if self.workspace.stopping.is_set() or any(isinstance(error, StorageError) for error in self._errors[-1:]):
                return
            try:
                compose(user)
            except Exception as error:
                self._errors.append(error)

    def finish(self) -> SendReport:
        if self._errors:
            raise self._errors[0]
        return self.report

    def due_digest(self, user: User, due: Mapping[int, float]) -> None:
        """One digest for all of the user's topics that are due, given their due times."""
        db, running = self.workspace.db, self._running(user)
        instant = [topic for topic in running if topic.digest == "instant"]
        scheduled = [topic for topic in running if topic.digest != "instant" and topic.id in due]
        slot = max((due[topic.id] for topic in scheduled), default=None)
        if slot is not None and digests.has_slot(db, user.id, slot):
            timetable.advance(db, scheduled, time.time())  # the clock has come round to it again
            scheduled, slot = [], None
        if topics := scheduled + (instant if any(topic.id in due for topic in instant) else []):
            self._digest(user, topics, slot, served=topics)

    def digest_now(self, user: User) -> None:
        """The schedule stays as it is."""
        running = self._running(user)
        self._digest(user, running, None, served=[topic for topic in running if topic.digest == "instant"])

    def preview(self, user: User) -> None:
        draft = self._drafter(user).digest(digests.next_id(self.workspace.db), self._running(user))
        self._add_previews(user, draft.messages)

    def record_template_error(self) -> None:
        error = "; ".join(sorted(self.report.problems))
        if self._has_rendered and error != (meta.get(self.workspace.db, TEMPLATE_ERROR) or ""):
            meta.put(self.workspace.db, TEMPLATE_ERROR, error)
            if error:
                log.log(self.report.failure_level, "%s", error)

    def tell_of_outages(self) -> None:
        """Once for each outage, which ends when any of the user's sources answers."""
        db, users = self.workspace.db, self.roster.users
        if ended := [id for id in outages.told(db) if id in users and self.silence.outage_length(users[id]) is None]:
            outages.end(db, ended)
        self.for_each(self.newly_cut_off(), self._outage)

    def newly_cut_off(self) -> list[User]:
        told = outages.told(self.workspace.db)
        untold = (user for user in self.roster.users.values() if user.id not in told)
        return [user for user in untold if (self.silence.outage_length(user) or 0) >= OUTAGE_SECONDS]

    def _outage(self, user: User) -> None:
        db, drafter = self.workspace.db, self._drafter(user)
        messages = drafter.outage()
        with db.write():
            outages.add(db, user.id, drafter.now)
            outbox.add(db, [message.letter for message in messages])

    def preview_outage(self, user: User) -> None:
        self._add_previews(user, self._drafter(user).outage())

    def _digest(self, user: User, topics: Sequence[Topic], slot: float | None, served: Sequence[Topic]) -> None:
        db, unfinished = self.workspace.db, True
        while unfinished and not self.workspace.stopping.is_set():
            drafter = self._drafter(user)
            digest = Digest(digests.next_id(db), user.id, drafter.now)
            draft = drafter.digest(digest.id, topics)
            unfinished = draft.has_further_alerts
            self._has_rendered |= bool(draft.messages)
            try:
                with db.write():
                    self._store(digest, draft, None if unfinished else slot)
                    timetable.advance(db, [] if unfinished else served, drafter.now)
            except _Outdated:
                unfinished = True

    def _store(self, digest: Digest, draft: Draft, slot: float | None) -> None:
        db, marks = self.workspace.db, draft.selection.marks
        if not draft.has_news:
            # Held items go on waiting, to be counted in the next digest that is sent.
            marks = {key: shown for key, shown in marks.items() if shown != Shown.HELD}
        if not digests.mark(db, digest.id if draft.has_news else NO_DIGEST, marks):
            raise _Outdated
        stories.add_merges(db, draft.selection.merges)
        if draft.has_news:
            digests.add(db, digest, slot, draft.story_keys)
            outbox.add(db, [message.letter for message in draft.messages])
            outbox.name_in(db, [message.id for message in draft.lost], digest.id)

    def _add_previews(self, user: User, messages: Sequence[Written]) -> None:
        for letter, content in messages:
            way = EMAIL if letter.channel == EMAIL else "channel"
            self.report.previews.append(Preview(user.name, way, content.subject, content.text))

    def _running(self, user: User) -> list[Topic]:
        return [topic for topic in self.roster.topics_of(user) if not topic.paused]

    def _drafter(self, user: User) -> Drafter:
        db, links, problems = self.workspace.db, Links.of(self.workspace), self.report.problems
        return Drafter(db, self.roster, links, self.templates, self.silence, problems, user, time.time())
