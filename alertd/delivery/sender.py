"""Sends what is due: composes digests into the outbox, then hands the outbox over."""

import logging
import time
from collections.abc import Iterable
from itertools import islice

from alertd.delivery import timetable
from alertd.delivery.digest.composer import Composer
from alertd.delivery.digest.drafting import write_mail
from alertd.delivery.digest.failing_sources import FailingSources
from alertd.delivery.digest.message import Content
from alertd.delivery.digest.rendering import templates_in
from alertd.delivery.first_polls import Due, FirstPolls
from alertd.delivery.refused_follows import tell_of_refusals
from alertd.delivery.report import DryRun, SendReport
from alertd.delivery.send.dispatch import LONGEST_WAIT, Round
from alertd.delivery.send.probe import probe
from alertd.store import due_times, outbox, subscriptions
from alertd.store.outbox import Queued
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

OUTAGE_CHECK_SECONDS = 600
_USERS_PER_LOOK = 50  # then it looks again, so that an instant alert does not wait behind everyone's morning digest


class Sender:
    """Sends from any thread or process. Calls may overlap: each skips what another has in hand."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._turn = workspace.lock("digests")
        self._followed: Roster | None = None
        self._outages_checked = float("-inf")
        self._first_polls = FirstPolls(workspace)
        self._unrecorded: set[int] = set()

    def send_due(self, began: float | None = None) -> SendReport:
        """Sends what is due. A run that has just polled says when it `began`, so that no slot waits for more polls."""
        composer = self._composer(logging.WARNING)
        if self._turn.acquire(wait=False):
            try:
                self._compose_due(composer, began)
            finally:
                self._turn.release()
        self._hand_over(composer, outbox.due(self._workspace.db, time.time(), LONGEST_WAIT))
        return composer.finish()

    def send_now(self, dry_run: bool = False) -> SendReport:
        """Sends every waiting alert, due or not, and the outbox. Failures are left for the caller to show."""
        db, composer = self._workspace.db, self._composer(logging.DEBUG)
        if dry_run:
            return self._preview(composer)
        self._compose_all(composer)
        self._hand_over(composer, outbox.worth_retrying(db))
        if composer.report.withdrawn:
            self._compose_all(composer)
            self._hand_over(composer, [message for message in outbox.every(db) if not message.attempts])
        return composer.finish()

    def mail(self, user: User, subject: str, text: str, html: str | None = None) -> None:
        """Queues a mail that is no digest. It leaves with the next tick, and is given up after an hour."""
        written = write_mail(self._workspace.roster, user, "notice", Content(subject, text, html), time.time())
        outbox.add(self._workspace.db, [written.letter])

    def probe(self) -> str:
        """Tries the ways out without sending. Says what it found, or raises DeliveryError."""
        return probe(self._workspace)

    def _composer(self, failure_level: int) -> Composer:
        workspace, roster = self._workspace, self._workspace.roster
        templates, failing_sources = (
            templates_in(roster.settings.templates),
            FailingSources(workspace, roster, time.time()),
        )
        return Composer(workspace, roster, templates, failing_sources, SendReport(failure_level=failure_level))

    def _compose_due(self, composer: Composer, began: float | None) -> None:
        db, users, done = self._workspace.db, composer.roster.users, set[int]()
        self._follow_roster(composer.roster)
        timetable.follow_clock(db, composer.roster, time.time())
        while due := {id: times for id, times in self._due(composer.roster, began).items() if id not in done}:
            turn = list(islice(due, _USERS_PER_LOOK))
            done.update(turn)
            composer.for_each([users[id] for id in turn if id in users], lambda u: composer.due_digest(u, due[u.id]))
        if time.monotonic() - self._outages_checked >= OUTAGE_CHECK_SECONDS:
            self._outages_checked = time.monotonic()
            composer.tell_of_outages()
        composer.record_template_error()

    def _due(self, roster: Roster, began: float | None) -> Due:
        now = time.time()
        return self._first_polls.ready(roster, due_times.due(self._workspace.db, now), now, began)

    def _compose_all(self, composer: Composer) -> None:
        with self._turn:
            self._follow_roster(composer.roster)
            composer.for_each(self._users_waiting(composer.roster), composer.digest_now)
            composer.tell_of_outages()
            composer.record_template_error()

    def _follow_roster(self, roster: Roster) -> None:
        if roster is not self._followed:
            timetable.follow_roster(self._workspace.db, roster, time.time())
            tell_of_refusals(self._workspace, roster)
            self._followed = roster

    def _users_waiting(self, roster: Roster) -> Iterable[User]:
        users = (
            roster.subscriptions[id].user for id in subscriptions.with_news(self._workspace.db, roster.subscriptions)
        )
        return {user.id: user for user in users}.values()

    def _hand_over(self, composer: Composer, messages: list[Queued]) -> None:
        if messages := [message for message in messages if message.user_id in composer.roster.users]:
            Round(self._workspace, composer.roster, composer.report, self._unrecorded).send(messages)

    def _preview(self, composer: Composer) -> SendReport:
        composer.for_each(self._users_waiting(composer.roster), composer.preview)
        composer.for_each(composer.newly_cut_off(), composer.preview_outage)
        for message in outbox.worth_retrying(self._workspace.db):
            if user := composer.roster.users.get(message.user_id):
                composer.report.previews.append(DryRun(user.name, message.way, f"a {message.kind} in the outbox"))
        return composer.finish()
