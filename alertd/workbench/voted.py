"""Treats a topic's votes as labelled items. A set-up is measured with the rule and calibration, as in the daemon."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alertd.app.alertd import Alertd
from alertd.base.errors import UsageError
from alertd.deciding.trainer import fit_topic
from alertd.learning.classifiers.corpus import Corpus, Parts, Scores
from alertd.learning.classifiers.spec import AUTO, RULE, Setup, parse_classifier
from alertd.learning.examples import Examples
from alertd.learning.stack import ModelStack
from alertd.store.votes import Vote
from alertd.workbench.subject import Prediction
from alertd.workspace.roster import Topic

FEWEST_VOTES, FEWEST_EACH_WAY = 20, 5


def examples_with(app: Alertd, topic: Topic, votes: int, yes: int, no: int) -> tuple[Examples, list[Vote]]:
    """Returns what the topic learns from, if it has at least so many votes."""
    found = app.decider.examples(topic)
    cast = [vote.relevant for vote in found[1]] if found else []
    if not found or len(cast) < votes or cast.count(True) < yes or cast.count(False) < no:
        raise UsageError(
            f"too few votes to tell: {topic.path} has {cast.count(True)} yes and {cast.count(False)} no, "
            f"and this takes {votes} votes, with at least {yes} yes{f' and {no} no' if no else ''}"
        )
    return found


class TopicVotes:
    caveat = "Only voted items are measured, so what the topic never showed does not lower its recall here."

    def __init__(self, app: Alertd, topic: Topic) -> None:
        self.name, self._topic = topic.path, topic
        self._examples, votes = examples_with(app, topic, FEWEST_VOTES, FEWEST_EACH_WAY, FEWEST_EACH_WAY)
        items, relevant = [vote.stored.item for vote in votes], self._examples.relevant
        self.corpus = Corpus(
            items, ["not relevant", "relevant"], np.column_stack([~relevant, relevant]), topic.language
        )
        self.usual_classifiers: Sequence[str] = list(dict.fromkeys([topic.classifier, AUTO, "logistic", RULE]))
        self.variations: Sequence[tuple[str, str | int]] = [("weighting", "binary"), ("vocabulary", 500)]
        self._ruled_out = np.array([topic.rule.ruled_out_by(item) is not None for item in items])
        self._always = np.array([topic.always_rule.matches(item) for item in items])

    def validation(self, division: Sequence[Parts]) -> Sequence[Parts]:
        """Returns the same folds, since votes are too few to set any aside."""
        return division

    def refusal(self, setup: Setup) -> str | None:
        if setup.classifier == RULE:
            return "rule takes no options" if setup.features.changed() else None
        try:
            # A subset search can be measured, though it is too slow for the daemon to repeat at each vote.
            parse_classifier(
                str(setup if setup.classifier == AUTO else setup.with_features(subset="none", search="forward"))
            )
        except ValueError as error:
            return str(error)
        return None

    def predict(self, setup: Setup, parts: Parts) -> Prediction:
        rows = parts.test
        scores = self._examples.hit[rows] - 0.5 if setup.classifier == RULE else self._learned(setup, parts)
        scores = np.select([self._always[rows], self._ruled_out[rows]], [1, -1], scores)
        return Prediction(np.column_stack([-scores, scores]))

    def _learned(self, setup: Setup, parts: Parts) -> Scores:
        """Returns scores in the order of the probabilities, which are above zero for an alert."""
        every, rows = self._examples, parts.test
        training = every.without_votes(np.setdiff1d(np.arange(every.votes), parts.train))
        stack = ModelStack([fit_topic(replace(self._topic, classifier=str(setup)), training)])
        found = stack.predictions(every.terms[rows], every.dense[rows], every.matches[rows, None])
        return np.asarray(found.probabilities - ~found.alert)[:, 0]
