"""Decides how much each example counts when the ranker is fitted."""

import numpy as np

from alertd.learning.examples import Examples, Match, Origin
from alertd.learning.features import Floats
from alertd.learning.habits import read_evidence
from alertd.learning.recipe import Recipe


def example_weights(examples: Examples, recipe: Recipe) -> tuple[Floats, Floats]:
    """Returns each example's weight as relevant, and as not."""
    # There is no score yet, so all that is believed is that a hit is the likelier to be relevant.
    rows, log_ratios, weights, _ = read_evidence(examples, examples.hit - 0.4, recipe)
    sureness = weights * -np.expm1(-np.abs(log_ratios))
    sureness = sureness * np.where(examples.origins[rows] == Origin.SILENCE, recipe.silence_weight, 1)
    liked, disliked = (
        np.bincount(rows, sureness * (log_ratios * sign > 0), len(examples.labels)).astype(np.float32)
        for sign in (1, -1)
    )
    unlabelled, background = examples.labels == 0, examples.background
    for match in (Match.HIT, Match.ADDED):
        hits = (examples.matches == match) & examples.sampled & unlabelled & ~background
        liked[hits] += recipe.hits_weight / max(hits.sum(), recipe.fewest_hits)
    others = background & unlabelled
    disliked[others] += recipe.background_ratio * liked.sum() / max(others.sum(), 1)
    return liked, disliked
