"""Measures a set-up on test parts, and shows on validation items what more data or fewer terms would do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alertd.base.errors import UsageError
from alertd.learning.classifiers.corpus import Parts, hold_out, learnable
from alertd.learning.classifiers.spec import Setup
from alertd.workbench.measures import Outcome
from alertd.workbench.subject import Subject

Advance = Callable[[int], None]
Curve = list[tuple[float, float]]

TRAINING_SHARES = (0.05, 0.1, 0.25, 0.5, 1.0)
SWEEPS = {"vocabulary": (10, 30, 100, 300, 1000, 3000, 10_000), "min_count": (1, 2, 5, 10, 20)}
_FEWEST_TO_LEARN_FROM, _ENOUGH_TESTED = 4, 100


@dataclass(frozen=True)
class Result:
    setup: Setup
    outcome: Outcome
    terms: Sequence[str]  # those that a subset search chose, in the first fold

    def summary(self) -> dict[str, Any]:
        return {"classifier": str(self.setup), **self.outcome.summary()} | ({"terms": self.terms} if self.terms else {})

    def brief(self) -> dict[str, Any]:
        measures = {"accuracy": self.outcome.accuracy, "f1": self.outcome.f1}
        return {"classifier": str(self.setup), "mistakes": int(self.outcome.mistakes.sum()), **measures}


def evaluate(subject: Subject, setup: Setup, division: Sequence[Parts], advance: Advance = lambda _: None) -> Result:
    """Measures a set-up, with the folds' predictions pooled.

    Any-of data is scored on the labels found in both parts.
    """
    if refusal := subject.refusal(setup):
        raise UsageError(refusal)
    corpus = subject.corpus
    scored = np.full(len(corpus.labels), corpus.kind != "any-of")
    for parts in division:
        scored |= corpus.truth[parts.train].any(axis=0) & corpus.truth[parts.test].any(axis=0)
    if not scored.any():
        raise UsageError("no label is found in both the training part and the test part")
    predictions = []
    for parts in division:
        predictions.append(subject.predict(setup, parts))
        advance(1)
    truth = corpus.truth[np.concatenate([parts.test for parts in division])]
    scores = np.concatenate([prediction.scores for prediction in predictions])
    labels = [label for label, counted in zip(corpus.labels, scored, strict=True) if counted]
    return Result(setup, Outcome(corpus.kind, labels, truth[:, scored], scores[:, scored]), predictions[0].terms)


def describe(subject: Subject, division: Sequence[Parts], result: Result) -> str:
    """Says in a few sentences what was measured, and how."""
    corpus, outcome = subject.corpus, result.outcome
    labels = f"{len(outcome.labels)} {corpus.kind} labels"
    if corpus.kind == "binary":
        labels = f"“{corpus.labels[1]}” against “{corpus.labels[0]}”"
    parts = f"{len(division[0].train):,} to train and {len(division[0].test):,} to test"
    if len(division) > 1:
        parts = f"{len(corpus.items):,} in {len(division)} folds"
    sentences = [f"{labels}, in the language {corpus.language}. Items: {parts}."]
    if corpus.kind == "any-of" and (bare := (~corpus.truth.any(axis=1)).sum()):
        sentences.append(f"Items without a label ({bare:,}) count against every label.")
    if len(outcome.truth) < _ENOUGH_TESTED:
        sentences.append("So few tested items give only a rough idea.")
    return " ".join([*sentences, subject.caveat]).strip()


def learning_curve(subject: Subject, setup: Setup, division: Sequence[Parts], seed: int, advance: Advance) -> Curve:
    """Measures accuracy by the number of training items."""
    truth, curve = subject.corpus.truth, []
    for share in TRAINING_SHARES:
        smaller = [Parts(hold_out(truth, parts.train, share, seed).test, parts.test) for parts in division]
        if all(len(part.train) >= _FEWEST_TO_LEARN_FROM and learnable(truth[part.train]).any() for part in smaller):
            curve += _point(len(smaller[0].train), subject, setup, smaller)
        advance(1)
    return curve


def sweep(subject: Subject, setup: Setup, option: str, division: Sequence[Parts], advance: Advance) -> Curve:
    """Measures accuracy by the value of one feature option."""
    curve = []
    for value in SWEEPS[option]:
        curve += _point(value, subject, setup.with_features(subset="none", **{option: value}), division)
        advance(1)
    return curve


def _point(place: float, subject: Subject, setup: Setup, division: Sequence[Parts]) -> Curve:
    """Measures one point.

    There is none if the set-up takes no such option, or so little is left that nothing can be fitted.
    """
    try:
        return [(place, evaluate(subject, setup, division).outcome.accuracy)]
    except UsageError:
        return []
