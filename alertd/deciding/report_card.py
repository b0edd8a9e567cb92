"""Works out a topic's report card. It counts only predictions that were made before the vote on them."""

from collections.abc import Collection
from typing import NamedTuple

from alertd.store import tallies
from alertd.store.database import Database
from alertd.workspace.roster import Topic, User


class VotedDecisions(NamedTuple):
    """Some of a topic's decisions, and what the reader said of them."""

    items: int  # of those still stored
    voted: int
    relevant: int

    @property
    def precision(self) -> float | None:
        return self.relevant / self.voted if self.voted else None


class ReportCard(NamedTuple):
    votes: int
    relevant: int
    alerts: VotedDecisions
    added: VotedDecisions  # alerts that the model found and the rule would have missed
    held: VotedDecisions  # rule hits that the model did not alert on

    @property
    def precision(self) -> float | None:
        """Gives the share of voted alerts that were relevant."""
        return self.alerts.precision


def report_card(db: Database, topic: Topic, reader: User | None = None) -> ReportCard:
    return report_cards(db, [topic.id], reader)[topic.id]


def report_cards(db: Database, topic_ids: Collection[int], reader: User | None = None) -> dict[int, ReportCard]:
    """Sums up the items that a reader may see, who is by default each topic's owner."""
    user_id = reader.id if reader else None
    votes, decisions = tallies.of_votes(db, topic_ids, user_id), tallies.of_decisions(db, topic_ids, user_id)
    cards = {}
    for id in topic_ids:
        cast, relevant, *by_kind = votes.get(id, [0] * 8)
        kinds = map(VotedDecisions, decisions.get(id, [0] * 3), by_kind[::2], by_kind[1::2])
        cards[id] = ReportCard(cast, relevant, *kinds)
    return cards
