"""Refits the learned topics that need it, and gives their predictions."""

import time
from collections.abc import Sequence
from dataclasses import replace
from heapq import nsmallest

import numpy as np

from alertd.deciding.groups import Assessments
from alertd.deciding.refitting import Refitter
from alertd.deciding.rules import Hits
from alertd.deciding.scoring import BatchFeatures, ModelGroup, Scorer
from alertd.deciding.sentences import Sentences, SentenceVectors
from alertd.deciding.streams import is_outgrown
from alertd.deciding.trainer import Fitted, Trainer
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.learning.features import MOST_CHARACTERS
from alertd.learning.model import fit_model
from alertd.learning.reasons import ShownTerms
from alertd.learning.recipe import RECIPE
from alertd.store import examples, items, samples, votes
from alertd.text.batch import Batch
from alertd.text.tokens import tokenize
from alertd.workspace.roster import Roster, Topic
from alertd.workspace.workspace import Workspace

_ITEMS_PER_RENEWAL = 500
_ITEMS_PER_EARLY_RENEWAL = 10
_SECONDS_PER_RENEWAL = 10
_DAY = 86400
_ITEMS_FOR_WORDS = 100


class Learner:
    def __init__(self, workspace: Workspace, sentences: Sentences) -> None:
        self._db, self._sentences = workspace.db, sentences
        self.trainer = Trainer(workspace, sentences)
        self.refitter = Refitter(workspace, self.trainer, sentences.models)
        self._scorer = Scorer()
        self._looked_at = 0.0

    def catch_up(self, roster: Roster, batch: Batch) -> None:
        """Brings every model up to date for a batch. It is called during the intake's turn, as `assess_batch` is."""
        self._take_changes(roster)
        self._renew_oldest(roster, len(batch.stored))

    def assess_batch(self, roster: Roster, batch: Batch, hits: Hits, sentences: SentenceVectors) -> Assessments:
        """Returns the verdicts of all models. One that raises is left out, so that its topic's rule decides."""
        try:
            return self._scorer.assess(roster.topics, batch, hits, sentences)
        except Exception:
            assessments: Assessments = {}
            for topic_id, fitted in list(self._scorer.members.items()):
                alone = Scorer()
                alone.put(topic_id, fitted)
                try:
                    assessments |= alone.assess(roster.topics, batch, hits, sentences)
                except Exception as error:
                    self.refitter.fall_back(roster.topics[topic_id], error, None)
            return assessments

    def _take_changes(self, roster: Roster) -> None:
        for topic_id, fitted in self.refitter.take_changes(roster).items():
            self._scorer.put(topic_id, fitted)

    def _renew_oldest(self, roster: Roster, arriving: int) -> None:
        """Refits the oldest models.

        A model without new votes follows the stream too, at a pace that does not hold up the intake.
        """
        last_id, now = items.next_id(self._db) - 1, time.time()
        # While the stream is short, models are outgrown fast, and one that was taught before it began knows nothing.
        young = last_id - arriving < RECIPE.stream_items
        pace = _ITEMS_PER_EARLY_RENEWAL if young else _ITEMS_PER_RENEWAL
        due = (last_id % pace + arriving) // pace
        if not due and abs(now - self._looked_at) <= _SECONDS_PER_RENEWAL:
            return
        self._looked_at = now
        fits = ((fitted.stored.provenance, topic_id) for topic_id, fitted in self._scorer.members.items())
        for provenance, topic_id in nsmallest(due if young and due else 1, fits, key=lambda fit: fit[0].fitted_at):
            if (due or now - provenance.fitted_at > _DAY) and is_outgrown(provenance, last_id, now):
                self.refitter.fit(roster.topics[topic_id], again=True)
                self._take_changes(roster)

    def assess(
        self, topic: Topic, fitted: Fitted, stored: Sequence[StoredItem], hit: Sequence[bool]
    ) -> list[Assessment]:
        """Returns what this model of the topic makes of each item."""
        model = fitted.encoding.embeddings
        usable = model == self._sentences.models.usable(topic.language)
        sentences = self._sentences.of_stored(model, {one.id: one.item for one in stored}) if usable else {}
        features = BatchFeatures(Batch(stored), topic.language, sentences)
        topics = {topic.id: topic}
        hits = np.array([(row, topic.id) for row, is_hit in enumerate(hit) if is_hit], int).reshape(-1, 2)
        found = ModelGroup({topic.id: fitted}, topics).assess(topics, features, hits, everything=True)
        return [found[row, topic.id] for row in range(len(stored))]

    def learned_words(self, topic: Topic, count: int) -> tuple[list[str], list[str]]:
        if not (fitted := self.trainer.last(topic)):
            return [], []
        model = fitted.stored.model
        if model.scorer and (training := self.trainer.examples(topic)):
            model = fit_model(training[0])  # a chosen classifier need not have weights to show
        cast = votes.teaching(self._db, topic.id, topic.hidden_sources, 2 * _ITEMS_FOR_WORDS)
        # Examples are their owner's alone, so followers see no word that only an example holds.
        taught = [] if topic.is_shared else examples.of_topic(self._db, topic.id, _ITEMS_FOR_WORDS)
        labelled = [(vote.stored.item, vote.relevant) for vote in cast] + [(one.item, one.relevant) for one in taught]
        unvoted = sorted(set(fitted.stored.hit_ids.tolist()) - {vote.stored.id for vote in cast})[-_ITEMS_FOR_WORDS:]
        labelled += [(hit, True) for hit in samples.openings(self._db, unvoted, MOST_CHARACTERS).values()]
        openings = [replace(item, text=item.text[:MOST_CHARACTERS]) for item, _ in labelled]
        wording = ShownTerms(tokenize(openings, topic.language))
        sides = np.array([1 if relevant else -1 for _, relevant in labelled])
        liked, disliked = (wording.heaviest(model, sides, sign, count, topic.rule.stems) for sign in (1, -1))
        return liked, disliked
