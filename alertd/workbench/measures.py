"""Measures how well predictions agree with the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from alertd.learning.classifiers.corpus import Kind, Scores, Truth, learnable


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class Confusion(NamedTuple):
    """Holds one label's confusion matrix."""

    tp: int
    fp: int
    fn: int
    tn: int

    def rates(self) -> dict[str, float]:
        recall = _share(self.tp, self.tp + self.fn)
        return {
            "precision": _share(self.tp, self.tp + self.fp),
            "recall": recall,
            "f1": _share(2 * self.tp, 2 * self.tp + self.fp + self.fn),
            "true_positive_rate": recall,
            "true_negative_rate": _share(self.tn, self.tn + self.fp),
            "false_positive_rate": _share(self.fp, self.tn + self.fp),
        }


@dataclass(frozen=True)
class Outcome:
    """The scores of tested items beside their true labels."""

    kind: Kind
    labels: Sequence[str]
    truth: Truth
    scores: Scores

    @property
    def given(self) -> Truth:
        if self.kind == "any-of":
            return self.scores > 0
        return np.asarray(self.scores.argmax(axis=1)[:, None] == np.arange(len(self.labels)))

    @property
    def mistakes(self) -> Scores:
        """Counts each item's mistakes: a wrong label or, with any-of labels, those wrongly given or missed."""
        wrong = self.given != self.truth
        return np.asarray(wrong.sum(axis=1) if self.kind == "any-of" else wrong.any(axis=1), dtype=float)

    @property
    def right(self) -> int:
        return int((self.mistakes == 0).sum())

    @property
    def accuracy(self) -> float:
        return self.right / len(self.truth)

    @property
    def f1(self) -> float:
        """Gives the F1 of the positive class, or else the micro average."""
        return (self.confusions()[1] if self.kind == "binary" else self._pooled()).rates()["f1"]

    def confusions(self) -> list[Confusion]:
        given, truth = self.given, self.truth
        cells = given & truth, given & ~truth, ~given & truth, ~given & ~truth
        return [Confusion(*counts) for counts in np.column_stack([cell.sum(axis=0) for cell in cells]).tolist()]

    def confusion(self) -> list[list[int]]:
        """Returns the matrix, with true labels down and given labels across. It is for items with one label only."""
        return list((self.truth.T.astype(int) @ self.given).tolist())

    def summary(self) -> dict[str, Any]:
        """Returns all the measures. With two classes, the plain rates are those of the positive one."""
        per_label = self._per_label()
        # A label that was neither true nor given for any item has no F1.
        met = [label for label in per_label.values() if label["tp"] + label["fp"] + label["fn"]]
        aucs = [label["auc"] for label in met if label["auc"] is not None]
        interval = binomtest(self.right, len(self.truth)).proportion_ci(method="wilson")
        found: dict[str, Any] = {"accuracy": self.accuracy, "accuracy_interval": [interval.low, interval.high]}
        for name in ("precision", "recall", "f1"):
            found[f"micro_{name}"] = self._pooled().rates()[name]
            found[f"macro_{name}"] = fmean([label[name] for label in met] or [0])
        if self.kind == "binary":
            found |= {"positive": self.labels[1], **per_label[self.labels[1]]}
        else:
            found["macro_auc"] = fmean(aucs) if aucs else None
        if self.kind != "any-of":
            found["confusion"] = self.confusion()
        return found | {"kind": self.kind, "tested": len(self.truth), "right": self.right, "labels": per_label}

    def _pooled(self) -> Confusion:
        return Confusion(*np.sum(self.confusions(), axis=0).tolist())

    def _per_label(self) -> dict[str, dict[str, Any]]:
        columns = zip(self.labels, self.confusions(), self.truth.T, self.scores.T, strict=True)
        return {
            label: {**tally._asdict(), **tally.rates(), "auc": _auc(truth, scores)}
            for label, tally, truth, scores in columns
        }


def _auc(truth: Truth, scores: Scores) -> float | None:
    return float(roc_auc_score(truth, scores)) if learnable(truth) else None
