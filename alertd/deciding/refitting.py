"""Refits the topics that need it, on whichever thread asks first, so that the intake seldom has to."""

import logging
import threading
import time

from alertd.base.errors import AlertdError, StorageError
from alertd.deciding.sentence_models import SentenceModels
from alertd.deciding.trainer import Fitted, Trainer, learns
from alertd.jobs.functions import describe_bug
from alertd.store import learning_failures, votes
from alertd.workspace.roster import Roster, Topic
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

REVIEW_SECONDS = 3600  # Every topic is looked at this often, which tries failed fits again.


class Refitter:
    """Refits topics. Any thread may call it."""

    def __init__(self, workspace: Workspace, trainer: Trainer, sentence_models: SentenceModels) -> None:
        self._stopping = workspace.stopping
        self._db, self._trainer, self._sentence_models = workspace.db, trainer, sentence_models
        self._refitting = threading.RLock()
        self._fitted: dict[int, Fitted] = {}
        self._changes: dict[int, Fitted | None] = {}
        self._usable: dict[str, str] = {}  # The sentence model for each language in which some topic learns.
        self._roster: Roster | None = None
        self._revision = 0
        self._review_due = 0.0

    def refit(self, roster: Roster, fetch: bool) -> None:
        """Takes up new votes and examples, whichever process stored them, and changed topics.

        With `fetch` it may wait a moment for a missing sentence model, so that is never set during the intake's turn.
        """
        for language in self._learning_languages(roster) if fetch else ():
            self._sentence_models.fetch(language)
        with self._refitting:
            usable = {language: self._sentence_models.usable(language) for language in self._learning_languages(roster)}
            review_all = roster is not self._roster or usable != self._usable or time.monotonic() > self._review_due
            changed = votes.changed_since(self._db, 0 if review_all else self._revision)
            for topic_id in sorted({*changed, *self._fitted} if review_all else changed):
                if fetch and self._stopping.is_set():
                    return  # The intake fits the rest, if it has another batch.
                if (topic := roster.topics.get(topic_id)) and not topic.paused:
                    self.fit(topic)
                    if learns(topic):
                        usable.setdefault(topic.language, "")  # Its first vote may have come only just now.
                else:
                    self._trainer.drop(topic_id)
                    self._put(topic_id, None)
            if review_all:
                self._review_due = time.monotonic() + REVIEW_SECONDS
            self._roster, self._usable, self._revision = roster, usable, max([self._revision, *changed.values()])

    def fit(self, topic: Topic, again: bool = False) -> None:
        """Brings one topic's model up to date. If that fails, the topic keeps its last model, or else its rule."""
        with self._refitting:
            try:
                fitted = self._trainer.current(topic, again)
                learning_failures.set_of_fit(self._db, topic.id, None)
            except StorageError:
                raise
            except Exception as error:
                self.fall_back(topic, error, self.last(topic))
            else:
                self._put(topic.id, None if topic.paused else fitted)

    def trial(self, edited: Topic) -> Fitted | None:
        """Fits the model of an edit that is not saved. If that fails its rule decides, as it would once saved."""
        try:
            return self._trainer.trial(edited)
        except StorageError:
            raise
        except Exception as error:
            log.error("%s: cannot fit an edit: %s", edited.path, describe_bug(error))
            return None

    def fall_back(self, topic: Topic, error: Exception, fallback: Fitted | None) -> None:
        """Lets an earlier model decide, or the topic's rule, and logs and records why."""
        cause = str(error) if isinstance(error, AlertdError) else describe_bug(error)
        problem = f"learning failed, so {'its last model' if fallback else 'its query alone'} decides: {cause}"
        log.error("%s: %s", topic.path, problem)
        with self._refitting:
            self._put(topic.id, None if topic.paused else fallback)
            learning_failures.set_of_fit(self._db, topic.id, problem)

    def take_changes(self, roster: Roster) -> dict[int, Fitted | None]:
        """Refits, and returns the models that are new since the last call, with None for a topic that has lost its own.

        It is one step, so that no other thread can slip in the models of a newer roster.
        """
        with self._refitting:
            self.refit(roster, fetch=False)
            changes, self._changes = self._changes, {}
            return changes

    def sentence_model_for(self, roster: Roster, source_id: int) -> str:
        """Returns the usable sentence model of the learned topics that follow a source, or "" if they have none."""
        with self._refitting:
            for topic_id, fitted in self._fitted.items() if any(self._usable.values()) else ():
                model, topic = fitted.encoding.embeddings, roster.topics.get(topic_id)
                if model and topic and topic.follows(source_id):
                    return model if model == self._sentence_models.usable(topic.language) else ""
            return ""

    def _learning_languages(self, roster: Roster) -> set[str]:
        with self._refitting:
            known = roster is self._roster
            topics = filter(None, map(roster.topics.get, votes.changed_since(self._db, self._revision if known else 0)))
            new = {topic.language for topic in topics if learns(topic) and not topic.paused}
            return new.union(self._usable) if known else new

    def last(self, topic: Topic) -> Fitted | None:
        """Returns the topic's last model, if it has one that can be read."""
        try:
            return self._trainer.last(topic)
        except StorageError:
            raise
        except Exception:  # The stored model may be what is damaged.
            return None

    def _put(self, topic_id: int, fitted: Fitted | None) -> None:
        if fitted is not self._fitted.get(topic_id):
            self._changes[topic_id] = fitted
            if fitted:
                self._fitted[topic_id] = fitted
            else:
                del self._fitted[topic_id]
