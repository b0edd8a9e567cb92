"""Stores what polls have read, together with their cursors."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial

from alertd.base.errors import StorageError
from alertd.deciding.intake import Intake, is_old
from alertd.domain.item import Item
from alertd.polling.admission import Admission, admit
from alertd.polling.changes import Change, sort_entries
from alertd.polling.full_text import note_articles, with_articles
from alertd.polling.poll import Poll, explain
from alertd.polling.pruned_items import with_returning
from alertd.store import sources as source_store
from alertd.store.database import Database
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace


def store_polls(workspace: Workspace, intake: Intake, polls: Sequence[Poll]) -> None:
    """Stores them together, or else one by one, so that an item that trips a bug fails its own source alone."""
    try:
        _store(workspace, intake, polls)
    except StorageError:
        raise
    except Exception as error:
        for poll in polls:
            if len(polls) > 1:
                store_polls(workspace, intake, [poll])
            else:
                poll.state = poll_states(workspace, [poll.source])[poll.source.id]
                _store(workspace, intake, [poll.fail(explain(error))])


def _store(workspace: Workspace, intake: Intake, polls: Sequence[Poll]) -> None:
    for poll in polls:
        if poll.reading.entries:
            intake.get_ready(poll.source, partial(_arriving, workspace.db, poll))
    with intake.turn:
        admissions = [_admission(workspace.db, intake, poll) for poll in polls]
        decided = Counter(decision.item_id for decision in admit(intake, admissions, workspace.stopping))
    for poll, admission in zip(polls, admissions, strict=True):
        poll.new += len(admission.new)
        poll.decisions += sum(decided[id] for id in admission.item_ids)


def _changes(db: Database, poll: Poll) -> list[Change]:
    changes = sort_entries(db, poll.source, poll.reading)
    return with_articles(db, poll, changes) if poll.source.settings.full_text else changes


def _arriving(db: Database, poll: Poll) -> list[Item]:
    """Lists the items that look as if they will get a decision."""
    now = time.time()
    items = (change.item for change in _changes(db, poll) if not change.spam)
    return [one for one in items if not (poll.first and is_old(one, now))]


def _admission(db: Database, intake: Intake, poll: Poll) -> Admission:
    changes, now = with_returning(db, intake, poll.source, _changes(db, poll)), time.time()
    if new := [change.item for change in changes if change.item_id is None]:
        # A source that is added long after its last post is quiet from the start.
        newest = max(item.published.timestamp() if poll.first and item.published else now for item in new)
        poll.state = poll.state._replace(last_new=min(now, max(newest, poll.state.last_new or 0)))

    def finish() -> None:
        source_store.put(db, poll.source.id, poll.state)
        if poll.resting:
            source_store.rest(db, poll.resting, poll.state.rest_until, now)

    admission = Admission(db, poll.source, changes, poll.first or poll.reading.afresh, finish)
    if poll.articles:
        admission.note = partial(note_articles, db, poll)
    return admission
