"""Puts a batch before the models of many topics."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from alertd.deciding.conditions import Condition, Conditions
from alertd.deciding.groups import Assessments
from alertd.deciding.rules import Hits
from alertd.deciding.sentences import SentenceVectors
from alertd.deciding.trainer import Fitted, one_thread
from alertd.domain.decision import Assessment
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Match
from alertd.learning.features import Flags, Floats, TermOccurrences, term_occurrences, vectorize
from alertd.learning.reasons import ShownTerms
from alertd.learning.stack import ModelStack
from alertd.text.batch import Batch
from alertd.text.ragged import Ints
from alertd.workspace.roster import Topic

_CELLS_AT_ONCE = 100_000  # items times models
_MOST_RECENT = 64
_VERDICTS = np.array([None, "hold", "ask", "alert"])
_NONE, _HOLD, _ASK, _ALERT = range(len(_VERDICTS))


class BatchFeatures:
    """A batch's features in one language, each computed when first needed."""

    def __init__(self, batch: Batch, language: str, sentences: SentenceVectors) -> None:
        self.batch, self.tokens, self._sentences = batch, batch.tokens(language), sentences
        self._dense: dict[Encoding, Floats] = {}

    @cached_property
    def _occurrences(self) -> TermOccurrences:
        return term_occurrences(self.tokens)

    @cached_property
    def terms(self) -> csr_array:
        return vectorize(self.tokens, self._occurrences)

    @cached_property
    def wording(self) -> ShownTerms:
        return ShownTerms(self.tokens, self._occurrences)

    def lacking_sentences(self, encoding: Encoding) -> Flags:
        return np.array([bool(encoding.embeddings) and one.id not in self._sentences for one in self.batch.stored])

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
        self._topic_ids = np.array(sorted(members))
        self._fitted = [members[id] for id in sorted(members)]
        self.encoding = self._fitted[0].encoding
        self._is_member = np.ones(len(members), bool)
        self._stack = ModelStack([fitted.stored.model for fitted in self._fitted])
        language = self.encoding.language
        self._to_discover = Conditions([_to_discover(topics[id], members[id]) for id in sorted(members)], language)
        self._earlier_queries = Conditions(
            [[(rule, True) for rule in one.edits.widened] for one in self._fitted], language
        )

    def __len__(self) -> int:
        return int(self._is_member.sum())

    def remove(self, topic_id: int) -> None:
        self._is_member &= self._topic_ids != topic_id

    def assess(
        self, topics: Mapping[int, Topic], features: BatchFeatures, hits: Hits, everything: bool = False
    ) -> Assessments:
        """Assesses a batch. Items that are not worth a decision are left out, unless `everything` is set."""
        hit = self._hit(len(features.batch.stored), hits)
        rows, positions, scores, chances, alert, ask = self._candidates(features, hit, everything)
        is_hit = hit[rows, positions]
        # Without its sentence vector an item scores too low, which must not hold back a hit.
        alert |= is_hit & features.lacking_sentences(self.encoding)[rows]
        verdicts = np.where(alert, _ALERT, np.where(ask, _ASK, np.where(is_hit, _HOLD, _NONE)))
        discoveries = (ask & ~is_hit).nonzero()[0]
        barred = discoveries[self._barred(topics, features, rows[discoveries], positions[discoveries])]
        verdicts[barred], chances[barred] = _NONE, 0

        # A discovery gets the words for it, and a doubted hit those against it.
        words: list[tuple[str, ...]] = [()] * len(rows)
        if len(cells := ((verdicts != _NONE) & ~(is_hit & alert)).nonzero()[0]):
            signs = np.where(is_hit[cells], -1, 1)
            reasons = features.wording.reasons(self._stack, rows[cells], positions[cells], signs)
            for cell, listed in zip(cells.tolist(), reasons, strict=True):
                words[cell] = listed
        keys = zip(rows.tolist(), self._topic_ids[positions].tolist(), strict=True)
        fields = (array.tolist() for array in (_VERDICTS[verdicts], chances, is_hit, scores))
        found = zip(keys, map(Assessment, *fields, repeat("model"), words), strict=True)
        return {key: assessment for key, assessment in found if assessment.verdict or everything}

    def _hit(self, items: int, hits: Hits) -> Flags:
        rows, topic_ids = hits.T
        positions = self._topic_ids.searchsorted(topic_ids)
        own = self._topic_ids.take(positions, mode="clip") == topic_ids
        hit = np.zeros((items, len(self._fitted)), bool)
        hit[rows[own], positions[own]] = True
        return hit

    def _candidates(self, features: BatchFeatures, hit: Flags, everything: bool) -> list[NDArray[Any]]:
        """Returns the rows and positions of the hits and of what is worth asking, and then their `Predictions`."""
        matches = hit.astype(np.int8)
        matches[hit & self._earlier_queries.broken(features.tokens)] = Match.ADDED
        dense = features.dense(self.encoding, len(self._stack.models[0].dense))
        parts, step = [], max(1, _CELLS_AT_ONCE // len(self._fitted))
        for first in range(0, len(hit), step):
            part = slice(first, first + step)
            terms = features.terms if len(hit) <= step else features.terms[part]
            predictions = self._stack.predictions(terms, dense[part], matches[part])
            cells = np.flatnonzero((predictions.ask | hit[part] | everything) & self._is_member)
            rows, positions = np.divmod(cells, len(self._fitted))
            parts.append([rows + first, positions, *(array.take(cells) for array in predictions)])
        return list(map(np.concatenate, zip(*parts, strict=True)))

    def _barred(self, topics: Mapping[int, Topic], features: BatchFeatures, rows: Ints, positions: Ints) -> Flags:
        """Tells which of these items their topics may not discover."""
        stored, topic_ids = map(features.batch.stored.__getitem__, rows.tolist()), self._topic_ids[positions].tolist()
        unseen = [one.spam or not topics[id].follows(one.source_id) for one, id in zip(stored, topic_ids, strict=True)]
        barred: Flags = np.array(unseen, bool) | self._to_discover.broken(features.tokens)[rows, positions]
        return barred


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

    def assess(self, topics: Mapping[int, Topic], batch: Batch, hits: Hits, sentences: SentenceVectors) -> Assessments:
        if not self._in_order:
            self._arrange(topics)
        by_language: dict[str, BatchFeatures] = {}
        assessments: Assessments = {}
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
