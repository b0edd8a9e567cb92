"""Finds votes that contradict each other: those of a reader who has changed their mind."""

import numpy as np
from scipy.sparse import csr_array

from alertd.learning.examples import Clicks
from alertd.learning.features import Flags
from alertd.learning.recipe import Recipe


def lapsed_clicks(clicks: Clicks, terms: csr_array, recipe: Recipe) -> Flags:
    """Marks each voter's votes from before a point since which they have mostly voted the other way on such items."""
    lapsed = np.zeros(len(clicks.rows), bool)
    for voter in np.unique(clicks.voters):
        own = np.flatnonzero((clicks.voters == voter) & (clicks.labels != 0))
        labels = clicks.labels[own] - clicks.labels[own].mean()
        if len(own) <= recipe.change_of_mind or not labels.any():
            continue
        voted = terms[clicks.rows[own]]
        likeness = (voted @ voted.T).toarray()
        likeness += likeness.mean() - likeness.mean(axis=0) - likeness.mean(axis=1, keepdims=True)
        # Row n tells which votes are the opposite of what the first n + 1 votes suggest.
        contrary = np.cumsum(labels[:, None] * likeness, axis=0) * labels < 0
        # A contrary vote counts for a change, and one that agrees counts three times against it.
        surplus = np.triu(np.where(contrary, 1, -3), 1).sum(axis=1)
        if surplus.max() >= recipe.change_of_mind:
            lapsed[own[: surplus.argmax() + 1]] = True
    return lapsed
