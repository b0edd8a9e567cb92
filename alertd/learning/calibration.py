"""Calibration turns a ranker's score into a probability.

It is a Bayesian logistic regression on readers' clicks. Its prior is the rule, so few votes cannot lead it far astray.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from alertd.learning.examples import Examples, Match, Origin
from alertd.learning.features import Floats, Reals
from alertd.learning.habits import Evidence, read_evidence
from alertd.learning.ranker import Vocabulary
from alertd.learning.recipe import Recipe

_TYPICAL_SCORE, _MOST_SCORE = 4, 30
_LIKENESS_TERMS = 500


class Calibration(NamedTuple):
    """An item's log odds are `base + slope * strength + likeness`, with a base and a slope for each `Match`."""

    bases: Reals
    slopes: Reals
    likeness: Floats  # These weights of terms tell how like the voted items it is, so that one vote has its effect.
    log_odds: Reals  # of each example


def strength(scores: Reals) -> Reals:
    """Compresses scores, so that a typical hit has 0 and an extreme one cannot dominate."""
    compressed: Reals = np.log((_TYPICAL_SCORE + np.clip(scores, 0, _MOST_SCORE)) / (2 * _TYPICAL_SCORE))
    return compressed


def calibrate(
    examples: Examples, vocabulary: Vocabulary, scores: Floats, liked: Floats, slips: Reals, recipe: Recipe
) -> Calibration:
    # A ranker that had little to go on is trusted less, and likeness makes up for it.
    trust = (
        min(1, examples.background.sum() / recipe.ample_background) * min(1, np.count_nonzero(liked) / 4) * scores.any()
    )
    likeness_variance = (recipe.likeness_spread * (2 - trust)) ** 2
    mean, covariance = _prior(examples, scores, liked, trust, recipe)
    matches = examples.matches[:, None] == np.arange(len(Match))
    design = np.hstack([matches, matches * strength(scores)[:, None]])
    evidence = read_evidence(examples, design @ mean, slips, recipe)
    telling = (np.abs(evidence.log_ratios) * evidence.weights > 0.02) & (
        examples.origins[evidence.rows] != Origin.QUERY
    )
    rows, positions = np.unique(evidence.rows[telling], return_inverse=True)
    evidence = Evidence(positions, *(column[telling] for column in evidence[1:]))

    # An example that was chosen for its label moves its look-alikes, but says nothing of how often a score is right.
    fairness = np.bincount(positions, evidence.fairness) / np.bincount(positions)
    lines = design[rows] * fairness[:, None]
    terms = vocabulary.examples[rows]
    kernel = lines @ covariance @ lines.T
    if recipe.likeness_spread:
        kernel += likeness_variance * (terms @ terms.T).toarray()
    pulls = fit_pulls(kernel, design[rows] @ mean, evidence)
    coefficients = mean + covariance @ (pulls @ lines)
    likeness = (likeness_variance * pulls @ terms).astype(np.float32)
    log_odds = design @ coefficients + vocabulary.examples @ likeness
    return Calibration(*coefficients.reshape(2, -1), vocabulary.heaviest(likeness, _LIKENESS_TERMS), log_odds)


def fit_pulls(kernel: Reals, prior: Reals, evidence: Evidence) -> Reals:
    """Finds how hard each example pulls the log odds away from the prior, by Newton's method in the dual."""
    (rows, log_ratios, weights, _), count = evidence, len(prior)
    pulls, information = np.zeros(count), np.bincount(rows, weights * np.minimum(np.abs(log_ratios), 1), count)
    for _ in range(20):
        log_odds = prior + kernel @ pulls
        expected = expit(log_odds)
        gradient = np.bincount(rows, weights * (expit(log_odds[rows] + log_ratios) - expected[rows]), count) - pulls
        step = np.linalg.solve((information * expected * (1 - expected))[:, None] * kernel + np.eye(count), gradient)
        move = np.abs(kernel @ step).max(initial=0)
        pulls += step / max(1, move / 2)
        if move < 0.1:
            break
    return pulls


def _prior(examples: Examples, scores: Floats, liked: Floats, trust: float, recipe: Recipe) -> tuple[Reals, Reals]:
    """Returns the mean and covariance of the three bases and the three slopes."""
    bases = np.array([_miss_base(examples, scores, liked, recipe), recipe.hit_base, recipe.hit_base + 1])
    slopes = np.array([recipe.miss_slope, recipe.hit_slope, recipe.hit_slope])
    # Without a ranker, hits look like typical hits, and other items like the background.
    bases[Match.MISS] += (1 - trust) * recipe.miss_slope * strength(np.zeros(()))
    # The ranker has not learned what is typical of a broad rule's hits, or of those that an edit has added.
    for match in (Match.HIT, Match.ADDED) if examples.is_broad else (Match.ADDED,):
        own = scores[(examples.matches == match) & examples.sampled]
        bases[match] -= trust * slopes[match] * strength(own if len(own) else np.zeros(1)).mean()
    together = np.array([[1, recipe.shared, 0], [recipe.shared, 1, 0], [0, 0, 1]])
    covariance = np.kron(np.diag([recipe.base_spread, trust * recipe.slope_spread]) ** 2, together)
    return np.append(bases, trust * slopes), covariance


def _miss_base(examples: Examples, scores: Floats, liked: Floats, recipe: Recipe) -> float:
    """Estimates the log odds of an item that the rule misses, before any vote on one."""
    own = liked * (examples.origins != Origin.QUERY)
    usual = own @ scores / max(own.sum(), 1e-9)
    lookalikes = (
        expit(3 * (scores[examples.background] - 0.7 * usual)).sum() / max(examples.background.sum(), 1) + 0.001
    )
    base = recipe.miss_base + recipe.per_lookalike * np.log(lookalikes / 0.02)
    if not examples.hit_rate:
        return float(base + recipe.no_query + 0.2 * np.log(lookalikes / 0.02))
    brevity = np.clip(recipe.full_text * len(scores) / max(examples.terms.nnz, 1), 1, 4)
    taught_hit = examples.hit[(examples.origins == Origin.TAUGHT) & (examples.labels > 0)]
    missed = np.clip(((~taught_hit).sum() + 1.5) / (taught_hit.sum() + 1.5), 0.2, 5)
    signs = np.log([min(examples.hit_rate, 0.1) / 0.03, brevity, missed])
    return float(base + signs @ [recipe.per_hit_rate, recipe.per_brevity, recipe.per_taught_miss])
