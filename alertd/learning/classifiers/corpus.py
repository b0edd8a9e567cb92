"""Holds labelled items, and divides them into disjoint training, validation and test parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from alertd.base.errors import UsageError
from alertd.domain.item import Item

Rows = NDArray[np.intp]
Truth = NDArray[np.bool_]  # a row per item and a column per label
Scores = NDArray[np.floating[Any]]
Kind = Literal["binary", "one-of", "any-of"]

VALIDATION_SHARE = 0.25


@dataclass(frozen=True)
class Corpus:
    items: Sequence[Item]
    labels: Sequence[str]  # of two, the second is the positive one
    truth: Truth
    language: str
    split: Sequence[str] = ()  # "train", "validation" or "test" for each item, where the file says

    @property
    def kind(self) -> Kind:
        if (self.truth.sum(axis=1) != 1).any():
            return "any-of"
        return "binary" if len(self.labels) == 2 else "one-of"


@dataclass(frozen=True)
class Parts:
    train: Rows
    test: Rows


def shuffled_by_label(truth: Truth, rows: Rows, seed: int) -> Rows:
    """Shuffles rows within their rarest label, so that dealing them out stratifies, even for a label with one item."""
    sizes = truth[rows].sum(axis=0)
    rarest = np.where(truth[rows], sizes, len(rows) + 1).argmin(axis=1)
    strata = np.where(truth[rows].any(axis=1), rarest, -1)
    return rows[np.lexsort((np.random.default_rng(seed).random(len(rows)), strata))]


def hold_out(truth: Truth, rows: Rows, share: float, seed: int) -> Parts:
    dealt = shuffled_by_label(truth, rows, seed)
    held = np.diff(np.floor(np.arange(len(rows) + 1) * share + 1e-9)) > 0
    return Parts(np.sort(dealt[~held]), np.sort(dealt[held]))


def k_folds(truth: Truth, rows: Rows, count: int, seed: int) -> list[Parts]:
    dealt = shuffled_by_label(truth, rows, seed)
    fold = np.arange(len(rows)) % count
    return [Parts(np.sort(dealt[fold != k]), np.sort(dealt[fold == k])) for k in range(min(count, len(rows)))]


def divide(corpus: Corpus, test_size: float, folds: int | None, seed: int) -> list[Parts]:
    """Returns the file's own split if it has one, or else folds, or else one stratified test part."""
    rows = np.arange(len(corpus.items))
    if corpus.split:
        division = [Parts(_marked(corpus, "train"), _marked(corpus, "test"))]
    elif folds:
        division = k_folds(corpus.truth, rows, folds, seed)
    else:
        division = [hold_out(corpus.truth, rows, test_size, seed)]
    for parts in division:
        if not len(parts.test):
            raise UsageError("no item falls into the test part, so there is nothing to measure")
        if len(parts.train) < 4 or not learnable(corpus.truth[parts.train]).any():
            raise UsageError("too little to learn from: the training part needs four items, and two kinds of them")
    return division


def validation_parts(corpus: Corpus, train: Rows, seed: int) -> Parts:
    """Returns what choices are made on: the file's validation part, or else a share of the training part."""
    if len(marked := _marked(corpus, "validation")):
        return Parts(train, marked)
    return hold_out(corpus.truth, train, VALIDATION_SHARE, seed)


def learnable(truth: Truth) -> NDArray[np.bool_]:
    """Tells which labels have examples both for and against."""
    return np.asarray(truth.any(axis=0) & ~truth.all(axis=0))


def _marked(corpus: Corpus, part: str) -> Rows:
    return np.flatnonzero([name == part for name in corpus.split])
