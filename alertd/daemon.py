"""The long-running process. APScheduler only ticks: what is due is kept in the database."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from alertd.app.alertd import Alertd
from alertd.app.mail_votes import collect_votes
from alertd.app.retention import prune
from alertd.app.sign_in import sign_in_link
from alertd.base import runtime
from alertd.base.addresses import is_loopback
from alertd.base.errors import AlertdError
from alertd.config.values import split_listen
from alertd.polling.idle import IdleWatchers
from alertd.web.server import WebServer
from alertd.workspace.roster import Source

log = logging.getLogger(__name__)

TICK_SECONDS = 2
SETTLE_SECONDS = 0.5
TRIM_SECONDS = 30
PRUNE_SECONDS = 3600
OVERLAPPING_TICKS = 8  # a stalled server keeps its tick busy, and later ticks go on without it
REPEAT_ERROR_SECONDS = 600


class Daemon:
    def __init__(self, app: Alertd) -> None:
        self._app = app
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(2 * OVERLAPPING_TICKS + 2)},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self._logged: dict[str, float] = {}
        self._stamps = app.roster.config.stamps()
        self._votes_due = self._trim_due = self._prune_due = 0.0

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C; work in hand is committed or left for the next start."""
        app = self._app
        runtime.share_one_heap()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        with ExitStack() as running:
            server = running.enter_context(closing(WebServer(app)))
            watchers = running.enter_context(closing(IdleWatchers(app, self._poll_one)))
            server.start()
            self._greet()
            self._tick(lambda: self._reload(watchers))
            self._tick(app.poller.poll_due, OVERLAPPING_TICKS)
            self._tick(app.sender.send_due, OVERLAPPING_TICKS)
            self._tick(self._chores)
            self._scheduler.start()
            running.callback(self._scheduler.shutdown)
            running.callback(app.stopping.set)
            while not app.stopping.wait(TICK_SECONDS):
                self._follow_clock()
        log.info("stopped")

    def _stop(self, number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once, which is safe too
        self._app.stopping.set()

    def _greet(self) -> None:
        roster = self._app.roster
        settings = roster.settings
        sizes = len(roster.sources), len(roster.users), len(roster.topics)
        log.info("serving %s (sources: %d, users: %d, topics: %d)", settings.server.base_url, *sizes)
        if settings.smtp is None and is_loopback(split_listen(settings.server.listen)[0]):
            for user in list(roster.users.values())[:1]:
                print(f"Sign in as {user.name}: {sign_in_link(self._app, user)}", flush=True)

    def _tick(self, work: Callable[[], object], overlapping: int = 1) -> None:
        self._scheduler.add_job(
            self._guarded,
            "interval",
            [work],
            seconds=TICK_SECONDS,
            max_instances=overlapping,
            next_run_time=datetime.now(UTC),
        )

    def _guarded(self, work: Callable[[], object]) -> None:
        """A failure is logged now and then, not at every tick, and the next tick tries again."""
        try:
            work()
        except Exception as error:
            now = time.monotonic()
            self._logged = {text: at for text, at in list(self._logged.items()) if now - at < REPEAT_ERROR_SECONDS}
            if self._logged.setdefault(str(error), now) == now:
                log.error("%s", error, exc_info=not isinstance(error, AlertdError))

    def _reload(self, watchers: IdleWatchers) -> None:
        config = self._app.roster.config
        # A half-written file may be valid TOML, and items polled under it would pass the missing topics by.
        if (stamps := config.stamps()) != self._stamps:
            self._stamps = stamps
            if self._app.stopping.wait(SETTLE_SECONDS) or config.stamps() != stamps:
                return
        listen = config.settings.server.listen
        if self._app.reload() and self._app.roster.settings.server.listen != listen:
            log.warning("server.listen takes effect at the next start")
        watchers.follow_roster()

    def _poll_one(self, source: Source) -> None:
        self._guarded(lambda: self._app.poller.poll([source]))

    def _chores(self) -> None:
        settings, now = self._app.roster.settings, time.monotonic()
        if settings.mail_votes and now >= self._votes_due:
            self._votes_due = now + settings.mail_votes.every.total_seconds()
            self._guarded(lambda: collect_votes(self._app))
        if now >= self._trim_due:
            self._trim_due = now + TRIM_SECONDS
            runtime.give_back_free_memory()
        if now >= self._prune_due:
            self._prune_due = now + min(PRUNE_SECONDS, settings.storage.keep.total_seconds())
            if pruned := prune(self._app, time.time()):
                log.info("pruned %d items older than `keep`", pruned)

    def _follow_clock(self) -> None:
        """APScheduler waits for a time of day, so a clock that is set back would pause it for as long."""
        now = datetime.now(UTC)
        for job in self._scheduler.get_jobs():
            if job.next_run_time > now + timedelta(seconds=2 * TICK_SECONDS):
                job.modify(next_run_time=now)
