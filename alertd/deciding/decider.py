"""Decides what each topic makes of each item."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from alertd.deciding.groups import Assessments, outranked
from alertd.deciding.rules import Hit, Rules
from alertd.deciding.sentences import Sentences, SentenceVectors
from alertd.domain.decision import Assessment, Ruling
from alertd.domain.item import StoredItem
from alertd.query.rule import Rule
from alertd.store import examples, sentence_vectors, tallies, votes
from alertd.text.batch import Batch
from alertd.workspace.roster import Roster, Topic
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.deciding.learner import Learner
    from alertd.learning.examples import Examples

_HIT, _MISS = Assessment("alert", 1.0, True), Assessment(None, 0.0, False)


class Decider:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._rules, self._sentences = Rules(), Sentences(workspace)
        self._learner: Learner | None = None
        self._starting = threading.Lock()

    def decide(self, roster: Roster, batch: Batch) -> tuple[list[Ruling], Callable[[], None]]:
        """The batch's decisions, and a write for the transaction that stores it. Called under the intake's turn."""
        embeddings = self._sentences.model
        news = {one.id: one.item for one in batch.stored if not (one.spam or one.backlog)}
        sentences = self._sentences.compute(embeddings, news)
        hits, always = self._rules.hits(roster, batch)
        assessments = {(row, topic.id): _HIT for topic, row in hits}
        assessments |= self._learned(roster, batch, hits, sentences)
        for topic, row in always:
            assessments[row, topic.id] = _always(assessments.get((row, topic.id), _MISS))
        for key in outranked(roster, batch, assessments):
            del assessments[key]
        rulings = [
            Ruling(topic_id, batch.stored[row].id, assessment)
            for (row, topic_id), assessment in assessments.items()
            if not batch.stored[row].backlog
        ]

        def write() -> None:
            sentence_vectors.put(self._workspace.db, embeddings, sentences)
            if self._learner:
                self._learner.trainer.save()

        return sorted(rulings), write

    def rule_hits(self, roster: Roster, batch: Batch) -> set[tuple[int, int]]:
        """The (topic id, item id) pairs where a running topic's query or its `always` matches."""
        return {(topic.id, batch.stored[row].id) for hits in self._rules.hits(roster, batch) for topic, row in hits}

    def assess(self, topic: Topic, stored: Sequence[StoredItem]) -> list[Assessment]:
        """What the topic's last fitted model makes of these items now. Never fits; safe on any thread."""
        rule = Rule(topic.query, topic.language)
        hit = [rule.matches(one.item) for one in stored]
        learned = self._learning().assess(topic, stored, hit) if stored and self._has_votes(topic) else None
        assessments = learned or [_HIT if is_hit else _MISS for is_hit in hit]
        if not topic.always:
            return assessments
        always = Rule(topic.always, topic.language)
        return [
            _always(one) if always.matches(each.item) else one for one, each in zip(assessments, stored, strict=True)
        ]

    def refresh(self, topic: Topic) -> None:
        """Fit the topic's model now if its votes or its query have changed. Safe on any thread."""
        if self._has_votes(topic):
            self._learning().trainer.current(topic)
            self._learning().trainer.save()

    def learned_words(self, topic: Topic, count: int = 12) -> tuple[list[str], list[str]]:
        """The words that weigh most for the topic, and against it."""
        return self._learning().learned_words(topic, count) if self._has_votes(topic) else ([], [])

    def examples(self, topic: Topic) -> "tuple[Examples, list[votes.Vote]] | None":
        """What the topic learns from, and the votes that are its first rows. None without votes."""
        return self._learning().trainer.examples(topic)

    def _has_votes(self, topic: Topic) -> bool:
        db = self._workspace.db
        return tallies.has_votes(db, topic.id) or examples.count(db, topic.id) > 0

    def _learned(self, roster: Roster, batch: Batch, hits: list[Hit], sentences: SentenceVectors) -> Assessments:
        if all(one.backlog for one in batch.stored):
            return {}
        if not self._learner and not votes.changed_since(self._workspace.db, 0):
            return {}
        learner = self._learning()
        learner.catch_up(roster, batch)
        return learner.juries.assess(roster.topics, batch, hits, sentences)

    def _learning(self) -> "Learner":
        """SciPy is not loaded until some topic has a vote."""
        from alertd.deciding.learner import Learner

        with self._starting:
            self._learner = self._learner or Learner(self._workspace, self._sentences)
            return self._learner


def _always(otherwise: Assessment) -> Assessment:
    return Assessment("alert", 1.0, otherwise.rule_hit, otherwise.score, "always")
