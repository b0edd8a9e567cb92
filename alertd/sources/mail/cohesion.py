"""Measures how much of their vocabulary some texts share, which tells the parts of an essay from separate stories."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import hypot, log
from statistics import fmean, median
from typing import NamedTuple

COMPARED_WORDS = 60  # Whole sections would seem the more alike the longer they are.
COMPARED_TEXTS = 20
MAX_OF_STORIES = 0.12
MAX_OF_ONE_FIELD = 0.16  # News of one field shares its words too.
MAX_OF_UNRELATED = 0.08

_LONG_WORD = re.compile(r"[^\W\d]{6,}|[\u3040-\u9fff]{2}")


class Cohesion(NamedTuple):
    cosine: float
    words: float  # A typical text had this many to compare.

    @property
    def shows_unrelated(self) -> bool:
        """Tells whether the texts are shown to be unrelated.

        Short texts prove nothing, since they share few words even within an essay.
        """
        return self.cosine <= MAX_OF_UNRELATED and 3 * self.words >= 2 * COMPARED_WORDS


def cohesion(texts: Sequence[str]) -> Cohesion:
    """Compares two or more texts. Only long words count, since they carry a subject."""
    compared = [_LONG_WORD.findall(text.casefold())[:COMPARED_WORDS] for text in texts[:COMPARED_TEXTS]]
    vectors = []
    for words in compared:
        weights = {word: 1 + log(count) for word, count in Counter(word[:6] for word in words).items()}
        length = hypot(*weights.values())
        vectors.append({word: weight / length for word, weight in weights.items()})
    pairs = combinations(vectors, 2)
    cosine = fmean(sum(weight * other.get(word, 0) for word, weight in one.items()) for one, other in pairs)
    return Cohesion(cosine, median(map(len, compared)))
