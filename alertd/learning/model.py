"""A topic's model: its ranker and its calibration, folded into a few plain arrays."""

from dataclasses import dataclass

import numpy as np

from alertd.learning.calibration import Calibration, fit_calibration
from alertd.learning.examples import Examples
from alertd.learning.features import Floats
from alertd.learning.ranker import Classifier, Scorer, Vocabulary, fit_ranker
from alertd.text.ragged import Ints


@dataclass(frozen=True, eq=False)
class Model:
    columns: Ints
    weights: Floats  # a row for each column: towards the ranker's score, and towards likeness
    dense: Floats
    offset: float
    calibration: Calibration
    scorer: Scorer | None = None  # a chosen classifier's, which lives in memory only

    def word_weights(self) -> Floats:
        """About what each column adds to the log odds of a borderline item."""
        return self.weights @ np.array([0.7, 1], np.float32)


def fit_model(examples: Examples, classifier: Classifier | None = None) -> Model:
    vocabulary = Vocabulary.of(examples)
    ranker = fit_ranker(examples, vocabulary, classifier)
    calibration, likeness = fit_calibration(examples, vocabulary, ranker.held_out)
    kept = np.flatnonzero((ranker.terms != 0) | (likeness != 0))
    weights = np.column_stack([ranker.terms[kept], likeness[kept]])
    return Model(vocabulary.columns[kept], weights, ranker.dense, ranker.offset, calibration, ranker.scorer)
