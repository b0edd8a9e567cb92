"""Puts digests into the outbox. A digest, its marks and its topics' next due times commit together."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from alertd.base.errors import StorageError
from alertd.delivery import timetable
from alertd.delivery.digest.drafting import Draft, Drafter, Written
from alertd.delivery.digest.failing_sources import FailingSources
from alertd.delivery.digest.rendering import Templates
from alertd.delivery.links import Links
from alertd.delivery.overview import TEMPLATE_ERROR
from alertd.delivery.report import DryRun, SendReport
from alertd.store import deliveries, digests, meta, outages, outbox, stamps, subscriptions
from alertd.store.digests import NO_DIGEST, Digest
from alertd.store.outbox import EMAIL
from alertd.workspace.roster import Roster, Subscription, User
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

OUTAGE_SECONDS = 86400


class _Outdated(Exception):
    """Something in a draft was forgotten or pruned while it was being rendered."""


@dataclass
class Composer:
    """Composes the digests of one round. Use it while holding the `digests` lock."""

    workspace: Workspace
    roster: Roster
    templates: Templates
    failing_sources: FailingSources
    report: SendReport
    _errors: list[Exception] = field(default_factory=list)
    _has_rendered: bool = False

    def for_each(self, users: Iterable[User], compose: Callable[[User], None]) -> None:
        """Composes for each user. An error with one stops no other, nor the outbox; `finish` raises it."""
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
        """Makes one digest for all of the user's subscriptions that are due, given their due times."""
        db, running = self.workspace.db, self._running(user)
        instant = [one for one in running if one.digest == "instant"]
        scheduled = [one for one in running if one.digest != "instant" and one.id in due]
        slot = max((due[one.id] for one in scheduled), default=None)
        if slot is not None and digests.has_slot(db, user.id, slot):
            timetable.advance(db, scheduled, time.time())  # the clock has come round to it again
            scheduled, slot = [], None
        if chosen := scheduled + (instant if any(one.id in due for one in instant) else []):
            self._digest(user, chosen, slot, served=chosen)

    def digest_now(self, user: User) -> None:
        """Makes a digest of all that waits. The schedule stays as it is."""
        running = self._running(user)
        self._digest(user, running, None, served=[one for one in running if one.digest == "instant"])

    def preview(self, user: User) -> None:
        self._add_previews(user, self._draft(user, self._running(user)).messages)

    def record_template_error(self) -> None:
        error = "; ".join(sorted(self.report.problems))
        if self._has_rendered and error != (meta.get(self.workspace.db, TEMPLATE_ERROR) or ""):
            meta.put(self.workspace.db, TEMPLATE_ERROR, error)
            if error:
                log.log(self.report.failure_level, "%s", error)

    def tell_of_outages(self) -> None:
        """Tells users once of each outage, which ends when any of the user's sources answers."""
        db, users = self.workspace.db, self.roster.users
        if ended := [
            id for id in outages.told(db) if id in users and self.failing_sources.outage_length(users[id]) is None
        ]:
            outages.end(db, ended)
        self.for_each(self.newly_cut_off(), self._outage)

    def newly_cut_off(self) -> list[User]:
        told = outages.told(self.workspace.db)
        untold = (user for user in self.roster.users.values() if user.id not in told)
        return [user for user in untold if (self.failing_sources.outage_length(user) or 0) >= OUTAGE_SECONDS]

    def _outage(self, user: User) -> None:
        db, drafter = self.workspace.db, self._drafter(user)
        messages = drafter.outage()
        with db.write():
            outages.add(db, user.id, drafter.now)
            outbox.add(db, [message.letter for message in messages])

    def preview_outage(self, user: User) -> None:
        self._add_previews(user, self._drafter(user).outage())

    def _digest(
        self, user: User, chosen: Sequence[Subscription], slot: float | None, served: Sequence[Subscription]
    ) -> None:
        db, unfinished = self.workspace.db, True
        while unfinished and not self.workspace.stopping.is_set():
            draft = self._draft(user, chosen)
            unfinished = draft.has_further_alerts
            self._has_rendered |= bool(draft.messages)
            try:
                with db.write():
                    self._store(draft, None if unfinished else slot)
                    subscriptions.advance(db, [] if draft.is_cut_short else [one.id for one in chosen])
                    timetable.advance(db, [] if unfinished else served, draft.digest.created_at)
            except _Outdated:
                unfinished = True

    def _draft(self, user: User, chosen: Sequence[Subscription]) -> Draft:
        drafter = self._drafter(user)
        return drafter.digest(Digest(digests.next_id(self.workspace.db), user.id, drafter.now, stamps.new()), chosen)

    def _store(self, draft: Draft, slot: float | None) -> None:
        db, digest, marks = self.workspace.db, draft.digest, draft.selection.marks
        if not digests.mark(db, digest.id if draft.has_news else NO_DIGEST, marks, draft.selection.merges):
            raise _Outdated
        if draft.has_news:
            digests.add(db, digest, slot, draft.story_keys)
            deliveries.add(db, draft.deliveries)
            outbox.add(db, [message.letter for message in draft.messages])
            outbox.name_in(db, [message.id for message in draft.lost], digest.id)

    def _add_previews(self, user: User, messages: Sequence[Written]) -> None:
        for letter, content in messages:
            way = EMAIL if letter.channel == EMAIL else "channel"
            self.report.previews.append(DryRun(user.name, way, content.subject, content.text))

    def _running(self, user: User) -> list[Subscription]:
        return [one for one in self.roster.subscriptions_of(user) if not one.paused]

    def _drafter(self, user: User) -> Drafter:
        db, links, problems = self.workspace.db, Links.of(self.workspace), self.report.problems
        return Drafter(db, self.roster, links, self.templates, self.failing_sources, problems, user, time.time())
