"""Scores a set of terms taken together. Each scorer is given which items hold which terms, and their classes."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from sklearn.naive_bayes import BernoulliNB

from alertd.learning.classifiers.corpus import Rows, Scores, k_folds
from alertd.learning.classifiers.ranking import Contingency, entropy, ratio, symmetric_uncertainty
from alertd.learning.classifiers.searches import Merit, Subset

Presence = NDArray[np.bool_]

_WRAPPER_FOLDS = 5
_NEIGHBOURS, _MOST_NEIGHBOUR_ROWS = 5, 500


def _one_hot(classes: Rows) -> Presence:
    return np.asarray(classes[:, None] == np.arange(classes.max() + 1))


def _uncertainty_with_class(holds: Scores, classes: Rows) -> Scores:
    both, sizes = _one_hot(classes).T @ holds, np.bincount(classes).astype(float)
    separate = entropy(holds.sum(axis=0), len(holds) - holds.sum(axis=0)) + entropy(*sizes)
    return ratio(2 * (separate - entropy(*both, *(sizes[:, None] - both))), separate)


def correlation(present: Presence, classes: Rows, seed: int) -> Merit:
    """Scores by CFS, which wants terms that go with the class and not with each other."""
    holds = present.astype(float)
    with_class, with_term = _uncertainty_with_class(holds, classes), holds.sum(axis=0)
    tables = (Contingency(both, with_term, with_term[term], len(holds)) for term, both in enumerate(holds.T @ holds))
    between = np.array([symmetric_uncertainty(table) for table in tables])
    np.fill_diagonal(between, 1)

    def merit(subset: Subset) -> float:
        terms = sorted(subset)
        return float(with_class[terms].sum() / np.sqrt(between[np.ix_(terms, terms)].sum())) if terms else 0.0

    return merit


def consistency(present: Presence, classes: Rows, seed: int) -> Merit:
    """Scores by the share of items that are in the commonest class among those that hold just the same terms."""
    # A pattern is known by the sum of its terms' random keys, which is far quicker than comparing rows.
    keys = present.T * np.random.default_rng(seed).integers(2**63, size=(present.shape[1], 1), dtype=np.uint64)
    class_count = classes.max() + 1

    def merit(subset: Subset) -> float:
        distinct, patterns = np.unique(keys[sorted(subset)].sum(axis=0), return_inverse=True)
        counts = np.bincount(classes * len(distinct) + patterns, minlength=class_count * len(distinct))
        return float(counts.reshape(class_count, -1).max(axis=0).sum() / len(classes))

    return merit


def naive_bayes_wrapper(present: Presence, classes: Rows, seed: int) -> Merit:
    """Scores by the cross-validated accuracy of Bernoulli naive Bayes.

    Its terms are independent, so one fit serves every subset.
    """
    folds = []
    for parts in k_folds(_one_hot(classes), np.arange(len(classes)), _WRAPPER_FOLDS, seed):
        model = BernoulliNB().fit(present[parts.train], classes[parts.train])
        absent = np.log1p(-np.exp(model.feature_log_prob_))
        folds.append((model, absent, present[parts.test].T.astype(float), classes[parts.test]))

    def merit(subset: Subset) -> float:
        terms, right = sorted(subset), 0
        for model, absent, holds, wanted in folds:
            scores = holds[terms].T @ (model.feature_log_prob_[:, terms] - absent[:, terms]).T
            scores += model.class_log_prior_ + absent[:, terms].sum(axis=1)
            right += int((model.classes_[scores.argmax(axis=1)] == wanted).sum())
        return right / len(classes)

    return merit


def neighbours_wrapper(present: Presence, classes: Rows, seed: int) -> Merit:
    """Scores by the leave-one-out accuracy of kNN on a sample.

    A few terms leave many items equally near, and all of those vote.
    """
    rows = np.random.default_rng(seed).permutation(len(classes))[:_MOST_NEIGHBOUR_ROWS]
    signs, wanted = np.where(present[rows], 1, -1).astype(np.float32), classes[rows]
    ballots, k = _one_hot(wanted).astype(np.float32), min(_NEIGHBOURS, len(rows) - 1)

    def merit(subset: Subset) -> float:
        chosen = signs[:, sorted(subset)]
        agreement = chosen @ chosen.T
        np.fill_diagonal(agreement, -np.inf)
        near = agreement >= np.sort(agreement, axis=1)[:, [-k]]
        return float(((near @ ballots).argmax(axis=1) == wanted).mean())

    return merit


MERITS: Mapping[str, Callable[[Presence, Rows, int], Merit]] = {
    "cfs": correlation,
    "consistency": consistency,
    "wrapper-nb": naive_bayes_wrapper,
    "wrapper-knn": neighbours_wrapper,
}
