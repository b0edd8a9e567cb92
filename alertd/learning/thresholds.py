"""Sets the probabilities at which a topic alerts, and at which it asks."""

import numpy as np

from alertd.learning.examples import Examples, Match
from alertd.learning.features import Reals
from alertd.learning.recipe import Recipe


def thresholds(examples: Examples, probabilities: Reals, recipe: Recipe) -> tuple[Reals, Reals]:
    alert = np.array([recipe.miss_alert, recipe.hit_alert, recipe.hit_alert])
    hit, others = examples.hit & examples.sampled, ~examples.hit & examples.sampled
    if recipe.f1_gain:
        shares = hit * examples.hit_rate / max(int(hit.sum()), 1) + others * (1 - examples.hit_rate) / max(
            int(others.sum()), 1
        )
        order = np.argsort(-probabilities)
        found = np.cumsum((probabilities * shares)[order])
        f1 = float((2 * found / (np.cumsum(shares[order]) + found[-1] + 1e-12)).max())
        alert *= (max(f1, 0.35) / 0.65) ** recipe.f1_gain
    ask = alert * recipe.ask_share
    if recipe.long_shots and examples.hit_rate > 0.008:
        ask[0] = min(ask[0], np.quantile(probabilities[others], 1 - recipe.long_shots * examples.hit_rate))
    if recipe.flood and examples.hit_rate:
        bar = np.quantile(probabilities[others], max(0, 1 - recipe.flood * examples.hit_rate))
        alert[0], ask[0] = max(alert[0], bar), max(ask[0], bar)
    # In a small store a discovery must be surer, and without a background nothing can be discovered.
    doubt = max(0, 1 - examples.background.sum() / recipe.ample_background) ** 2
    alert[Match.MISS], ask[Match.MISS] = (each[Match.MISS] + doubt * (1.01 - each[Match.MISS]) for each in (alert, ask))
    # Never silent for good: when next to no hit would alert, the better half become questions.
    if hit.any() and np.quantile(probabilities[hit], 0.85) < alert[Match.HIT]:
        ask[Match.HIT] = min(ask[Match.HIT], np.median(probabilities[hit]))
    # What an edit has added is trusted like a new rule until it is voted on.
    if not (examples.matches[: examples.votes] == Match.ADDED).any():
        alert[Match.ADDED] = ask[Match.ADDED] = 0
    return alert, ask
