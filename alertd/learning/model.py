"""Folds a topic's ranker, calibration and thresholds into a few plain arrays, which are its model."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from alertd.learning.calibration import calibrate
from alertd.learning.disagreement import lapsed_clicks
from alertd.learning.examples import Examples
from alertd.learning.features import Floats, Reals
from alertd.learning.ranker import Classifier, Scorer, Vocabulary, fit_ranker
from alertd.learning.recipe import RECIPE, Recipe
from alertd.learning.thresholds import thresholds
from alertd.learning.weighing import example_weights
from alertd.text.ragged import Ints


@dataclass(frozen=True, eq=False)
class Model:
    columns: Ints
    weights: Floats  # a row for each column: towards the ranker's score, and towards likeness
    dense: Floats
    offset: float
    calibration: Reals  # Its rows are the base, the slope, and the two thresholds. It has a column for each `Match`.
    scorer: Scorer | None = None  # a chosen classifier's, which lives in memory only


def word_weights(weights: Floats) -> Floats:
    """Returns about what each row of a model's weights adds to the log odds of a borderline item."""
    return weights[:, 0] * np.float32(0.7) + weights[:, 1]


def fit_model(examples: Examples, classifier: Classifier | None = None, recipe: Recipe = RECIPE) -> Model:
    vocabulary = Vocabulary.of(examples)
    lapsed = lapsed_clicks(examples.clicks, vocabulary.examples, recipe)
    examples = replace(examples, clicks=examples.clicks.select(~lapsed))
    liked, disliked = example_weights(examples, recipe)
    ranker = fit_ranker(examples, vocabulary, liked, disliked, classifier, recipe)
    bases, slopes, likeness, log_odds = calibrate(examples, vocabulary, ranker.held_out, liked, recipe)
    table = np.array([bases, slopes, *thresholds(examples, expit(log_odds), recipe)])
    kept = np.flatnonzero((ranker.terms != 0) | (likeness != 0))
    weights = np.column_stack([ranker.terms[kept], likeness[kept]])
    return Model(vocabulary.columns[kept], weights, ranker.dense, ranker.offset, table, ranker.scorer)
