"""Defines what can be evaluated or tuned: a labelled file, or a topic's votes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from alertd.learning.classifiers.corpus import Corpus, Parts, Scores
from alertd.learning.classifiers.spec import Setup


class Prediction(NamedTuple):
    scores: Scores  # a row for each test item and a column for each label
    terms: Sequence[str] = ()  # those that a subset search chose


class Subject(Protocol):
    name: str
    corpus: Corpus
    caveat: str  # what a reader of its figures should know
    usual_classifiers: Sequence[str]  # what `evaluate` measures when none is named
    variations: Sequence[tuple[str, str | int]]  # the feature options that `tune` tries, in order

    def validation(self, division: Sequence[Parts]) -> Sequence[Parts]:
        """Returns the parts on which choices are made."""

    def refusal(self, setup: Setup) -> str | None:
        """Says why the set-up cannot be used here, if it cannot."""

    def predict(self, setup: Setup, parts: Parts) -> Prediction:
        """Fit on the training part, and score the test part without seeing its labels."""
