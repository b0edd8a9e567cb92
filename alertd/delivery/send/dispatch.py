"""Hands the outbox's messages over, and decides when those that fail are tried again.

A lane is one user's messages on one channel. It is sent in order under a lease, a lock that ends with its holder,
so lanes are independent of each other, and threads and processes can share the outbox.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from alertd.base.errors import StorageError
from alertd.delivery.links import Links
from alertd.delivery.report import Delivered, Failure, SendReport
from alertd.delivery.send.channels import Channels, channels_of
from alertd.delivery.send.maildir import Maildir
from alertd.delivery.send.smtp import Smtp
from alertd.delivery.send.transport import Refusal, Transport
from alertd.delivery.send.worker_pool import WorkerPool, work_through
from alertd.store import digests, outbox, unsubscribed
from alertd.store.outbox import EMAIL, Queued
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 5.0, 900.0
PATIENCE = {"digest": 7 * 86400, "outage": 86400, "follow": 7 * 86400, "notice": 3600}  # seconds of retries
MOST_UNANSWERED = 3
MAIL_CONNECTIONS, CHANNEL_CONNECTIONS = 4, 32
MAILDIR = "mail"

Lane = list[Queued]


def after_failure(message: Queued, refusal: Refusal, now: float) -> Queued:
    unanswered = message.unanswered + (refusal.fault == "unanswered")
    final = (
        refusal.fault in ("recipient", "content")
        or unanswered >= MOST_UNANSWERED
        or now - message.created_at > PATIENCE[message.kind]
    )
    wait = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(message.attempts, 20))
    return message._replace(
        next_try=None if final else now + wait,
        attempts=message.attempts + 1,
        unanswered=unanswered,
        fault=refusal.fault,
        error=str(refusal),
    )


class Round(NamedTuple):
    """One pass over some of the outbox."""

    workspace: Workspace
    roster: Roster
    report: SendReport
    unrecorded: set[int]  # handed over, while a full disk kept that from being recorded

    def send(self, messages: list[Queued]) -> None:
        lanes: dict[tuple[int, str], Lane] = defaultdict(list)
        for message in sorted(messages, key=lambda message: message.kind != "notice"):
            lanes[message.user_id, message.channel].append(message)
        mail = deque(lane for (_, channel), lane in lanes.items() if channel == EMAIL)
        others = deque(lane for (_, channel), lane in lanes.items() if channel != EMAIL)
        self._make_lease_folder()
        outages: list[Refusal] = []
        channels = Channels(self.roster, self.workspace.key)
        pools = (
            WorkerPool(mail, partial(self._work_on_mail, mail, outages), MAIL_CONNECTIONS, 1.0),
            WorkerPool(others, partial(self._work, others, channels, []), CHANNEL_CONNECTIONS, 0.05),
        )
        work_through(pools, self.workspace.stopping)
        # The server is down for them too, and trying each would cost a timeout each.
        while outages and mail and not self.workspace.stopping.is_set():
            self._in_lane(mail.popleft(), partial(self._fail, refusal=outages[0]))

    def _work_on_mail(self, lanes: deque[Lane], outages: list[Refusal]) -> bool:
        """Sends mail if a connection is free. The limit on connections holds across rounds and processes."""
        workspace, smtp = self.workspace, self.roster.settings.smtp
        permits = (workspace.lock(f"leases/connection-{number}") for number in range(MAIL_CONNECTIONS))
        permit = next((permit for permit in permits if permit.acquire(wait=False)), None)
        if permit is None:
            return False
        try:
            return self._work(
                lanes, Smtp(smtp) if smtp else Maildir(workspace.db, workspace.directory / MAILDIR), outages
            )
        finally:
            permit.release()

    def _make_lease_folder(self) -> None:
        try:
            (self.workspace.directory / "leases").mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StorageError(f"cannot write to {self.workspace.directory}: {error.strerror}") from None

    def _work(self, lanes: deque[Lane], transport: Transport, outages: list[Refusal]) -> bool:
        """Sends one connection's share of the lanes. Returns False if the server is down."""
        with closing(transport):
            while not self.workspace.stopping.is_set():
                try:
                    lane = lanes.popleft()
                except IndexError:
                    break
                refusal = self._in_lane(lane, partial(self._send_lane, transport))
                if refusal and refusal.fault == "server":
                    outages.append(refusal)
                    return False
        return True

    def _in_lane(self, lane: Lane, act: Callable[[Lane, User], Refusal | None]) -> Refusal | None:
        """Acts on those of its messages that nobody else has dealt with since they were read."""
        user = self.roster.users.get(lane[0].user_id)
        lease = self.workspace.lock(f"leases/{lane[0].user_id}-{lane[0].channel}")
        if user is None or not lease.acquire(wait=False):
            return None
        try:
            tries = {message.id: message.next_try for message in lane}
            fresh = [m for m in outbox.by_ids(self.workspace.db, tries) if m.next_try == tries[m.id]]
            return act(fresh, user)
        finally:
            lease.release()

    def _send_lane(self, transport: Transport, lane: Lane, user: User) -> Refusal | None:
        for position, message in enumerate(lane):
            if self.workspace.stopping.is_set():
                break
            try:
                self._send_one(transport, message, user)
            except Refusal as refusal:
                if refusal.fault == "server" or (message.channel != EMAIL and refusal.fault == "later"):
                    self._fail(lane[position:], user, refusal)
                    return refusal
                self._fail([message], user, refusal)
                if refusal.fault == "unanswered":
                    break  # the rest stays due, and one round does not sit through a timeout for each
        return None

    def _send_one(self, transport: Transport, message: Queued, user: User) -> None:
        db, body = self.workspace.db, outbox.body(self.workspace.db, message.id)
        if body is None or not self._still_wanted(message, user):
            return
        if message.id not in self.unrecorded:
            # On a full disk this fails, so nothing leaves that could not be recorded and would leave again.
            outbox.count_attempt(db, message.id)
            where = transport.send(message, body, user)
            self.unrecorded.add(message.id)
            self._announce(message, user, where)
        outbox.delivered(db, message, time.time())
        self.unrecorded.discard(message.id)

    def _still_wanted(self, message: Queued, user: User) -> bool:
        """Tells whether the config still allows a queued message.

        If not, it is taken back, and a mail's alerts wait again.
        """
        db, running = self.workspace.db, {one.id for one in self.roster.subscriptions_of(user) if not one.paused}
        if message.channel == EMAIL:
            open_way = message.kind == "notice" or not unsubscribed.has(db, user.id)
        else:
            open_way = message.channel in channels_of(self.roster, user, self.workspace.key)
        origins = digests.origins(db, message.digest_id) if message.digest_id else set()
        allowed = all(id in running and user.may_see(source) for id, source in origins)
        if open_way and (allowed or message.staged or message.id in self.unrecorded):
            return True
        if self.workspace.roster is not self.roster or self.workspace.reload():
            return False  # another process may have queued it under a newer config; the next round knows
        if open_way and message.digest_id and message.channel == EMAIL:
            digests.withdraw(db, message.digest_id)
            self.report.withdrawn += 1
        else:
            outbox.remove(db, message.id)
        return False

    def _announce(self, message: Queued, user: User, where: str) -> None:
        in_maildir = message.channel == EMAIL and self.roster.settings.smtp is None
        link = Links.of(self.workspace).digest(message.digest_id) if in_maildir and message.digest_id else None
        self.report.delivered.append(Delivered(user.name, message.way, where, message.kind, link))
        log.info("%s for %s delivered to %s%s", message.kind, user.name, where, f"; read it at {link}" if link else "")

    def _fail(self, lane: Lane, user: User, refusal: Refusal) -> None:
        now = time.time()
        failed = [after_failure(message, refusal, now) for message in lane]
        outbox.failed(self.workspace.db, failed)
        for before, message in zip(lane, failed, strict=True):
            self.report.failures.append(Failure(user.name, message.way, str(refusal), message.next_try))
            if message.next_try is None or message.error != before.error:
                outcome = "has failed" if message.next_try is None else "will be tried again"
                log.log(self.report.failure_level, "%s for %s %s: %s", message.kind, user.name, outcome, refusal)
