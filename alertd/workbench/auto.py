"""Fits `auto` to a file: linear SVMs, whose scores are adjusted by what held-out training items show."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import ComplementNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from alertd.learning.classifiers.corpus import Rows, Scores, Truth, k_folds, learnable
from alertd.learning.classifiers.methods import Scorer, fit_estimator, margins
from alertd.learning.features import scale_columns

_FOLDS = 4
_ENOUGH_HELD_OUT = 750  # items: no further fold is fitted once there are so many


def _svm_scorer(vectors: csr_array, label: Truth, seed: int) -> Scorer:
    if not learnable(label):
        return lambda new: np.full(new.shape[0], 1.0 if label.any() else -1.0)
    scorer = fit_estimator(LinearSVC(class_weight="balanced", tol=0.01), vectors, label.astype(np.intp), seed)
    return lambda new: scorer(new)[:, 1]


def _holders(vectors: csr_array) -> Rows:
    return np.bincount(vectors.indices, minlength=vectors.shape[1])


def _focused_scorer(words: csr_array, holders: Rows, label: Truth, seed: int) -> Scorer:
    """Fits an SVM on words stretched by their evidence for this one label, so that a few telling ones can decide."""
    held = _holders(words[np.flatnonzero(label)])
    evidence = np.log((held + 0.25) / (label.sum() + 0.5) / ((holders - held + 0.25) / ((~label).sum() + 0.5)))
    stretch = np.where(held > 0, np.abs(evidence), 0.3).astype(np.float32)

    def stretched(vectors: csr_array) -> csr_array:
        return normalize(scale_columns(vectors, stretch), copy=False)

    svm = _svm_scorer(stretched(words), label, seed)
    return lambda new: svm(stretched(new))


def _fit_opinions(vectors: csr_array, words: int, truth: Truth, any_of: bool, seed: int) -> Scorer:
    """Fits a scorer that gives a few opinions for each item and label. The first is the plain SVM's."""
    svms = [_svm_scorer(vectors, label, seed) for label in truth.T]
    if any_of:
        plain = vectors[:, :words]
        holders = _holders(plain)
        focused = [_focused_scorer(plain, holders, label, seed) for label in truth.T]
    else:
        bayes = ComplementNB(alpha=0.1).partial_fit(vectors, truth.argmax(axis=1), classes=range(truth.shape[1]))

    def opinions(new: csr_array) -> Scores:
        first, plain = np.column_stack([svm(new) for svm in svms]), new[:, :words]
        if any_of:
            return np.stack([first, margins(first), np.column_stack([svm(plain) for svm in focused])], axis=-1)
        return np.stack([first, bayes.predict_joint_log_proba(new)], axis=-1)

    return opinions


def _fit_blend(opinions: Scores, truth: Truth) -> Callable[[Scores], Scores]:
    def loss(weights: Scores) -> float:
        return float(0.1 * weights @ weights - log_softmax(opinions @ weights, axis=1)[truth].sum())

    weights = minimize(loss, [1.0, 1.0], bounds=[(0.1, None), (0, None)]).x
    return lambda new: margins(new @ weights)


def _fit_cut(opinions: Scores, truth: Truth) -> Callable[[Scores], Scores]:
    pairs, wanted = opinions.reshape(truth.size, -1), truth.ravel()
    model = LogisticRegression().fit(pairs, wanted)
    if model.coef_.sum() <= 0:  # too few items to learn anything from
        return lambda new: new[..., 0]
    # For calibrated probabilities, F1 is highest with the cut at half the F1 that can be reached.
    cut = logit(max(0.1, f1_score(wanted, model.predict(pairs)) / 2))
    return lambda new: np.asarray(new @ model.coef_[0] + model.intercept_[0] - cut)


def fit_auto(vectors: csr_array, words: int, truth: Truth, *, any_of: bool, seed: int) -> Scorer:
    """Fits the `auto` classifier. The first `words` columns are of whole words and their pairs."""
    opinions, rows = [], np.zeros(0, np.intp)
    for parts in k_folds(truth, np.arange(len(truth)), _FOLDS, seed):
        if len(rows) < _ENOUGH_HELD_OUT:
            fitted = _fit_opinions(vectors[parts.train], words, truth[parts.train], any_of, seed)
            opinions.append(fitted(vectors[parts.test]))
            rows = np.concatenate([rows, parts.test])
    adjust = (_fit_cut if any_of else _fit_blend)(np.concatenate(opinions), truth[rows])
    final = _fit_opinions(vectors, words, truth, any_of, seed)
    return lambda new: adjust(final(new))
