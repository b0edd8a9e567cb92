"""Fits a classifier to a labelled file. Terms are selected and weighed on the training part alone."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.preprocessing import normalize

from alertd.base.errors import UsageError
from alertd.learning.classifiers.corpus import Corpus, Parts, Rows, Scores, learnable, validation_parts
from alertd.learning.classifiers.methods import METHODS, fit_classifier
from alertd.learning.classifiers.selection import frequent_enough, select_terms
from alertd.learning.classifiers.spec import AUTO, RULE, FeatureOptions, Setup
from alertd.learning.classifiers.weighting import fit_weigher, narrow
from alertd.workbench.auto import fit_auto
from alertd.workbench.subject import Prediction
from alertd.workbench.terms import WORD_BLOCKS, Terms

Block = tuple[float, csr_array, Rows]  # a kind of term: its weight, its counts, and the columns kept

_VARIATIONS = (
    ("weighting", "counts"),
    ("weighting", "binary"),
    ("min_count", 3),
    ("vocabulary", 10_000),
    ("vocabulary", 2000),
    ("vocabulary", 300),
    ("stop_words", "frequent"),
    ("forms", "words"),
    ("placeholders", "on"),
)


class LabelledFile:
    caveat = ""

    def __init__(self, name: str, corpus: Corpus, seed: int) -> None:
        self.name, self.corpus, self._seed = name, corpus, seed
        self.usual_classifiers: Sequence[str] = [AUTO]
        self.variations: Sequence[tuple[str, str | int]] = _VARIATIONS
        self._terms: dict[tuple[str, str, str], Terms] = {}

    def validation(self, division: Sequence[Parts]) -> Sequence[Parts]:
        return [validation_parts(self.corpus, division[0].train, self._seed)]

    def refusal(self, setup: Setup) -> str | None:
        return "a file has no rule: name a topic" if setup.classifier == RULE else None

    def predict(self, setup: Setup, parts: Parts) -> Prediction:
        method = METHODS.get(setup.classifier)
        options = method.limit(setup.features) if method else setup.features
        terms, truth = self._terms_for(options), self.corpus.truth[parts.train]
        columns = select_terms(options, terms.counts[parts.train], truth, self._seed)
        if not len(columns):
            raise UsageError(f"{setup}: no term is left in the training part; lower min_count, or bring more text")
        blocks = [(1.0, terms.counts, columns)]
        if setup.classifier == AUTO and not options.vocabulary and options.subset == "none":
            # A further term that only one item holds costs much and teaches nothing.
            least = max(2, options.min_count)
            blocks += [(weight, counts, frequent_enough(counts[parts.train], least)) for weight, counts in terms.extras]
        train, test = _vectors(blocks, parts, options.weighting, method is None or method.unit_length)
        chosen = [] if options.subset == "none" else [terms.names[column] for column in columns]
        words = sum(len(kept) for _, _, kept in blocks[:WORD_BLOCKS])
        return Prediction(self._scores(setup, train, test, words, parts.train), chosen)

    def _scores(self, setup: Setup, train: csr_array, test: csr_array, words: int, rows: Rows) -> Scores:
        truth, any_of = self.corpus.truth[rows], self.corpus.kind == "any-of"
        known = learnable(truth)
        scores = np.zeros((test.shape[0], len(known)))
        if known.any() and setup.classifier == AUTO:
            scores[:, known] = fit_auto(train, words, truth[:, known], any_of=any_of, seed=self._seed)(test)
        elif known.any():
            scores[:, known] = fit_classifier(setup, train, truth[:, known], any_of=any_of, seed=self._seed)(test)
        # A label that no training item has is never given, and one that all have always is.
        scores[:, ~known] = np.where(truth[0, ~known], scores.max(initial=0) + 1, scores.min(initial=0) - 1)
        return scores

    def _terms_for(self, options: FeatureOptions) -> Terms:
        key = options.forms, options.stop_words, options.placeholders
        if key not in self._terms:
            self._terms = {key: Terms.of(self.corpus.items, self.corpus.language, *key)}  # only one: they are large
        return self._terms[key]


def _vectors(blocks: list[Block], parts: Parts, weighting: str, unit_length: bool) -> tuple[csr_array, csr_array]:
    trains, tests = [], []
    for weight, counts, columns in blocks:
        if len(columns):
            train, test = (counts[rows][:, np.sort(columns)] for rows in (parts.train, parts.test))
            weigh = fit_weigher(train, weighting, unit_length)
            trains.append(weight * weigh(train))
            tests.append(weight * weigh(test))
    if len(trains) == 1:
        return trains[0], tests[0]
    return narrow(normalize(hstack(trains, format="csr"))), narrow(normalize(hstack(tests, format="csr")))
