"""Searches for a good subset of candidates, which are numbered from the most promising down."""

import heapq
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np

Subset = frozenset[int]
Merit = Callable[[Subset], float]

MOST_TRIALS = 6000  # this bound is met first on any usual machine, which keeps a seed's result the same
MOST_SECONDS = 60.0
_PATIENCE = 5  # expansions without progress before best-first gives up
_WINDOW = 20  # candidates that linear forward selection and re-ranking look at in a step
_POPULATION, _GENERATIONS = 20, 40


class _OutOfTrialsError(Exception):
    pass


class Trials:
    """Scores subsets within a budget, and remembers the best: of equals, the smallest."""

    def __init__(self, merit: Merit, candidates: int, seed: int, seconds: float) -> None:
        self.candidates = range(candidates)
        self.chance = np.random.default_rng(seed)
        self.best = Subset()
        self._merit = merit
        self._known = {self.best: (merit(self.best), 0)}
        self._deadline = time.monotonic() + seconds

    def __call__(self, subset: Subset) -> tuple[float, int]:
        if subset not in self._known:
            if len(self._known) >= MOST_TRIALS or time.monotonic() > self._deadline:
                raise _OutOfTrialsError
            self._known[subset] = round(self._merit(subset), 12), -len(subset)
            self.best = max(self.best, subset, key=self._known.__getitem__)
        return self._known[subset]

    def draw(self) -> Subset:
        """Draws a random subset. Every order of size is as likely, since the good ones may be tiny or large."""
        size = round(len(self.candidates) ** self.chance.random())
        return Subset(self.chance.choice(len(self.candidates), size, replace=False).tolist())


def _climb(trial: Trials, current: Subset, steps: Callable[[Subset], Iterable[int]]) -> Subset:
    """Add or remove the candidate that helps most, until none does."""
    while True:
        better = max([current, *(current ^ {step} for step in steps(current))], key=trial)
        if better == current:
            return current
        current = better


def _forward(trial: Trials) -> None:
    _climb(trial, Subset(), lambda current: [c for c in trial.candidates if c not in current])


def _backward(trial: Trials) -> None:
    _climb(trial, Subset(trial.candidates), lambda current: sorted(current, reverse=True))


def _best_first(trial: Trials) -> None:
    """Selects forward, and goes back to the next best subset when it is stuck."""
    frontier: list[tuple[float, int, list[int]]] = [(0.0, 0, [])]
    met, stale = {Subset()}, 0
    while frontier and stale < _PATIENCE:
        current, before = Subset(heapq.heappop(frontier)[2]), trial.best
        for child in (current | {c} for c in trial.candidates):
            if child not in met:
                met.add(child)
                heapq.heappush(frontier, (-trial(child)[0], len(child), sorted(child)))
        stale = stale + 1 if trial.best == before else 0


def _by_own_merit(trial: Trials) -> list[int]:
    return sorted(trial.candidates, key=lambda c: trial(Subset([c])), reverse=True)


def _linear_forward(trial: Trials) -> None:
    """Selects forward among the best few that are left, so that a step's cost is fixed."""
    ranked = _by_own_merit(trial)
    _climb(trial, Subset(), lambda current: [c for c in ranked if c not in current][:_WINDOW])


def _rank(trial: Trials) -> None:
    """Tries the best one, the best two, and so on."""
    ranked = _by_own_merit(trial)
    for size in trial.candidates:
        trial(Subset(ranked[: size + 1]))


def _re_rank(trial: Trials) -> None:
    """Select within the top block, rank the rest again by what they add to that, and go on with the new block."""

    def improved(current: Subset) -> Subset:
        left = [c for c in trial.candidates if c not in current]
        block = sorted(left, key=lambda c: trial(current | {c}), reverse=True)[:_WINDOW]
        return _climb(trial, current, lambda _: block)

    current = Subset()
    while (better := improved(current)) != current:
        current = better


def _random(trial: Trials) -> None:
    for _ in range(_POPULATION * _GENERATIONS):
        trial(trial.draw())


def _genetic(trial: Trials) -> None:
    """Tournaments, uniform crossover and one mutation a child; the best so far always lives on."""
    population = [trial.draw() for _ in range(_POPULATION)]

    def parent() -> Subset:
        rivals: list[Subset] = [population[n] for n in trial.chance.integers(_POPULATION, size=3)]
        return max(rivals, key=trial)

    def child(mother: Subset, father: Subset) -> Subset:
        inherited = (mother & father) | {c for c in sorted(mother ^ father) if trial.chance.random() < 0.5}
        return inherited ^ {int(trial.chance.integers(len(trial.candidates)))}

    for _ in range(_GENERATIONS):
        children = [child(parent(), parent()) for _ in range(_POPULATION - 1)]
        population = [*children, trial.best]


def _swarm(trial: Trials) -> None:
    """Runs a geometric swarm, in which each choice of a particle stays, or follows its own best or the swarm's."""
    places = [trial.draw() for _ in range(_POPULATION)]
    own_best = list(places)
    count = len(trial.candidates)
    for _ in range(_GENERATIONS):
        own_best = [max(best, place, key=trial) for best, place in zip(own_best, places, strict=True)]
        for number, place in enumerate(places):
            guides, followed = (place, own_best[number], trial.best), trial.chance.integers(3, size=count)
            moved = Subset(c for c in trial.candidates if c in guides[followed[c]])
            places[number] = moved ^ {int(trial.chance.integers(count))}


SEARCHES: Mapping[str, Callable[[Trials], None]] = {
    "forward": _forward,
    "backward": _backward,
    "best-first": _best_first,
    "linear-forward": _linear_forward,
    "rank": _rank,
    "re-rank": _re_rank,
    "random": _random,
    "genetic": _genetic,
    "swarm": _swarm,
}


def search(name: str, merit: Merit, candidates: int, seed: int, seconds: float = MOST_SECONDS) -> list[int]:
    """Returns the best subset met before the search ended or its budget ran out."""
    trial = Trials(merit, candidates, seed, seconds)
    if candidates:
        with suppress(_OutOfTrialsError):
            SEARCHES[name](trial)
    return sorted(trial.best)
