"""Wires the steps together, for the commands, the daemon, the site and the Python API."""

import logging
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from alertd.app.vote import cast
from alertd.base.debouncing import Debounced
from alertd.base.errors import StorageError, UsageError
from alertd.deciding.intake import Intake
from alertd.domain.decision import Decision
from alertd.domain.item import Item, StoredItem
from alertd.store import examples, items
from alertd.store.examples import TaughtExample
from alertd.workspace.roster import Roster, User
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.deciding.decider import Decider
    from alertd.delivery.sender import Sender
    from alertd.polling.poller import Poller

log = logging.getLogger(__name__)

REFIT_PAUSE_SECONDS = 0.5  # Votes come in runs, and one fit serves a whole run.


class Alertd(Workspace):
    @classmethod
    def open(cls, config: str | Path = "config.toml") -> Self:
        return cls(Path(config))

    def __init__(self, config_path: Path) -> None:
        super().__init__(config_path)
        self._refitting = Debounced(lambda: self.decider.refit(), REFIT_PAUSE_SECONDS)
        self._catch_up()

    def reload(self) -> bool:
        changed = super().reload()
        self._catch_up()
        return changed

    def latest_roster(self) -> Roster:
        """Gives the roster of the config as it is on disk now. Outside the daemon, nothing else watches the files."""
        self.reload()
        return self.roster

    def _catch_up(self) -> None:
        try:
            self.intake.catch_up()
        except StorageError as error:  # `status` must still open on a full disk, and the next reload tries again.
            log.debug("%s", error)

    def close(self) -> None:
        self.stopping.set()
        self._refitting.cancel()
        super().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Each step is made on first use, so that a command loads only what it needs.

    @cached_property
    def intake(self) -> Intake:
        return Intake(self)

    @property
    def decider(self) -> "Decider":
        return self.intake.decider

    @cached_property
    def poller(self) -> "Poller":
        from alertd.polling.poller import Poller

        return Poller(self, self.intake)

    @cached_property
    def sender(self) -> "Sender":
        from alertd.delivery.sender import Sender

        return Sender(self)

    def ingest(self, items: Iterable[Item], source: str) -> list[Decision]:
        """Store and classify the items whose URL this source has not brought before."""
        from alertd.polling.admission import TURN_SIZE
        from alertd.polling.pushed import push

        remaining, made = iter(items), []
        while True:
            batch = list(islice(remaining, TURN_SIZE))
            into = self.latest_roster().source(source)
            made += push(self, self.intake, into, batch) if batch else []
            if len(batch) < TURN_SIZE:
                return made

    def vote(self, user: str, topic: str, item_id: int, relevant: bool | None) -> None:
        """Record a vote, or take it back with None. It counts from the next ingest on."""
        cast(self, self.latest_roster().subscription(user, topic), item_id, relevant)
        self._refitting.request()

    def teach(self, user: str, topic: str, items: Iterable[Item], relevant: bool = True) -> int:
        """Give a topic examples of what is wanted, or of what is not. They count from the next ingest on."""
        from alertd.app.teaching.examples import teach

        taught = teach(self, self.latest_roster().topic(user, topic), items, relevant)
        self._refitting.request()
        return taught

    def examples(self, user: str, topic: str) -> list[TaughtExample]:
        """List a topic's examples, oldest first."""
        return examples.of_topic(self.db, self.latest_roster().topic(user, topic).id)

    def remove_examples(self, user: str, topic: str, ids: Iterable[int]) -> None:
        from alertd.app.teaching.examples import remove_examples

        remove_examples(self, self.latest_roster().topic(user, topic), set(ids))
        self._refitting.request()

    def item(self, user: User, item_id: int) -> StoredItem:
        """Returns a stored item. One that the user may not see is refused like one that does not exist."""
        stored = items.by_ids(self.db, [int(item_id)]).get(int(item_id))
        if stored is None or not user.may_see(stored.source_id):
            raise UsageError(f"{user.name} has no item {item_id}; it may be older than `keep`")
        return stored
