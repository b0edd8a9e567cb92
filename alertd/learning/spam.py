"""Trains a linear spam filter, with a threshold set on mail that the model had not seen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from alertd.domain.item import Item
from alertd.text.tokens import stem_hash, tokenize

Features = NDArray[np.uint32]

MIN_EXAMPLES = 20  # of each kind
TEXT_CHARS = 5000
FOLDS = 5
CORRECTION_WEIGHT = 10.0
STRAY = 0.25  # mail in the inbox that scores above this share of the junk is taken for spam
DOUBT = 2.2  # a margin for the threshold, which shrinks with the root of the number of examples
WAY_TO_SPAM = 0.55  # where the two kinds lie well apart, the threshold's place in the gap

_SIGN_OR_NUMBER = re.compile(r"[^\w\s]|(?<!\w)\w{0,20}0\w{0,20}")
_DIGITS = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True, slots=True)
class MailExample:
    features: Features
    spam: bool
    corrected: bool = False  # its owner has said that it is no spam


def mail_features(mails: Sequence[Item]) -> list[Features]:
    """Hashes the words and looks of each mail, and again the words of its subject and sender.

    No language is assumed.
    """
    if not mails:
        return []
    fields = [(Item(title=mail.title, text=mail.text[:TEXT_CHARS]), Item(title=mail.author)) for mail in mails]
    tokens = tokenize([field for pair in fields for field in pair], "none")
    pieces = np.split(tokens.lexicon.stem_hashes[tokens.word_ids], tokens.bounds[1:-1])
    return [
        np.unique(np.concatenate([subject, text, subject ^ np.uint32(1), sender ^ np.uint32(2), _looks(mail)]))
        for (mail, _), subject, text, sender in zip(fields, pieces[0::4], pieces[1::4], pieces[2::4], strict=True)
    ]


def _looks(mail: Item) -> Features:
    """Hashes a mail's punctuation, the shapes of its numbers and its rough length."""
    text = f"{mail.title} {mail.text}"
    marks = {*_SIGN_OR_NUMBER.findall(text.lower().translate(_DIGITS)), f"length {len(text).bit_length()}"}
    return np.array([stem_hash(f" {mark!a}") for mark in marks], np.uint32) if text.strip() else np.zeros(0, np.uint32)


@dataclass(frozen=True, slots=True)
class SpamModel:
    features: Features  # sorted
    scales: NDArray[np.float32]
    weights: NDArray[np.float32]
    bias: float  # with the threshold taken off

    def score(self, features: Features) -> float:
        """Returns a score that is above zero for spam."""
        places = self.features.searchsorted(features).clip(max=len(self.features) - 1)
        known = places[self.features[places] == features]
        scales = self.scales[known]
        return float(scales @ self.weights[known] / np.linalg.norm(scales)) + self.bias if len(known) else -1.0

    def to_bytes(self) -> bytes:
        floats = np.concatenate([self.scales, self.weights, [self.bias]])
        return self.features.astype("<u4").tobytes() + floats.astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        size, floats = len(data) // 12, np.frombuffer(data, "<f4")
        return cls(np.frombuffer(data, "<u4", size), floats[size : 2 * size], floats[2 * size : -1], float(floats[-1]))


def train(examples: Sequence[MailExample]) -> SpamModel | None:
    """Returns a model, or None while there is too little to learn from."""
    # Copies of one mail would vouch for each other across the folds. A correction outranks its copies.
    ranked = sorted(examples, key=lambda example: (example.corrected, example.spam))
    examples = list({example.features.tobytes(): example for example in ranked if len(example.features)}.values())
    spam = np.array([example.spam for example in examples], bool)
    if min(spam.sum(), (~spam).sum()) < MIN_EXAMPLES:
        return None
    scores = _unseen_scores(examples)
    # An inbox holds some spam too, which must not be learned as its owner's mail.
    stray = ~spam & (scores > max(np.quantile(scores[spam], STRAY), np.quantile(scores[~spam], 0.75)))
    kept = [example for example, is_stray in zip(examples, stray, strict=True) if example.corrected or not is_stray]
    return _fit(kept, _threshold(scores[~spam & ~stray], scores[spam]))


def _threshold(ham: NDArray[np.float64], spam: NDArray[np.float64]) -> float:
    """Sets the threshold above 99% of the owner's mail, and further still while there are few examples."""
    ham_edge, spam_edge = np.quantile(ham, 0.99), np.quantile(spam, 0.05)
    doubt = DOUBT / np.sqrt(min(len(ham), 4 * len(spam)))
    return float(ham_edge + max(doubt, WAY_TO_SPAM * (spam_edge - ham_edge)))


def _unseen_scores(examples: Sequence[MailExample]) -> NDArray[np.float64]:
    scores = np.zeros(len(examples))
    for fold in range(FOLDS):
        model = _fit([example for n, example in enumerate(examples) if n % FOLDS != fold], 0)
        scores[fold::FOLDS] = [model.score(example.features) for example in examples[fold::FOLDS]]
    return scores


def _fit(examples: Sequence[MailExample], threshold: float) -> SpamModel:
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    spam = np.array([example.spam for example in examples])
    features, columns = np.unique(np.concatenate([example.features for example in examples]), return_inverse=True)
    starts = np.cumsum([0, *(len(example.features) for example in examples)], dtype=np.int32)
    scales = _scales(columns, spam.repeat(np.diff(starts)), spam)
    svm = LinearSVC(class_weight="balanced", dual=True, tol=0.01, random_state=0).fit(
        normalize(csr_array((scales[columns], columns.astype(np.int32), starts))),
        spam,
        sample_weight=[CORRECTION_WEIGHT if example.corrected else 1 for example in examples],
    )
    weights = svm.coef_[0].astype(np.float32)
    return SpamModel(features, scales.astype(np.float32), weights, float(svm.intercept_[0]) - threshold)


def _scales(columns: NDArray[np.intp], in_spam: NDArray[np.bool_], spam: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Weighs the features. One counts for more the rarer it is, and the more it leans to one side."""
    counts, spam_counts = np.bincount(columns), np.bincount(columns, weights=in_spam)
    smoothing = 1 / len(spam)
    odds = (spam_counts / spam.sum() + smoothing) / ((counts - spam_counts) / (~spam).sum() + smoothing)
    idf = 1 + np.log((1 + len(spam)) / (1 + counts))
    scales: NDArray[np.float64] = np.sqrt(idf * (np.abs(np.log(odds)) + 0.01))
    return scales
