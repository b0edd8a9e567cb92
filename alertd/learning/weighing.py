"""How much each example counts when the ranker is fitted."""

import numpy as np

from alertd.learning.examples import Examples, Match, Origin
from alertd.learning.features import Floats
from alertd.learning.habits import Evidence
from alertd.learning.recipe import Recipe


def example_weights(examples: Examples, evidence: Evidence, recipe: Recipe) -> tuple[Floats, Floats]:
    """Returns each example's weight as relevant, and as not."""
    rows, log_ratios, weights, _ = evidence
    sureness = weights * -np.expm1(-np.abs(log_ratios))
    sureness[examples.origins[rows] == Origin.SILENCE] *= recipe.silence_rank
    liked, disliked = (np.bincount(rows, sureness * (log_ratios * sign > 0), len(examples.labels)) for sign in (1, -1))
    disliked *= recipe.no_weight
    unlabelled, background = examples.labels == 0, examples.background
    for match in (Match.HIT, Match.ADDED):
        hits = (examples.matches == match) & examples.sampled & unlabelled & ~background
        liked[hits] += recipe.hits_weight / max(hits.sum(), 12)
    others = background & unlabelled
    disliked[others] += recipe.background_ratio * liked.sum() / max(others.sum(), 1)
    return liked.astype(np.float32), disliked.astype(np.float32)
