"""Keeps each topic's model in step with its votes and its query."""

import json
import logging
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from alertd.deciding.edits import Edits, rules_of
from alertd.deciding.lsa_cache import LsaCache
from alertd.deciding.sentences import Sentences
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Examples
from alertd.learning.model import Model, fit_model
from alertd.store import items, models
from alertd.store.models import Provenance, StoredModel
from alertd.store.votes import Vote
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.deciding.gathering import Feedback, Gathered, Gatherer

log = logging.getLogger(__name__)

_FORMAT = 4  # Raise it when features or models change their meaning, and stored models are fitted anew.


@dataclass(frozen=True, eq=False)
class Fitted:
    stored: StoredModel
    encoding: Encoding
    edits: Edits


class Trainer:
    """Fits, loads and saves models. Any thread may call it."""

    def __init__(self, workspace: Workspace, sentences: Sentences) -> None:
        self._workspace, self._sentences = workspace, sentences
        self._lsas = LsaCache(workspace)
        self._fitted: dict[int, Fitted] = {}
        self._unsaved: dict[int, StoredModel | None] = {}
        self._fitting = threading.Lock()

    @cached_property
    def _gatherer(self) -> "Gatherer":
        from alertd.deciding.gathering import Gatherer

        return Gatherer(self._workspace, self._sentences)

    def last(self, topic: Topic) -> Fitted | None:
        """Returns the last model of this query, if its readers may still see all that it learned from."""
        if not learns(topic):
            return None
        fitted = self._fitted.get(topic.id)
        return fitted if fitted and _suits(fitted.stored, topic) else self._load(topic)

    def current(self, topic: Topic, again: bool = False) -> Fitted | None:
        """Returns the model, fitted anew if need be, or None for a topic that is only its rule. `save` stores it."""
        revision = models.revision(self._workspace.db, topic.id)
        if not revision or not learns(topic):
            self.drop(topic.id)
            return None
        with self._fitting:
            fitted = last = self.last(topic)
            if last and last.stored.revision < revision:
                fitted = self._load(topic, revision) or last  # another process may have fitted it
            if again or not fitted or not self._is_current(fitted.stored, topic, revision):
                fitted = self._fit(topic, revision, last.stored if last else None)
                self._unsaved[topic.id] = fitted.stored if fitted and not fitted.stored.model.scorer else None
            if fitted:
                self._fitted[topic.id] = fitted
            else:
                self._fitted.pop(topic.id, None)
            return fitted

    def trial(self, edited: Topic) -> Fitted | None:
        """Fits the model that a topic would have if this edit of it were saved now, and keeps nothing of it."""
        if not learns(edited):
            return None
        with self._fitting:
            return self._fit(edited, models.revision(self._workspace.db, edited.id), None)

    def drop(self, topic_id: int) -> None:
        """Forgets a model in memory only, since another process may have a newer config in which the topic runs."""
        self._fitted.pop(topic_id, None)

    def save(self) -> None:
        if not self._unsaved:
            return
        db = self._workspace.db
        with db.write():
            while self._unsaved:
                topic_id, stored = self._unsaved.popitem()
                if stored:
                    models.put(db, topic_id, stored)
                else:
                    models.delete(db, topic_id)

    def examples(self, topic: Topic) -> tuple[Examples, list[Vote]] | None:
        """Returns what the topic would be fitted to now, and the votes of its first rows. None if there is nothing."""
        with self._fitting:
            if not (feedback := self._gatherer.feedback(topic)):
                return None
            return self._gather(topic, feedback, None)[0].examples, feedback.latest_votes

    def _is_current(self, stored: StoredModel, topic: Topic, revision: int) -> bool:
        return stored.revision == revision and self._sentences.models.suits(stored.embeddings, topic.language)

    def _load(self, topic: Topic, revision: int = 0) -> Fitted | None:
        stored = models.get(self._workspace.db, topic.id)
        if not stored or not _suits(stored, topic) or stored.revision < revision:
            return None
        encoding = self._encoding(topic, stored.embeddings, stored.lsa_id)
        if encoding.lsa_id != stored.lsa_id:
            return None
        return Fitted(stored, encoding, Edits._make(rules_of(topic, queries) for queries in stored.edits))

    def _encoding(self, topic: Topic, embeddings: str, lsa_id: int | None) -> Encoding:
        lsa = self._lsas.get(lsa_id) if lsa_id else None
        return Encoding(topic.language, embeddings, lsa_id if lsa else None, lsa)

    def _fit(self, topic: Topic, revision: int, earlier: StoredModel | None) -> Fitted | None:
        if not (feedback := self._gatherer.feedback(topic)):
            return None
        with one_thread():
            gathered, encoding, provenance = self._gather(topic, feedback, earlier)
            model = fit_topic(topic, gathered.examples)
        encoded, edits = (encoding.lsa_id, encoding.embeddings), [[r.query for r in each] for each in feedback.edits]
        stored = StoredModel(model, provenance, _settings(topic), revision, *encoded, gathered.hit_ids, edits)
        return Fitted(stored, encoding, feedback.edits)

    def _gather(
        self, topic: Topic, feedback: "Feedback", earlier: StoredModel | None
    ) -> tuple["Gathered", Encoding, Provenance]:
        from alertd.deciding.example_cache import EmbeddingFailed

        last_id, now = items.next_id(self._workspace.db) - 1, time.time()
        lsa = self._lsas.current(topic, last_id, now)
        encoding = self._encoding(topic, self._sentences.models.usable(topic.language), lsa[0] if lsa else None)
        try:
            gathered = self._gatherer.gather(topic, feedback, encoding, last_id, earlier)
        except EmbeddingFailed:
            encoding = replace(encoding, embeddings="")
            gathered = self._gatherer.gather(topic, feedback, encoding, last_id, earlier)
        source_ids = gathered.source_ids | lsa[1].source_ids if lsa else gathered.source_ids
        return gathered, encoding, Provenance(source_ids, last_id, now)


def one_thread() -> AbstractContextManager[object]:
    """Limits BLAS to one thread. On matrices this small, more would only spin on cores that other work needs."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


_thread_pools = cache(ThreadpoolController)


def learns(topic: Topic) -> bool:
    return topic.mode == "learn"


def fit_topic(topic: Topic, examples: Examples) -> Model:
    """Fits a model with the topic's own classifier as its ranker."""
    if topic.classifier == "auto":
        return fit_model(examples)
    from alertd.learning.classifiers.rankers import fit_ranker

    try:
        return fit_model(examples, lambda *training: fit_ranker(topic.classifier, *training).scores)
    except ValueError as error:  # how scikit-learn refuses examples that a method cannot use
        log.warning("%s: using auto, as %s cannot be fitted: %s", topic.path, topic.classifier, error)
        return fit_model(examples)


def _settings(topic: Topic) -> str:
    sources = None if topic.sources is None else sorted(topic.sources)
    return json.dumps([_FORMAT, topic.rule.version, topic.language, topic.classifier, sources, sorted(topic.left_out)])


def _suits(stored: StoredModel, topic: Topic) -> bool:
    return stored.settings == _settings(topic) and stored.provenance.avoids(topic.hidden_sources)
