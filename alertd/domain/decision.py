"""Defines what a topic makes of an item."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["alert", "ask", "hold"]
Basis = Literal["rule", "always", "model", "spam"]


class Assessment(NamedTuple):
    verdict: Verdict | None  # None: not worth a decision
    probability: float
    rule_hit: bool
    score: float | None = None  # the ranker's, if the topic had one
    basis: Basis = "rule"  # what settled the verdict
    words: tuple[str, ...] = ()  # those that weighed most towards it, where a model did

    def of_spam(self) -> "Assessment":
        """Gives what becomes of this if its item looks like spam. Only `always` gets such an item through."""
        return self if self.basis == "always" else self._replace(verdict="hold", basis="spam", words=())


PLAIN_HIT = Assessment("alert", 1.0, True)  # of a topic that is only its rule


class Ruling(NamedTuple):
    """A decision on its way to the store."""

    topic_id: int
    item_id: int
    assessment: Assessment


@dataclass(slots=True)
class Decision:
    user: str
    topic: str
    item_id: int
    url: str
    title: str
    verdict: Verdict
    probability: float
