"""Runs alertd for good, as APScheduler jobs. Which polls and digests are due is kept in the database."""

import gc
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
from alertd.app.retention import apply_retention
from alertd.app.sign_in import sign_in_link
from alertd.base import runtime
from alertd.base.addresses import is_loopback
from alertd.base.errors import AlertdError
from alertd.config.values import split_listen
from alertd.polling.idle import IdleWatchers
from alertd.text.tokens import forget_words
from alertd.web.server import WebServer
from alertd.workspace.roster import Source

log = logging.getLogger(__name__)

TICK_SECONDS = 2
SETTLE_SECONDS = 0.5
TRIM_SECONDS = 30
WORDS_SECONDS = 7 * 86400  # Most words are met once, and a year of them would fill the lexicon to its limit.
COLLECT_SECONDS = 3600  # Python seldom looks for cycles among old objects, and one cycle may hold a whole lexicon.
PRUNE_SECONDS = 3600
OVERLAPPING_TICKS = 8  # a stalled server keeps its tick busy, and later ticks go on without it
REPEAT_ERROR_SECONDS = 600


class Daemon:
    def __init__(self, app: Alertd) -> None:
        self._app = app
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(2 * OVERLAPPING_TICKS + 5)},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self._logged: dict[str, float] = {}
        self._stamps = app.roster.config.stamps()
        self._running = app.lock("daemon")
        self._words_since = self._collected_at = time.time()

    def run(self) -> None:
        """Runs until SIGTERM or Ctrl-C. Work in hand is committed or left for the next start."""
        app = self._app
        runtime.share_one_heap()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        with ExitStack() as running:
            server = running.enter_context(closing(WebServer(app)))
            watchers = running.enter_context(closing(IdleWatchers(app, self._poll_one)))
            server.start()
            self._greet()
            if self._running.acquire(wait=False):  # A second daemon on the same data leaves it to the first.
                running.callback(self._running.release)
            self._schedule("reload", lambda: self._reload(watchers), TICK_SECONDS)
            self._schedule("poll", self._poll_due, TICK_SECONDS, OVERLAPPING_TICKS)
            self._schedule("send", app.sender.send_due, TICK_SECONDS, OVERLAPPING_TICKS)
            self._schedule("free memory", self._free_memory, TRIM_SECONDS)
            self._schedule("refit", app.decider.refit, TICK_SECONDS)  # The next poll then finds its models fitted.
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

    def _schedule(self, name: str, work: Callable[[], object], seconds: float | None, overlapping: int = 1) -> None:
        """Runs the work now and then at this interval, unless that is already so. None ends the job."""
        job = self._scheduler.get_job(name)
        if seconds == (job and job.trigger.interval.total_seconds()):
            return
        if job:
            job.remove()
        if seconds:
            options = {"id": name, "seconds": seconds, "max_instances": overlapping, "next_run_time": datetime.now(UTC)}
            self._scheduler.add_job(self._guarded, "interval", [work], **options)

    def _schedule_chores(self) -> None:
        """Schedules the jobs whose intervals come from the config."""
        app, settings = self._app, self._app.roster.settings
        votes, keep = settings.mail_votes, settings.storage.keep.total_seconds()
        self._schedule("mail votes", lambda: collect_votes(app), votes.every.total_seconds() if votes else None)
        self._schedule("retention", lambda: apply_retention(app), min(PRUNE_SECONDS, keep))

    def _guarded(self, work: Callable[[], object]) -> None:
        """Does the work, and logs a lasting failure now and then instead of at every tick."""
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
        self._schedule_chores()

    def _free_memory(self) -> None:
        if abs(time.time() - self._words_since) > WORDS_SECONDS:
            forget_words()
            self._words_since = time.time()
        if abs(time.time() - self._collected_at) > COLLECT_SECONDS:
            gc.collect()
            self._collected_at = time.time()
        self._app.db.shrink_cache()
        runtime.give_back_free_memory()

    def _poll_one(self, source: Source) -> None:
        self._guarded(lambda: self._app.poller.poll([source]))

    def _poll_due(self) -> None:
        self._running.touch()  # Once every tick is stuck none starts, and the health checks notice.
        self._app.poller.poll_due()

    def _follow_clock(self) -> None:
        """Brings jobs forward after the clock was set back, since APScheduler waits for a time of day."""
        now = datetime.now(UTC)
        for job in self._scheduler.get_jobs():
            if job.next_run_time > now + job.trigger.interval + timedelta(seconds=TICK_SECONDS):
                job.modify(next_run_time=now)
