"""Puts a batch before the models of many topics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from alertd.deciding.conditions import Condition, Conditions
from alertd.deciding.groups import Assessments
from alertd.deciding.rules import Hit
from alertd.deciding.sentences import SentenceVectors
from alertd.deciding.trainer import Fitted, one_thread
from alertd.domain.decision import Assessment, Verdict
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Match
from alertd.learning.features import Flags, Floats, vectorize
from alertd.learning.reasons import ShownTerms
from alertd.learning.stack import ModelStack
from alertd.text.batch import Batch
from alertd.text.ragged import Ints
from alertd.workspace.roster import Topic

_CELLS_AT_ONCE = 250_000  # items times models
_MOST_RECENT = 64


class BatchFeatures:
    """A batch's features in one language, each computed when first needed."""

    def __init__(self, batch: Batch, language: str, sentences: SentenceVectors) -> None:
        self.batch, self.tokens, self._sentences = batch, batch.tokens(language), sentences
        self._dense: dict[Encoding, Floats] = {}

    @cached_property
    def terms(self) -> csr_array:
        return vectorize(self.tokens)

    @cached_property
    def wording(self) -> ShownTerms:
        return ShownTerms(self.tokens)

    def lacks_sentence(self, encoding: Encoding, row: int) -> bool:
        return bool(encoding.embeddings) and self.batch.stored[row].id not in self._sentences

    def dense(self, encoding: Encoding, width: int) -> Floats:
        """Returns the dense features. An item without a sentence vector is scored by its words."""
        if encoding not in self._dense:
            absent = np.zeros(width - (len(encoding.lsa.centre) if encoding.lsa else 0), np.float16)
            sentences = [self._sentences.get(stored.id, absent) for stored in self.batch.stored]
            self._dense[encoding] = encoding.dense(self.terms, sentences)
        return self._dense[encoding]


class ModelGroup:
    """The models of some topics, all with the same encoding."""

    def __init__(self, members: Mapping[int, Fitted], topics: Mapping[int, Topic]) -> None:
        self._topic_ids = list(members)
        self._fitted = list(members.values())
        self.encoding = self._fitted[0].encoding
        self._positions = {topic_id: position for position, topic_id in enumerate(members)}
        self._stack = ModelStack([fitted.stored.model for fitted in self._fitted])
        language = self.encoding.language
        self._to_discover = Conditions([_to_discover(topics[id], one) for id, one in members.items()], language)
        self._earlier_queries = Conditions(
            [[(rule, True) for rule in one.edits.widened] for one in self._fitted], language
        )

    def __len__(self) -> int:
        return len(self._positions)

    def remove(self, topic_id: int) -> None:
        self._positions.pop(topic_id, None)

    def assess(
        self, topics: Mapping[int, Topic], features: BatchFeatures, hits: Iterable[Hit], everything: bool = False
    ) -> Assessments:
        """Assesses a batch. Items that are not worth a decision are left out, unless `everything` is set."""
        found = list(self._verdicts(topics, features, hits, everything))
        words = self._reasons(features, found)
        return {
            (row, topic_id): assessment._replace(words=words[position, row]) if (position, row) in words else assessment
            for position, row, topic_id, assessment in found
        }

    def _verdicts(
        self, topics: Mapping[int, Topic], features: BatchFeatures, hits: Iterable[Hit], everything: bool
    ) -> Iterator[tuple[int, int, int, Assessment]]:
        stored, step = features.batch.stored, max(1, _CELLS_AT_ONCE // len(self._fitted))
        hit, barred = self._hit(len(stored), hits), self._to_discover.broken(features.tokens)
        matches = np.where(
            hit, np.where(self._earlier_queries.broken(features.tokens), Match.ADDED, Match.HIT), Match.MISS
        )
        dense = features.dense(self.encoding, len(self._stack.models[0].dense))
        for first in range(0, len(stored), step):
            part = slice(first, first + step)
            terms = features.terms if len(stored) <= step else features.terms[part]
            predictions = self._stack.predictions(terms, dense[part], matches[part])
            rows, positions = np.nonzero(predictions.ask | hit[part] | everything)
            values = (array[rows, positions].tolist() for array in (*predictions, hit[part], barred[part]))
            for row, position, score, chance, alert, ask, is_hit, is_barred in zip(
                (rows + first).tolist(), positions.tolist(), *values, strict=True
            ):
                if self._topic_ids[position] not in self._positions:
                    continue
                topic = topics[self._topic_ids[position]]
                # Without its sentence vector an item scores too low, which must not hold back a hit.
                is_spared = is_hit and features.lacks_sentence(self.encoding, row)
                verdict: Verdict | None = (
                    "alert" if alert or is_spared else "ask" if ask else "hold" if is_hit else None
                )
                if (
                    verdict
                    and not is_hit
                    and (is_barred or stored[row].spam or not topic.follows(stored[row].source_id))
                ):
                    verdict, chance = None, 0.0
                if verdict or everything:
                    yield position, row, topic.id, Assessment(verdict, chance, is_hit, score, "model")

    def _hit(self, items: int, hits: Iterable[Hit]) -> Flags:
        hit = np.zeros((items, len(self._fitted)), bool)
        for topic, row in hits:
            if (position := self._positions.get(topic.id)) is not None:
                hit[row, position] = True
        return hit

    def _reasons(
        self, features: BatchFeatures, found: list[tuple[int, int, int, Assessment]]
    ) -> dict[tuple[int, int], tuple[str, ...]]:
        """Finds the words for each discovery, and those against each doubted hit."""
        unexplained = sorted(
            (position, row, -1 if one.rule_hit else 1)
            for position, row, _, one in found
            if one.verdict and not (one.rule_hit and one.verdict == "alert")
        )
        if not unexplained:
            return {}
        columns: Ints = np.array(unexplained).T
        words = features.wording.reasons(self._stack.models, *columns)
        return {(position, row): listed for (position, row, _), listed in zip(unexplained, words, strict=True)}


def _to_discover(topic: Topic, fitted: Fitted) -> list[Condition]:
    """Gives what binds a model's discoveries: the query's limits, and what an edit has dropped."""
    dropped = [(rule, False) for rule in fitted.edits.narrowed]
    return [topic.rule.as_limit(), *dropped] if topic.rule.has_limits else dropped


class Scorer:
    """Holds all topics' models. Those that have lately changed are kept apart, so that a vote regroups only a few."""

    def __init__(self) -> None:
        self.members: dict[int, Fitted] = {}
        self._settled: list[ModelGroup] = []
        self._recent: list[ModelGroup] = []
        self._changed: set[int] = set()
        self._in_order = True

    def put(self, topic_id: int, fitted: Fitted | None) -> None:
        if self.members.get(topic_id) is fitted:
            return
        if fitted:
            self.members[topic_id] = fitted
        else:
            del self.members[topic_id]
        for group in self._settled:
            group.remove(topic_id)
        self._settled = list(filter(None, self._settled))
        self._changed.add(topic_id)
        self._in_order = False

    def assess(
        self, topics: Mapping[int, Topic], batch: Batch, hits: Iterable[Hit], sentences: SentenceVectors
    ) -> Assessments:
        if not self._in_order:
            self._arrange(topics)
        by_language: dict[str, BatchFeatures] = {}
        assessments: Assessments = {}
        hits = [hit for hit in hits if hit[0].id in self.members]
        for group in (*self._settled, *self._recent):
            language = group.encoding.language
            if language not in by_language:
                by_language[language] = BatchFeatures(batch, language, sentences)
            with one_thread():
                assessments |= group.assess(topics, by_language[language], hits)
        return assessments

    def _arrange(self, topics: Mapping[int, Topic]) -> None:
        if len(self._changed) > _MOST_RECENT:
            self._settled.clear()  # first, so that the old and the new are not in memory together
            self._settled += self._formed(self.members, topics)
            self._changed.clear()
        self._recent, self._in_order = self._formed(self._changed & self.members.keys(), topics), True

    def _formed(self, topic_ids: Iterable[int], topics: Mapping[int, Topic]) -> list[ModelGroup]:
        by_encoding: dict[Encoding, dict[int, Fitted]] = defaultdict(dict)
        for topic_id in topic_ids:
            by_encoding[self.members[topic_id].encoding][topic_id] = self.members[topic_id]
        return [ModelGroup(members, topics) for members in by_encoding.values()]
