"""Stores what visits to feeds have brought."""

import time
from collections import Counter
from collections.abc import Sequence

from alertd.base.errors import StorageError
from alertd.deciding.intake import Intake
from alertd.polling.admission import Admission, admit, sort_entries
from alertd.polling.feeds import Haul
from alertd.polling.full_text import add_articles
from alertd.polling.results import PollResult, explain
from alertd.store import sources as polls
from alertd.store.database import Database
from alertd.workspace import poll_timing
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace


def store_hauls(workspace: Workspace, intake: Intake, hauls: Sequence[Haul]) -> list[PollResult]:
    """Together if that works, else one by one, so that an item that trips a bug fails its own source alone."""
    try:
        return _store(workspace, intake, hauls)
    except StorageError:
        raise
    except Exception as error:
        if len(hauls) > 1:
            return [result for haul in hauls for result in store_hauls(workspace, intake, [haul])]
        source = hauls[0].source
        state = poll_timing.failed(poll_states(workspace, [source])[source.id], time.time(), explain(error))
        return _store(workspace, intake, [Haul(source, state)])


def _store(workspace: Workspace, intake: Intake, hauls: Sequence[Haul]) -> list[PollResult]:
    with intake.turn:
        admissions = [_admission(workspace.db, haul) for haul in hauls]
        decided = Counter(decision.item_id for decision in admit(intake, admissions, workspace.stopping))
    return [
        PollResult(haul.source, len(one.new), sum(decided[id] for id in one.item_ids), haul.state.error)
        for haul, one in zip(hauls, admissions, strict=True)
    ]


def _admission(db: Database, haul: Haul) -> Admission:
    changes, state, now = sort_entries(db, haul.source, haul.entries), haul.state, time.time()
    if haul.source.settings.full_text and changes:
        add_articles(db, changes, haul.articles or {})
    if new := [change.item for change in changes if change.item_id is None]:
        # A feed that is added long after its last post is quiet from the start.
        dates = (item.published.timestamp() if haul.first_poll and item.published else now for item in new)
        state = state._replace(last_new=min(now, max(dates)))

    def finish() -> None:
        polls.put(db, haul.source.id, state)
        if haul.resting:
            polls.rest(db, haul.resting, state.rest_until, now)

    return Admission(db, haul.source, changes, haul.first_poll, finish)
