"""Sets the probabilities at which a topic alerts, and at which it asks."""

import numpy as np

from alertd.learning.examples import Examples, Match, Origin
from alertd.learning.features import Reals
from alertd.learning.recipe import Recipe

_NEAR_MISS = 0.9  # of the alert threshold, from which every topic asks
_NEXT_TO_NONE = 0.15  # of the rule's hits
_TRICKLE = 0.005  # This share of the stream is never a flood.


def thresholds(examples: Examples, probabilities: Reals, recipe: Recipe) -> tuple[Reals, Reals]:
    """Returns the thresholds for alerts and for asks, each with a number for every `Match`."""
    hits, others = (probabilities[examples.sampled & kind] for kind in (examples.hit, ~examples.hit))
    # Showing an item raises the expected F1 when its probability is above about half of that F1.
    f1, relevant = _outlook(hits, others, examples.hit_rate)
    f1 = max(f1, recipe.lowest_f1)
    alert = f1 * np.array([*recipe.alert_share, recipe.alert_share[Match.HIT]])
    if examples.hit_rate:  # A reader who votes little cannot correct discoveries, so these must be surer.
        alert[Match.MISS] *= 1 + recipe.caution * max(0, 1 - examples.votes / recipe.cautious_votes)
    # A topic that does well has little to gain by asking, and in a quiet one the asks would outnumber the alerts.
    ask = alert * _NEAR_MISS * f1 ** (recipe.asking * min(1, relevant / recipe.busy))

    # Discoveries may outnumber the hits only as far as the reader has liked some.
    if examples.hit_rate and len(others):
        liked = (~examples.hit & (examples.labels > 0) & (examples.origins != Origin.QUERY)).sum()
        bar = np.quantile(others, max(0, 1 - _TRICKLE - recipe.flood * (1 + liked) * examples.hit_rate))
        alert[Match.MISS], ask[Match.MISS] = max(alert[Match.MISS], bar), max(ask[Match.MISS], bar)

    # In a small store a discovery must be surer, and without a background nothing can be discovered.
    doubt = max(0, 1 - examples.background.sum() / recipe.ample_background) ** 2
    for each in (alert, ask):
        each[Match.MISS] += doubt * (1.01 - each[Match.MISS])

    # A topic is never silent for good: when next to no hit would alert, the better half become questions.
    if len(hits) and (hits >= alert[Match.HIT]).mean() < _NEXT_TO_NONE:
        ask[Match.HIT] = min(ask[Match.HIT], np.median(hits))

    # What an edit has added is trusted like a new rule until it is voted on.
    if not (examples.matches[: examples.votes] == Match.ADDED).any():
        alert[Match.ADDED] = ask[Match.ADDED] = 0
    return alert, ask


def _outlook(hits: Reals, others: Reals, hit_rate: float) -> tuple[float, float]:
    """Returns the F1 at the best threshold, and the relevant share of the stream, if these probabilities are right."""
    sizes, probabilities = [len(hits), len(others)], np.append(hits, others)
    shares = np.repeat(np.array([hit_rate, 1 - hit_rate]) / np.maximum(sizes, 1), sizes)
    order, relevant = np.argsort(-probabilities), float(probabilities @ shares)
    found = np.cumsum((probabilities * shares)[order])
    return float((2 * found / (np.cumsum(shares[order]) + relevant + 1e-12)).max(initial=0)), relevant
