"""Tries the conditions of many topics on a batch at once."""

from collections.abc import Sequence

import numpy as np

from alertd.learning.features import Flags
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.text.tokens import Tokens

Condition = tuple[Rule, bool]  # An item must match the rule, or must not.


class Conditions:
    def __init__(self, by_topic: Sequence[Sequence[Condition]], language: str) -> None:
        listed = [condition for conditions in by_topic for condition in conditions]
        counts = np.array(list(map(len, by_topic)))
        self._matcher = Matcher([rule for rule, _ in listed], language)
        self._must_match = np.array([must_match for _, must_match in listed], bool)
        self._topics, self._bound = len(by_topic), np.flatnonzero(counts)
        self._firsts = (counts.cumsum() - counts)[self._bound]

    def broken(self, tokens: Tokens) -> Flags:
        """Tells for each item and topic whether the item breaks one of the topic's conditions."""
        broken = np.zeros((len(tokens.items), self._topics), bool)
        if len(self._bound):
            matched = np.zeros((len(tokens.items), len(self._must_match)), bool)
            matched[self._matcher.pairs(tokens)] = True
            broken[:, self._bound] = np.logical_or.reduceat(matched != self._must_match, self._firsts, axis=1)
        return broken
