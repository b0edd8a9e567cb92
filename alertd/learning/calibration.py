"""The calibration: turns a ranker's score into a probability, and sets the probabilities at which to alert and to ask.

It is a Bayesian logistic regression on the votes alone. Its prior is the rule, so few votes cannot lead it far astray.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from alertd.learning.examples import Examples
from alertd.learning.features import Flags, Floats
from alertd.learning.ranker import Vocabulary

Reals = NDArray[np.floating]

# Each coefficient's mean and standard deviation before any vote, in log odds. Bases hold at a typical strength.
PRIOR = {
    "hit base": (1.0, 0.9),
    "hit slope": (5.1, 0.6),
    "title": (1.3, 0.6),
    "other base": (-0.6, 1.2),
    "other slope": (7.2, 0.8),
    "shared base": (0.0, 0.8),
    "shared slope": (0.0, 2.3),
}
LIKENESS_SPREAD = 2.5
SLIPS = 0.04  # the share of votes taken to be mistakes
_TYPICAL_SCORE, _MOST_SCORE = 4, 30
_TYPICAL_HIT_RATE = 0.03
_TYPICAL_TERMS = 200
_LIKENESS_TERMS = 500

_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.16, 0.5
_ASKING_SHARE = 0.15  # of the rule's hits
_BUSY_HIT_RATE = 0.008
_VOTES_PER_LONG_SHOT = 15
_LOWEST_GUESS = 0.02
_CHANCE_SCORE, _CHANCE_LIKENESS = 8, 1.2  # what an unrelated item may reach against the least background
_AMPLE_BACKGROUND = 150  # items; from here on its own quantiles guard against a flood


class Calibration(NamedTuple):
    """Log odds are `base + slope * strength`, for rule hits and for other items. Panels make each field an array."""

    hit_base: float
    hit_slope: float
    title_bonus: float
    other_base: float
    other_slope: float
    hit_alert: float
    hit_ask: float
    other_alert: float
    other_ask: float

    def probabilities(self, scores: Reals, likeness: Reals, hit: Flags, in_title: Flags) -> Reals:
        strength = _strength(scores)
        as_hit = self.hit_base + self.hit_slope * strength + self.title_bonus * in_title
        return _sigmoid(np.where(hit, as_hit, self.other_base + self.other_slope * strength) + likeness)


def fit_calibration(examples: Examples, vocabulary: Vocabulary, scores: Floats) -> tuple[Calibration, Floats]:
    """Also gives term weights for an item's likeness to the voted ones, which lets a single vote have its effect."""
    strength, hit = _strength(scores), examples.hit
    folding = _folding(examples, strength)
    design = np.column_stack([hit, hit * strength, examples.in_title, ~hit, ~hit * strength]) @ folding
    mean, spread = _prior(examples)
    voted, voted_terms = design[: examples.votes], vocabulary.examples[: examples.votes]
    kernel = (voted * spread**2) @ voted.T + LIKENESS_SPREAD**2 * (voted_terms @ voted_terms.T).toarray()
    pulls = vote_pulls(kernel, voted @ mean, examples.relevant, examples.freshness)
    coefficients = mean + spread**2 * (pulls @ voted)
    likeness = (LIKENESS_SPREAD**2 * pulls @ voted_terms).astype(np.float32)
    alike = vocabulary.examples @ likeness
    probabilities = _sigmoid(design @ coefficients + alike)
    calibration = Calibration._make([*(folding @ coefficients).tolist(), *_thresholds(examples, probabilities)])
    return _above_chance(calibration, alike[examples.background]), vocabulary.heaviest(likeness, _LIKENESS_TERMS)


def vote_pulls(kernel: Reals, prior: Reals, relevant: Flags, weights: Floats) -> Reals:
    """Newton's method in the dual: how hard each vote pulls the log odds away from the prior."""
    pulls, slip = np.zeros(len(prior)), np.where(relevant, SLIPS, 1 - SLIPS)
    for _ in range(20):
        expected = _sigmoid(prior + kernel @ pulls)
        meant = expected * (1 - slip) / (expected * (1 - slip) + (1 - expected) * slip)
        curvature = (weights * expected * (1 - expected))[:, None] * kernel + np.eye(len(prior))
        step = np.linalg.solve(curvature, weights * (meant - expected) - pulls)
        move = np.abs(kernel @ step).max(initial=0)
        pulls += step / max(1, move / 2)
        if move < 0.1:
            break
    return pulls


def _strength(scores: Reals) -> Reals:
    strength: Reals = np.log1p(np.clip(scores, 0, _MOST_SCORE) / _TYPICAL_SCORE)
    return strength


def _sigmoid(log_odds: Reals) -> Reals:
    probabilities: Reals = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
    return probabilities


def _folding(examples: Examples, strength: Reals) -> Reals:
    """The matrix that turns the coefficients of `PRIOR` into the first five fields of a `Calibration`."""
    # A ranker that had little to go on leaves hits looking like typical hits, and other items like the background.
    background, positives = int(examples.background.sum()), int(examples.positives.sum())
    trust = min(1, background / 80) * min(1, positives / 6) * bool(strength.any())
    typical = np.log(2)
    of_hits = trust * (strength[examples.hit].mean() if examples.is_broad else typical)
    return np.array(
        [
            [1, -of_hits, 0, 0, 0, 1, -of_hits],
            [0, trust, 0, 0, 0, 0, trust],
            [0, 0, 1, 0, 0, 0, 0],
            [0, 0, 0, 1, -typical, 1, -typical],
            [0, 0, 0, 0, trust, 0, trust],
        ]
    )


def _prior(examples: Examples) -> tuple[Reals, Reals]:
    """A rule misses more relevant items where its hits are common, and where items are mere headlines."""
    commonness = min(examples.hit_rate, 0.1) / _TYPICAL_HIT_RATE
    brevity = np.clip(_TYPICAL_TERMS * len(examples.hit) / max(examples.terms.nnz, 1), 1, 4)
    mean, spread = np.array(list(PRIOR.values())).T
    mean[list(PRIOR).index("other base")] += 0.85 * np.log(commonness) + 1.05 * np.log(brevity)
    return mean, spread


def _thresholds(examples: Examples, probabilities: Reals) -> tuple[float, float, float, float]:
    """Showing an item raises the expected F1 when its probability is above about half of that F1."""
    hit, others = examples.hit, examples.unvoted & ~examples.hit
    f1 = _attainable_f1(probabilities, hit, others, examples.hit_rate)
    hit_alert, other_alert = np.clip([0.65 * f1, 0.45 * f1 + 0.11], _LOWEST_THRESHOLD, _HIGHEST_THRESHOLD).tolist()
    band = min(0.1, 0.17 * (1 - f1))  # a topic that does well has little to gain by asking

    # A rule that the votes bear out gets the benefit of the doubt: its unusual hits may be a side not yet voted on.
    hit_ask, on_hits = hit_alert - band, examples.relevant[hit[: examples.votes]]
    if (~on_hits).sum() < len(on_hits) / 5:
        hit_alert, hit_ask = 0.6 * hit_alert, 0.2 * hit_alert

    # Never silent for good: when next to no hit would alert, the better half become questions.
    if _top(probabilities[hit], _ASKING_SHARE, 1) < hit_alert:
        hit_ask = min(hit_ask, _top(probabilities[hit], 0.5, 1))

    # A busy topic can afford long shots. Other votes renew its allowance, so a few refusals do not end discovery.
    answers = examples.relevant[~hit[: examples.votes]]
    confirmed, refused = int(answers.sum()), int((~answers).sum())
    other_ask = other_alert - band
    if examples.hit_rate > _BUSY_HIT_RATE and refused < 1 + confirmed + examples.votes / _VOTES_PER_LONG_SHOT:
        long_shot = _top(probabilities[others], _ASKING_SHARE * examples.hit_rate, 1)
        other_ask = min(other_ask, max(_LOWEST_GUESS, long_shot))

    # Never a flood: discoveries may outnumber the hits only as far as votes have confirmed them.
    bar = _top(probabilities[others], examples.hit_rate * (2 + confirmed), 0)
    return hit_alert, hit_ask, max(other_alert, bar), max(other_ask, bar)


def _above_chance(calibration: Calibration, background_likeness: Reals) -> Calibration:
    """In a small store a discovery must stand far out from the background, and with none nothing can."""
    if len(background_likeness) >= _AMPLE_BACKGROUND:
        return calibration
    doubt = (1 - len(background_likeness) / _AMPLE_BACKGROUND) ** 2
    likeness = doubt * _CHANCE_LIKENESS + max(0, _top(background_likeness, 0.5, np.inf))
    bar = float(
        _sigmoid(
            calibration.other_base + calibration.other_slope * _strength(np.array(doubt * _CHANCE_SCORE)) + likeness
        )
    )
    return calibration._replace(
        other_alert=max(calibration.other_alert, bar), other_ask=max(calibration.other_ask, bar)
    )


def _attainable_f1(probabilities: Reals, hit: Flags, others: Flags, hit_rate: float) -> float:
    """At the best cut, if the probabilities are right. Each example stands for its share of the stream."""
    shares = hit * hit_rate / max(int(hit.sum()), 1) + others * (1 - hit_rate) / max(int(others.sum()), 1)
    order = np.argsort(-probabilities)
    found = np.cumsum((probabilities * shares)[order])
    return float((2 * found / (np.cumsum(shares[order]) + found[-1] + 1e-12)).max())


def _top(probabilities: Reals, share: float, otherwise: float) -> float:
    """The probability above which that share of them lies."""
    return float(np.quantile(probabilities, max(0, 1 - share))) if len(probabilities) else otherwise
