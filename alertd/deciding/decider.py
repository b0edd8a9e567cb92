"""Decides what each topic makes of each item."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

from alertd.deciding.groups import Assessments, outranked
from alertd.deciding.known_examples import KnownExamples
from alertd.deciding.rules import Hits, Rules
from alertd.deciding.sentences import Sentences, SentenceVectors
from alertd.domain.decision import PLAIN_HIT, Assessment, Ruling
from alertd.domain.item import Item, StoredItem
from alertd.store import examples, sentence_vectors, tallies, votes
from alertd.text.batch import Batch
from alertd.workspace.roster import Roster, Topic
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.deciding.learner import Learner
    from alertd.deciding.trainer import Fitted
    from alertd.learning.examples import Examples

_MISS = Assessment(None, 0.0, False)


class Decider:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._rules, self._sentences = Rules(), Sentences(workspace)
        self._known_examples = KnownExamples(workspace.db)
        self._learner: Learner | None = None
        self._starting = threading.Lock()

    def get_ready(self, source_id: int, arriving: Callable[[], Iterable[Item]]) -> None:
        """Refits models and computes the arriving items' sentence vectors, so that `decide` need not."""
        self._refit()
        if self._learner and (model := self._learner.refitter.sentence_model_for(self._workspace.roster, source_id)):
            self._sentences.prepare(model, arriving())

    def refit(self) -> None:
        """Fits and stores every model whose votes, examples or topic have changed. Any thread may call it."""
        self._refit()
        if self._learner:
            self._learner.trainer.save()

    def _refit(self) -> None:
        if self._has_learned():
            self._learning().refitter.refit(self._workspace.current_roster(), fetch=True)

    def decide(self, roster: Roster, batch: Batch) -> tuple[list[Ruling], Callable[[], None]]:
        """Returns the batch's decisions, and a write for the transaction that stores it. It needs the intake's turn."""
        hits, always = self._rules.hits(roster, batch)
        assessments = dict.fromkeys(_keys(hits), PLAIN_HIT)
        embeddings, sentences = "", SentenceVectors()
        if self._has_learned() and not all(one.backlog for one in batch.stored):
            self._learning().catch_up(roster, batch)
            embeddings, sentences = self._sentence_vectors(roster, batch)
            assessments |= self._learning().assess_batch(roster, batch, hits, sentences)
        for key in _keys(always):
            assessments[key] = _always(assessments.get(key, _MISS))
        for key in self._examples_among(roster, batch, assessments):
            del assessments[key]
        for key in outranked(roster, batch, assessments):
            del assessments[key]
        item_ids = {row: one.id for row, one in enumerate(batch.stored) if not one.backlog}
        rulings = [Ruling(id, item_ids[row], one) for (row, id), one in assessments.items() if row in item_ids]
        # Two sorts by a number are quicker than one by both.
        rulings.sort(key=itemgetter(1))
        rulings.sort(key=itemgetter(0))

        def write() -> None:
            sentence_vectors.put(self._workspace.db, embeddings, sentences)
            if self._learner:
                self._learner.trainer.save()

        return rulings, write

    def rule_hits(self, roster: Roster, batch: Batch) -> tuple[set[tuple[int, int]], set[tuple[int, int]]]:
        """Returns the (topic id, item id) pairs where a running topic's query matches, and where its `always` does."""
        both = self._rules.hits(roster, batch)
        hits, always = ({(id, batch.stored[row].id) for row, id in _keys(found)} for found in both)
        return hits, always

    def assess(self, topic: Topic, stored: Sequence[StoredItem]) -> list[Assessment]:
        """Returns what the topic's last fitted model makes of these items now.

        It never fits, and any thread may call it.
        """
        fitted = self._learning().refitter.last(topic) if stored and self._has_votes(topic) else None
        return self._assess(topic, fitted, stored)

    def forecast(self, topic: Topic, edited: Topic, stored: Sequence[StoredItem]) -> list[Assessment]:
        """Returns what the topic would make of these items if the edit were saved now. Any thread may call it."""
        if not (stored and self._has_votes(topic)):
            return self._assess(edited, None, stored)
        if edited == topic:
            self.refresh(topic)
            return self.assess(topic, stored)
        return self._assess(edited, self._learning().refitter.trial(edited), stored)

    def _assess(self, topic: Topic, fitted: "Fitted | None", stored: Sequence[StoredItem]) -> list[Assessment]:
        hit = [topic.rule.matches(one.item) for one in stored]
        learned = self._learning().assess(topic, fitted, stored, hit) if fitted else None
        assessments = learned or [PLAIN_HIT if is_hit else _MISS for is_hit in hit]
        if not topic.always:
            return assessments
        always = topic.always_rule
        return [
            _always(one) if always.matches(each.item) else one for one, each in zip(assessments, stored, strict=True)
        ]

    def refresh(self, topic: Topic) -> None:
        """Fit the topic's model now if its votes or its query have changed. Safe on any thread."""
        if self._has_votes(topic):
            if topic.mode == "learn":
                self._sentences.models.fetch(topic.language)
            self._learning().refitter.fit(topic)
            self._learning().trainer.save()

    def learned_words(self, topic: Topic, count: int = 12) -> tuple[list[str], list[str]]:
        """Returns the words that weigh most for the topic, and against it."""
        return self._learning().learned_words(topic, count) if self._has_votes(topic) else ([], [])

    def examples(self, topic: Topic) -> "tuple[Examples, list[votes.Vote]] | None":
        """Returns what the topic learns from and the votes that are its first rows, or None without votes."""
        return self._learning().trainer.examples(topic)

    def _has_votes(self, topic: Topic) -> bool:
        db = self._workspace.db
        return tallies.has_votes(db, topic.id) or examples.count(db, topic.id) > 0

    def _has_learned(self) -> bool:
        return bool(self._learner or votes.changed_since(self._workspace.db, 0))

    def _examples_among(self, roster: Roster, batch: Batch, assessments: Assessments) -> list[tuple[int, int]]:
        """Finds what a topic was taught with. Followers have not seen it, so there only the owner's digest skips it."""
        taught = filter(None, map(roster.topics.get, examples.topic_ids(self._workspace.db)))
        if not (own := {topic.id for topic in taught if not topic.is_shared}):
            return []
        candidates = ((id, row, batch.stored[row].item) for row, id in assessments if id in own)
        return [(row, topic_id) for topic_id, row in self._known_examples.among(candidates)]

    def _sentence_vectors(self, roster: Roster, batch: Batch) -> tuple[str, SentenceVectors]:
        """Returns the sentence model, and its vectors for the items that a learned topic may see."""
        source_ids, refitter = {one.source_id for one in batch.stored}, self._learning().refitter
        models = {source_id: refitter.sentence_model_for(roster, source_id) for source_id in source_ids}
        news = {one.id: one.item for one in batch.stored if models[one.source_id] and not (one.spam or one.backlog)}
        model = max(models.values())
        return model, self._sentences.compute(model, news)

    def _learning(self) -> "Learner":
        """Returns the learner, made on first use. SciPy is not loaded until some topic has a vote."""
        from alertd.deciding.learner import Learner

        with self._starting:
            self._learner = self._learner or Learner(self._workspace, self._sentences)
            return self._learner


def _keys(hits: Hits) -> Iterator[tuple[int, int]]:
    return zip(*hits.T.tolist(), strict=True)


def _always(otherwise: Assessment) -> Assessment:
    return Assessment("alert", 1.0, otherwise.rule_hit, otherwise.score, "always")
