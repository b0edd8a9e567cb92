"""Reads clicks in the light of each voter's habits.

A voter clicks on a relevant item at one rate, and on an irrelevant one at another. If the two are equal, silence says
nothing. If they only ever complain, an item that they passed over is likelier to be relevant, and the more so the more
diligent they are. The rates are inferred from what they clicked and passed over, on a grid of all plausible habits.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from alertd.learning.examples import UNKNOWN_SITTING, Clicks, Examples, Origin
from alertd.learning.features import Reals
from alertd.learning.recipe import Recipe
from alertd.text.ragged import Ints

# A habit has three parts, each on an axis of its own. The last two axes are the topic's precision and the sittings.
# A leaning scales the rates of yes and of no. Its third number is how common it is.
_LEANINGS = np.array([[1, 1, 0.5], [1, 0.1, 0.02], [0.1, 1, 0.02], [1, 0.005, 0.2], [0.005, 1, 0.2]], np.float32)
_YES, _NO, _COMMON = _LEANINGS.T.reshape(3, -1, 1, 1, 1, 1)
_DILIGENCE = np.array([0.03, 0.1, 0.25, 0.5, 0.9], np.float32).reshape(-1, 1, 1, 1)  # the share that gets a click
_PATIENCE = np.array([1, 2, 3, 5, 10, 1000], np.float32).reshape(-1, 1, 1)  # the most clicks in one sitting
_DEVIATIONS = np.linspace(-2, 2, 7, dtype=np.float32).reshape(-1, 1)  # of the topic's log odds from what is believed
_USUAL_ODDS = 2  # that an item which is shown is relevant


class Evidence(NamedTuple):
    """What is known of the examples' labels. One example may have many entries, or none."""

    rows: Ints
    log_ratios: Reals  # the log of how much likelier the observation is for a relevant item than for another
    weights: Reals
    fairness: Reals  # It is 1 where the entry is part of a fair record, and 0 where it was chosen for its label.


def read_evidence(examples: Examples, log_odds: Reals, recipe: Recipe) -> Evidence:
    """Turns clicks and taught labels into evidence. `log_odds` is what is believed of each example beforehand."""
    clicks = examples.clicks
    yes, no = np.zeros((2, len(clicks.rows)))
    for voter in np.unique(clicks.voters):
        own = clicks.voters == voter
        yes[own], no[own] = _click_rates(clicks.select(own), clicks.elsewhere[voter], log_odds, recipe)
    if_liked, if_disliked = np.where(clicks.labels, [clicks.labels > 0, clicks.labels < 0], [1 - yes, 1 - no])
    slip = recipe.slips
    ratios = (if_liked * (1 - slip) + if_disliked * slip) / (if_liked * slip + if_disliked * (1 - slip))
    # A habitual vote says little of the topic's precision, unless the silence around it is known too.
    fairness = np.where(clicks.sittings == UNKNOWN_SITTING, np.minimum((no / yes) ** clicks.labels, 1), 1)
    given = np.flatnonzero(np.isin(examples.origins, [Origin.TAUGHT, Origin.QUERY]))
    rows = np.append(clicks.rows, given)
    log_ratios = np.append(np.log(ratios), examples.labels[given] * np.log(1 / recipe.slips - 1))
    weights = examples.weights[rows] * np.append(clicks.counts, np.ones(len(given)))
    return Evidence(rows, log_ratios, weights, np.append(fairness, np.zeros(len(given))))


def _click_rates(clicks: Clicks, elsewhere: Ints, log_odds: Reals, recipe: Recipe) -> tuple[Reals, Reals]:
    """Returns for each of one voter's entries the chance of a click if the item was relevant, and if it was not."""
    numbers, sittings = np.unique(clicks.sittings, return_inverse=True)
    chances = expit(log_odds[clicks.rows] + _DEVIATIONS) * (1 - 2 * recipe.slips) + recipe.slips
    in_sitting = (sittings[:, None] == np.arange(len(numbers))) * clicks.counts[:, None]
    good, bad, yeses, noes = (
        (each @ in_sitting).astype(np.float32) for each in (chances, 1 - chances, clicks.labels > 0, clicks.labels < 0)
    )
    known = numbers != UNKNOWN_SITTING
    elsewhere = elsewhere + np.array([yeses @ ~known, noes @ ~known], int)
    yeses, noes = yeses * known, noes * known
    tempting = _YES * good + _NO * bad
    rates = np.minimum(_DILIGENCE, _PATIENCE / tempting)
    log_rates = np.log(rates)
    # The yeses and the noes of a sitting are Poisson counts.
    log_posterior = (log_rates * (yeses + noes) - rates * tempting * known).sum(axis=-1, keepdims=True)
    log_posterior += (yeses * np.log(_YES * good) + noes * np.log(_NO * bad)).sum(axis=-1, keepdims=True)
    log_posterior += np.log(_COMMON) - _DEVIATIONS**2 / 2 + _leaning_elsewhere(elsewhere)
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    rate = np.exp(posterior.ravel() @ log_rates.reshape(posterior.size, -1))[sittings]
    return rate * (posterior * _YES).sum(), rate * (posterior * _NO).sum()


def _leaning_elsewhere(counts: Ints) -> Reals:
    """Returns the log likelihood of each leaning, given the voter's votes on other topics."""
    (yeses, noes), odds = counts, _USUAL_ODDS * np.exp(_DEVIATIONS) * _YES / _NO
    each = yeses * np.log(odds) - (yeses + noes) * np.log1p(odds) - _DEVIATIONS**2 / 2
    likelihood: Reals = np.logaddexp.reduce(each, axis=-2, keepdims=True)
    return likelihood
