"""The learned topics: refits those that need it, and gives their predictions."""

import time
from collections.abc import Sequence
from dataclasses import replace

from alertd.deciding.scoring import BatchFeatures, ModelGroup, Scorer
from alertd.deciding.sentences import Sentences
from alertd.deciding.streams import is_outgrown
from alertd.deciding.trainer import Trainer
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.learning.features import MOST_CHARACTERS
from alertd.learning.model import fit_model
from alertd.learning.reasons import Wording
from alertd.store import items, samples, sentence_vectors, votes
from alertd.text.batch import Batch
from alertd.text.tokens import tokenize
from alertd.workspace.roster import Roster, Topic
from alertd.workspace.workspace import Workspace

_ITEMS_PER_RENEWAL = 500
_SECONDS_PER_RENEWAL = 10
_DAY = 86400
_ITEMS_FOR_WORDS = 100


class Learner:
    def __init__(self, workspace: Workspace, sentences: Sentences) -> None:
        self._db, self._sentences = workspace.db, sentences
        self.trainer = Trainer(workspace, sentences)
        self.juries = Scorer()
        self._roster: Roster | None = None
        self._embeddings = ""
        self._revision = 0
        self._looked_at = 0.0

    def catch_up(self, roster: Roster, batch: Batch) -> None:
        """Takes up new votes, whichever process cast them, and changed topics."""
        embeddings = self._sentences.model
        review_all = roster is not self._roster or embeddings != self._embeddings
        changed = votes.changed_since(self._db, 0 if review_all else self._revision)
        for topic_id in sorted({*changed, *self.juries.members} if review_all else changed):
            topic = roster.topics.get(topic_id)
            if topic and not topic.paused:
                self.juries.put(topic_id, self.trainer.current(topic))
            else:
                self.juries.put(topic_id, None)
                self.trainer.drop(topic_id)
        self._roster, self._embeddings = roster, embeddings
        self._revision = max([self._revision, *changed.values()])
        self._renew_oldest(roster, len(batch.stored))

    def _renew_oldest(self, roster: Roster, arriving: int) -> None:
        """A model without new votes follows the stream too, at a pace that does not hold up the intake."""
        last_id, now = items.next_id(self._db) - 1, time.time()
        busy = last_id % _ITEMS_PER_RENEWAL + arriving >= _ITEMS_PER_RENEWAL
        if not self.juries.members or not (busy or abs(now - self._looked_at) > _SECONDS_PER_RENEWAL):
            return
        self._looked_at = now
        topic_id, oldest = min(self.juries.members.items(), key=lambda member: member[1].stored.origin.fitted_at)
        origin = oldest.stored.origin
        if (busy or now - origin.fitted_at > _DAY) and is_outgrown(origin, last_id, now):
            self.juries.put(topic_id, self.trainer.current(roster.topics[topic_id], again=True))

    def assess(self, topic: Topic, stored: Sequence[StoredItem], hit: Sequence[bool]) -> list[Assessment] | None:
        """None if the topic has no model."""
        if not (fitted := self.trainer.last(topic)):
            return None
        sentences = sentence_vectors.get(self._db, fitted.encoding.embeddings, (one.id for one in stored))
        features = BatchFeatures(Batch(stored), topic.language, sentences)
        hits = [(topic, row) for row, is_hit in enumerate(hit) if is_hit]
        found = ModelGroup({topic.id: fitted}).assess({topic.id: topic}, features, hits, everything=True)
        return [found[row, topic.id] for row in range(len(stored))]

    def learned_words(self, topic: Topic, count: int) -> tuple[list[str], list[str]]:
        if not (fitted := self.trainer.last(topic)):
            return [], []
        model = fitted.stored.model
        if model.scorer and (training := self.trainer.examples(topic)):
            model = fit_model(training[0])  # a chosen classifier need not have weights to show
        cast = votes.of_topic(self._db, topic.id, topic.user.id, 2 * _ITEMS_FOR_WORDS)
        unvoted = sorted(set(fitted.stored.hit_ids.tolist()) - {vote.stored.id for vote in cast})[-_ITEMS_FOR_WORDS:]
        hits = samples.openings(self._db, unvoted, MOST_CHARACTERS).values()

        def words(relevant: bool) -> list[str]:
            voted = [vote.stored.item for vote in cast if vote.relevant == relevant]
            openings = [replace(item, text=item.text[:MOST_CHARACTERS]) for item in voted]
            wording = Wording(tokenize([*openings, *(hits if relevant else ())], topic.language))
            return wording.heaviest(model, 1 if relevant else -1, count, fitted.rule.stems)

        return words(True), words(False)
