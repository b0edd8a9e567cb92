"""Defines the classifiers. Of an item's scores the highest wins, or with any-of labels all those above zero."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.metrics.pairwise import euclidean_distances, polynomial_kernel, rbf_kernel, sigmoid_kernel
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import gen_batches

from alertd.base.errors import UsageError
from alertd.learning.classifiers.corpus import Rows, Scores, Truth
from alertd.learning.classifiers.ranking import ratio
from alertd.learning.classifiers.spec import FeatureOptions, Setup
from alertd.learning.classifiers.weighting import narrow

Layer = Callable[[csr_array], Any]
Scorer = Callable[[csr_array], Scores]

MOST_KERNEL_ITEMS = 15_000  # their matrix takes 1.8 GB
_ROWS_AT_ONCE = 2000  # a layer's output may be dense


class NeighbourVote:
    """Lets the neighbours vote.

    scikit-learn's kNN takes no weights for its examples, and a topic's ranker needs them.
    """

    def fit(self, _: csr_array, classes: Rows, sample_weight: Scores | None) -> Self:
        weights = np.ones(len(classes)) if sample_weight is None else sample_weight
        self._ballots = (classes[:, None] == np.unique(classes)) * weights[:, None]
        return self

    def predict_proba(self, nearness: csr_array) -> Scores:
        votes = nearness @ self._ballots
        return ratio(votes, votes.sum(axis=1, keepdims=True))


def _nearest(train: csr_array, parameters: Mapping[str, Any], seed: int) -> Layer:
    index = NearestNeighbors(n_neighbors=min(parameters["k"], train.shape[0]), metric="cosine").fit(train)

    def nearness(vectors: csr_array) -> csr_array:
        graph = csr_array(index.kneighbors_graph(vectors, mode="distance"))
        graph.data = 1 - graph.data
        return graph

    return nearness


def _radial(train: csr_array, parameters: Mapping[str, Any], seed: int) -> Layer:
    """Makes a radial basis layer.

    The centres come from two rounds of k-means, written out because scikit-learn's makes them dense.
    """
    rows = np.arange(train.shape[0])
    centres = train[np.random.default_rng(seed).permutation(rows)[: min(parameters["centres"], len(rows) // 2 + 1)]]
    for _ in range(2):
        nearest = np.unique(euclidean_distances(train, centres).argmin(axis=1), return_inverse=True)[1]
        centres = narrow(normalize(narrow(csr_array((np.ones(len(rows)), (nearest, rows)))), norm="l1") @ train)
    return lambda vectors: rbf_kernel(vectors, centres, gamma=parameters["gamma"])


@dataclass(frozen=True)
class Method:
    estimator: Callable[..., Any]  # takes the parameters that `spec` lists
    layer: Callable[[csr_array, Mapping[str, Any], int], Layer] = lambda *_: lambda vectors: vectors  # fitted once
    unit_length: bool = True  # whether counts and binary vectors are scaled to length one
    most_terms: int | None = None

    def limit(self, options: FeatureOptions) -> FeatureOptions:
        sizes = [size for size in (options.vocabulary, self.most_terms) if size]
        return replace(options, vocabulary=min(sizes)) if sizes and options.subset == "none" else options


def _kernel_svm(kernel: Callable[..., Scores]) -> Method:
    """Makes a kernel SVM.

    One kernel matrix serves every label, and is made several times quicker than libsvm would make it.
    """

    def layer(train: csr_array, parameters: Mapping[str, Any], seed: int) -> Layer:
        if train.shape[0] > MOST_KERNEL_ITEMS:
            raise UsageError(f"a kernel SVM learns from at most {MOST_KERNEL_ITEMS:,} items; use linear-svm")
        return partial(kernel, Y=train, **{name: value for name, value in parameters.items() if name != "c"})

    return Method(lambda c, **_: SVC(C=c, kernel="precomputed", max_iter=1_000_000), layer)


METHODS: Mapping[str, Method] = {
    "multinomial-nb": Method(MultinomialNB, unit_length=False),
    "bernoulli-nb": Method(BernoulliNB, unit_length=False),
    "gaussian-nb": Method(
        lambda smoothing: GaussianNB(var_smoothing=smoothing),
        layer=lambda *_: csr_array.toarray,
        unit_length=False,
        most_terms=2500,  # it needs dense vectors
    ),
    "linear-svm": Method(lambda c: LinearSVC(C=c)),
    "polynomial-svm": _kernel_svm(partial(polynomial_kernel, gamma=1, coef0=1)),
    "rbf-svm": _kernel_svm(rbf_kernel),
    "sigmoid-svm": _kernel_svm(partial(sigmoid_kernel, coef0=0)),
    "logistic": Method(lambda c: LogisticRegression(C=c, max_iter=300)),
    "perceptron": Method(lambda epochs: Perceptron(max_iter=epochs, tol=None)),
    "least-squares": Method(RidgeClassifier),
    "knn": Method(lambda k: NeighbourVote(), layer=_nearest),
    # CART with the entropy criterion, standing in for C4.5.
    "tree": Method(lambda leaf: DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf), unit_length=False),
    "rbf-network": Method(lambda centres, gamma: RidgeClassifier(alpha=1e-3), layer=_radial),
}


def margins(scores: Scores) -> Scores:
    """Returns by how much each score beats the best of the others in its row."""
    ordered = np.sort(scores, axis=1)
    best, second = ordered[:, -1:], ordered[:, -2:][:, :1]
    return np.asarray(scores - np.where(scores == best, second, best))


def fit_estimator(estimator: Any, inputs: Any, classes: Rows, seed: int, weights: Scores | None = None) -> Scorer:
    """Fits an estimator, and returns a scorer with a column for each class that occurs."""
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the measured result says how good the fit is
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit(inputs, classes, sample_weight=weights)

    def scores(new: Any) -> Scores:
        if hasattr(estimator, "decision_function"):
            found = estimator.decision_function(new)
            return np.column_stack([-found, found]) if found.ndim == 1 else np.asarray(found)
        # Naive Bayes's probabilities round to 0 and 1, which would lose their order.
        with np.errstate(divide="ignore", invalid="ignore"):
            found = getattr(estimator, "predict_joint_log_proba", estimator.predict_proba)(new)
        return margins(np.nan_to_num(found))

    return scores


def fit_classifier(
    setup: Setup, vectors: csr_array, truth: Truth, *, any_of: bool, seed: int, weights: Scores | None = None
) -> Scorer:
    """Fits a set-up. Every label must have examples for and against."""
    method, parameters = METHODS[setup.classifier], setup.all_parameters()
    layer = method.layer(vectors, parameters, seed)
    inputs = layer(vectors)
    targets = truth.T.astype(np.intp) if any_of else [truth.argmax(axis=1)]
    scorers = [fit_estimator(method.estimator(**parameters), inputs, target, seed, weights) for target in targets]

    def scores(new: csr_array) -> Scores:
        inputs = layer(new)
        return np.column_stack([scorer(inputs)[:, 1] for scorer in scorers]) if any_of else scorers[0](inputs)

    return lambda new: np.concatenate([scores(new[rows]) for rows in gen_batches(new.shape[0], _ROWS_AT_ONCE)])
