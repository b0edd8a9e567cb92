"""Calibration turns a ranker's score into a probability.

It is a Bayesian logistic regression on readers' clicks. Its prior is the rule, so few votes cannot lead it far astray.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from alertd.learning.examples import Examples, Match, Origin
from alertd.learning.features import Floats, Reals
from alertd.learning.habits import Evidence, read_evidence
from alertd.learning.ranker import Vocabulary
from alertd.learning.recipe import Recipe
from alertd.text.ragged import Ints

_TYPICAL_SCORE, _MOST_SCORE = 4, 30
_TYPICAL_SKEW = 0.2
_LIKENESS_TERMS = 500
_LEAST_EVIDENCE = 0.02  # in log odds
_LEAST_EMPHASIS = 0.05  # The hits of a rule such as `source:lwn OR kernel` may hardly hold its words.


class Calibration(NamedTuple):
    """An item's log odds are `base + slope * strength + likeness`, with a base and a slope for each `Match`."""

    bases: Reals
    slopes: Reals
    likeness: Floats  # These weights of terms tell how like the query and the latest votes an item is.
    log_odds: Reals  # of each example


def strength(scores: Reals) -> Reals:
    """Compresses scores, so that a typical hit has 0 and an extreme one cannot dominate."""
    compressed: Reals = np.log((_TYPICAL_SCORE + np.clip(scores, 0, _MOST_SCORE)) / (2 * _TYPICAL_SCORE))
    return compressed


def calibrate(examples: Examples, vocabulary: Vocabulary, scores: Floats, liked: Floats, recipe: Recipe) -> Calibration:
    """Fits three bases, three slopes, and the weight of the query's own words."""
    trust = _trust(examples, scores, liked, recipe)
    mean, covariance = _prior(examples, scores, liked, trust, recipe)
    query, usual = _emphasis(examples, vocabulary)
    matches = examples.matches[:, None] == np.arange(len(Match))
    emphasis = vocabulary.examples @ query - usual * examples.hit
    design = np.column_stack([matches, matches * strength(scores)[:, None], emphasis])
    evidence = read_evidence(examples, design @ mean, recipe)
    telling = np.abs(evidence.log_ratios) * evidence.weights > _LEAST_EVIDENCE
    telling &= examples.origins[evidence.rows] != Origin.QUERY
    rows, positions = np.unique(evidence.rows[telling], return_inverse=True)
    evidence = Evidence(positions, *(column[telling] for column in evidence[1:]))

    # An example that was chosen for its label moves its look-alikes, but says nothing of how often a score is right.
    fairness = np.bincount(positions, evidence.fairness) / np.bincount(positions)
    root = np.linalg.cholesky(covariance + 1e-9 * np.eye(len(mean)))
    alike, directions = _likeness(examples, vocabulary, rows, recipe.likeness_spread * (2 - trust), recipe)
    shifts = fit_shifts(np.hstack([design[rows] * fairness[:, None] @ root, alike]), design[rows] @ mean, evidence)
    likeness = directions(shifts[len(mean) :])
    coefficients = mean + root @ shifts[: len(mean)]
    log_odds = design @ coefficients + vocabulary.examples @ likeness
    bases, slopes = coefficients[:-1].reshape(2, -1)
    bases[Match.HIT :] -= coefficients[-1] * usual
    likeness += coefficients[-1] * query
    return Calibration(bases, slopes, vocabulary.heaviest(likeness, _LIKENESS_TERMS), log_odds)


def fit_shifts(factors: Reals, prior: Reals, evidence: Evidence) -> Reals:
    """Finds the likeliest of standard normal shifts by Newton's method. Log odds are `prior + factors @ shifts`."""
    (rows, log_ratios, weights, _), (count, width) = evidence, factors.shape
    shifts, information = np.zeros(width), np.bincount(rows, weights * np.minimum(np.abs(log_ratios), 1), count)
    for _ in range(20):
        log_odds = prior + factors @ shifts
        expected = expit(log_odds)
        surprise = np.bincount(rows, weights * (expit(log_odds[rows] + log_ratios) - expected[rows]), count)
        curvature = factors.T * (information * expected * (1 - expected)) @ factors + np.eye(width)
        step = np.linalg.solve(curvature, surprise @ factors - shifts)
        move = np.abs(factors @ step).max(initial=0)
        shifts += step / max(1, move / 2)
        if move < 0.02:
            break
    return shifts


def _likeness(
    examples: Examples, vocabulary: Vocabulary, rows: Ints, spread: float, recipe: Recipe
) -> tuple[Reals, Callable[[Reals], Floats]]:
    """Returns how the rows resemble the latest labelled ones, as factors, and what turns shifts into term weights."""
    latest = vocabulary.examples[rows[examples.labels[rows] != 0][-recipe.likeness_examples :]]
    values, axes = np.linalg.eigh((latest @ latest.T).toarray())
    axes *= spread / np.sqrt(np.abs(values) + 1e-3)
    factors = (vocabulary.examples[rows] @ latest.T).toarray() @ axes
    return factors, lambda shifts: (axes @ shifts).astype(np.float32) @ latest


def _trust(examples: Examples, scores: Floats, liked: Floats, recipe: Recipe) -> float:
    """Returns a number from 0, for a ranker that had nothing to go on, to 1."""
    shares = [examples.background.sum() / recipe.ample_background, np.count_nonzero(liked) / recipe.ample_liked]
    return float(np.minimum(shares, 1).prod() * scores.any())


def _emphasis(examples: Examples, vocabulary: Vocabulary) -> tuple[Floats, float]:
    """Returns term weights that measure how much an item dwells on the query's words, and what a usual hit has."""
    query = (examples.origins == Origin.QUERY).astype(np.float32) @ vocabulary.examples
    of_hits = (vocabulary.examples @ query)[examples.hit & (examples.origins != Origin.QUERY)]
    if not len(of_hits):
        return np.zeros_like(query), 0
    unit = max(float(of_hits.mean()), _LEAST_EMPHASIS)
    return query / unit, float(of_hits.mean()) / unit


def _prior(examples: Examples, scores: Floats, liked: Floats, trust: float, recipe: Recipe) -> tuple[Reals, Reals]:
    """Returns the mean and the covariance of the coefficients."""
    signs = _signs(examples, scores, liked, recipe)
    miss, hit = recipe.base + np.array([*signs.values()]) @ [getattr(recipe, name) for name in signs]
    if not examples.hit_rate:
        miss = recipe.queryless_base + recipe.queryless_per_lookalike * signs["per_lookalike"]
    slopes = trust * np.array([*recipe.slope, recipe.slope[Match.HIT]])
    # Without a ranker, hits look like typical hits, and other items like the background.
    miss += (1 - trust) * recipe.slope[Match.MISS] * strength(np.zeros(()))
    bases = np.array([miss, trust * hit + (1 - trust) * recipe.base[Match.HIT], -np.inf])
    # The ranker may not have learned what the hits have in common. Their scores must not condemn them wholesale.
    for match, least in ((Match.HIT, recipe.least_hit_base), (Match.ADDED, recipe.added_base)):
        own = scores[(examples.matches == match) & examples.sampled]
        usual = slopes[match] * strength(own if len(own) else np.zeros(1)).mean()
        bases[match] = max(bases[match], least - usual)
    together = block_diag([[1, recipe.shared], [recipe.shared, 1]], 1)
    spreads = np.array([recipe.base_spread, trust * recipe.slope_spread, trust * recipe.emphasis_spread])
    covariance = block_diag(*map(np.multiply, spreads**2, (together, together, 1)))
    return np.array([*bases, *slopes, trust * recipe.emphasis]), covariance


def _signs(examples: Examples, scores: Floats, liked: Floats, recipe: Recipe) -> dict[str, float]:
    """Returns what can be seen of a topic without votes, under the recipe's names. A typical topic has zeros."""
    own = liked * (examples.origins != Origin.QUERY)
    usual, background = own @ scores / max(own.sum(), 1e-9), scores[examples.background]
    lookalikes = expit(3 * (background - usual)).sum() / max(len(background), 1)
    taught_hit = examples.hit[(examples.origins == Origin.TAUGHT) & (examples.labels > 0)]
    ratios = {
        "per_hit_rate": np.clip(examples.hit_rate, 1e-4, 0.1) / 0.03,
        # A long query has been worked on, or is a list of names.
        "per_query_term": np.interp(examples.query_terms, [1, 3, 10], [1, 3, 1]) / 2,
        "per_brevity": np.clip(recipe.full_text * len(scores) / max(examples.terms.nnz, 1), 1, 4),
        "per_taught_miss": np.clip(((~taught_hit).sum() + 1.5) / (taught_hit.sum() + 1.5), 0.2, 5),
        "per_lookalike": (lookalikes + 0.001) / 0.02,
        "per_skew": np.exp(background.sum() / max(len(background), 1) - _TYPICAL_SKEW),
        "per_distinctness": np.exp(strength(usual)),
    }
    return {name: float(np.log(ratio)) for name, ratio in ratios.items()}
