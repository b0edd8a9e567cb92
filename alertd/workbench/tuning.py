"""Searches a grid on validation items, and tests whether its winner beats `auto` by more than chance."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from alertd.base.errors import UsageError
from alertd.learning.classifiers.corpus import Parts, Scores
from alertd.learning.classifiers.spec import PARAMETERS, Setup
from alertd.workbench.evaluation import Advance, Result, evaluate
from alertd.workbench.subject import Subject

SIGNIFICANCE = 0.05
FEWEST_VALIDATED = 10
_FLIPS = 4000


@dataclass(frozen=True)
class Tuning:
    auto: Result
    tried: Sequence[Result]  # the best first
    p_value: float  # how often luck alone gives one of so many set-ups the best one's lead

    @property
    def best(self) -> Result:
        return self.tried[0]

    @property
    def beats_auto(self) -> bool:
        return self.p_value < SIGNIFICANCE and self.best.outcome.f1 > self.auto.outcome.f1

    def summary(self) -> dict[str, Any]:
        verdict = {"classifier": str(self.best.setup), "p_value": self.p_value, "beats_auto": self.beats_auto}
        tried = [result.brief() for result in self.tried]
        return verdict | {"validated": len(self.auto.outcome.truth), "auto": self.auto.brief(), "tried": tried}


def parameter_grid(setups: Sequence[Setup]) -> Iterator[Setup]:
    """Yields every combination of the parameters that a set-up leaves open."""
    for setup in setups:
        axes = dict(PARAMETERS[setup.classifier]) | {name: (value,) for name, value in setup.parameters.items()}
        for values in product(*axes.values()):
            yield replace(setup, parameters=dict(zip(axes, values, strict=True)))


def tune(
    subject: Subject, grid: Sequence[Setup], division: Sequence[Parts], seed: int, advance: Advance = lambda _: None
) -> Tuning:
    """Tries the grid, and then each of the subject's `variations` on the best so far."""
    if (validated := sum(len(parts.test) for parts in division)) < FEWEST_VALIDATED:
        raise UsageError(f"too little to choose by: {validated} validation items, and it takes {FEWEST_VALIDATED}")
    auto = evaluate(subject, Setup(), division, advance)
    tried = _tried(subject, grid, division, advance)
    fixed = grid[0].features.changed()
    for option, value in subject.variations:
        setup = min(tried, key=_faults).setup.with_features(**{option: value})
        if option not in fixed:
            with suppress(UsageError):  # it does not suit this classifier, or leaves no term
                tried.append(evaluate(subject, setup, division))
        advance(len(division))
    tried.sort(key=_faults)
    leads = np.array([auto.outcome.mistakes - result.outcome.mistakes for result in tried])
    return Tuning(auto, tried, chance_of_lead(leads, seed))


def _tried(subject: Subject, grid: Sequence[Setup], division: Sequence[Parts], advance: Advance) -> list[Result]:
    """Evaluates each set-up. One that is refused, such as a kernel SVM on very many items, stops no other."""
    results, refusals = [], []
    for setup in grid:
        try:
            results.append(evaluate(subject, setup, division, advance))
        except UsageError as refusal:
            refusals.append(refusal)
    if not results:
        raise refusals[0]
    return results


def _faults(result: Result) -> tuple[float, float]:
    return float(result.outcome.mistakes.sum()), -result.outcome.f1


def chance_of_lead(leads: Scores, seed: int) -> float:
    """Runs a paired sign-flip test of the first row against the best of all rows, which always looks good.

    A row holds, for each item, how many mistakes fewer than `auto` one set-up made.
    """
    leads = leads[:, leads.any(axis=0)]
    scaled = leads / np.sqrt(np.maximum((leads**2).sum(axis=1, keepdims=True), 1))
    chance, lead = np.random.default_rng(seed), scaled[0].sum() - 1e-9
    as_large = sum((scaled @ chance.choice([-1.0, 1.0], leads.shape[1])).max() >= lead for _ in range(_FLIPS))
    return float((as_large + 1) / (_FLIPS + 1))
