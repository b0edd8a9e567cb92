"""One visit to a mailbox. It stores each page as it comes, so that memory stays bounded, and never runs on a worker."""

import json
import logging
import time
from functools import partial

from alertd.base.errors import AlertdError, StorageError
from alertd.deciding.intake import Intake
from alertd.polling.admission import Admission, admit, sort_mail
from alertd.polling.junk import JunkFilter
from alertd.polling.results import PollResult, explain
from alertd.sources.mail.mailbox import MailPage, fetch_mail
from alertd.store import sources as polls
from alertd.store.sources import PollState
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)


class MailboxVisit:
    def __init__(
        self, workspace: Workspace, intake: Intake, junk: JunkFilter, source: Source, state: PollState
    ) -> None:
        self._workspace, self._intake, self._junk = workspace, intake, junk
        self._source, self._state = source, state
        self._new = self._decisions = 0

    def run(self) -> PollResult:
        try:
            self._read()
        except StorageError:
            raise
        except Exception as error:
            self._state = poll_timing.failed(self._state, time.time(), explain(error))
            with self._intake.turn:
                if not self._workspace.stopping.is_set():
                    with self._workspace.db.write():
                        polls.put(self._workspace.db, self._source.id, self._state)
        return PollResult(self._source, self._new, self._decisions, self._state.error)

    def _read(self) -> None:
        settings, more = self._source.settings, True
        self._learn_junk()
        while more and not self._workspace.stopping.is_set():
            page = fetch_mail(settings, self._state.position, split=settings.split)
            for problem in page.problems:
                log.warning("%s: %s", self._source.name, problem)
            self._store(page)
            more = page.more

    def _learn_junk(self) -> None:
        try:
            if self._source.settings.junk_folder:
                self._junk.learn(self._source)
        except AlertdError as error:
            log.warning("%s: the spam filter stays as it was: %s", self._source.name, error)

    def _store(self, page: MailPage) -> None:
        db, source, now = self._workspace.db, self._source, time.time()
        with self._intake.turn:
            if self._workspace.stopping.is_set():
                return
            spam = self._junk.spam_positions(source, page.items) if source.settings.junk_folder else ()
            changes = sort_mail(db, source, page.items, spam)
            # Until the last page, it is still the same poll: the first one stays the first, and the mailbox stays due.
            state = self._state._replace(
                cursor=json.dumps(page.cursor), last_new=now if changes else self._state.last_new
            )
            state = state if page.more else poll_timing.succeeded(state, now)
            finish = partial(polls.put, db, source.id, state)
            admission = Admission(db, source, changes, self._state.first_success is None, finish)
            self._decisions += len(admit(self._intake, [admission]))
        self._new += len(changes)
        self._state = state
