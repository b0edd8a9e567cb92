"""A topic's report card. It judges only predictions that were made before the vote on them."""

from collections.abc import Callable
from dataclasses import dataclass

from alertd.store import tallies
from alertd.store.database import Database
from alertd.store.tallies import Tally
from alertd.workspace.roster import Topic, User


@dataclass(frozen=True, slots=True)
class VotedDecisions:
    """Some of a topic's decisions, and what the reader said of them."""

    items: int  # of those still stored
    voted: int
    relevant: int

    @property
    def precision(self) -> float | None:
        return self.relevant / self.voted if self.voted else None


@dataclass(frozen=True, slots=True)
class ReportCard:
    votes: int
    relevant: int
    alerts: VotedDecisions
    added: VotedDecisions  # alerts that the model found and the rule would have missed
    held: VotedDecisions  # rule hits that the model did not alert on

    @property
    def precision(self) -> float | None:
        """The share of voted alerts that were relevant."""
        return self.alerts.precision


def report_card(db: Database, topic: Topic, reader: User | None = None) -> ReportCard:
    """Sums up the items that a reader, by default the owner, may see."""
    ids = topic.id, (reader or topic.user).id
    votes, decisions = tallies.of_votes(db, *ids), tallies.of_decisions(db, *ids)

    def outcome(counts: Callable[[Tally], bool]) -> VotedDecisions:
        voted = list(filter(counts, votes))
        items = sum(tally.items for tally in filter(counts, decisions))
        return VotedDecisions(items, sum(tally.items for tally in voted), sum(tally.relevant for tally in voted))

    everything = outcome(lambda _: True)
    return ReportCard(
        votes=everything.voted,
        relevant=everything.relevant,
        alerts=outcome(lambda tally: tally.verdict == "alert"),
        added=outcome(lambda tally: tally.basis == "model" and not tally.rule_hit and tally.verdict == "alert"),
        held=outcome(lambda tally: tally.basis == "model" and tally.rule_hit and tally.verdict in ("ask", "hold")),
    )
