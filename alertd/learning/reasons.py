"""Finds the words behind a model's predictions. Models hold only hashes, so a word is read from an item at hand."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from alertd.learning.columns import COLUMN_BITS, WIDTH, ColumnSet
from alertd.learning.features import TermOccurrences, term_occurrences
from alertd.learning.model import Model, word_weights
from alertd.learning.stack import ModelStack
from alertd.text.ragged import Ints
from alertd.text.tokens import Tokens

MOST_WORDS = 4


class ShownTerms:
    """The distinct terms of each item that could be shown to a reader."""

    def __init__(self, tokens: Tokens, terms: TermOccurrences | None = None) -> None:
        found = terms or term_occurrences(tokens)
        cells, firsts, counts = np.unique(
            found.rows << COLUMN_BITS | found.columns, return_index=True, return_counts=True
        )
        word_ids, which = np.unique(tokens.word_ids[found.places[firsts]], return_inverse=True)
        words = map(tokens.lexicon.words.__getitem__, word_ids.tolist())
        readable = np.fromiter((len(word) > 2 and word[0].isalpha() for word in words), bool, len(word_ids))
        kept = readable[which] | (found.lengths[firsts] == 2)
        self._tokens = tokens
        self._columns = (cells[kept] % WIDTH).astype(np.int32)
        self._places, self._lengths = found.places[firsts[kept]], found.lengths[firsts[kept]]
        self._emphasis = np.sqrt(counts[kept], dtype=np.float32)
        self._bounds = (cells[kept] >> COLUMN_BITS).searchsorted(np.arange(len(tokens.items) + 1))

    def reasons(self, stack: ModelStack, rows: Ints, positions: Ints, signs: Ints) -> list[tuple[str, ...]]:
        """Returns for each item and model the words that weigh most in the sign's direction."""
        pairs, entries, weights = stack.weigh(self._bounds, self._columns, rows, positions)
        weights *= self._emphasis.take(entries) * signs.astype(np.float32).take(pairs)
        best = np.zeros(len(rows), np.float32)
        np.maximum.at(best, pairs, weights)
        helpful = (weights > (best / 5).take(pairs)).nonzero()[0]
        order = helpful[np.argsort(pairs[helpful] + 1 / (2 + weights[helpful].astype(float)))]
        pairs, entries = pairs[order], entries[order]
        kept = np.arange(len(pairs)) - pairs.searchsorted(pairs) < MOST_WORDS
        words = self._words(entries[kept])
        bounds = pairs[kept].searchsorted(np.arange(len(rows) + 1))
        return [tuple(words[start:end]) for start, end in pairwise(bounds.tolist())]

    def heaviest(self, model: Model, sides: Ints, sign: int, count: int, known: Collection[str]) -> list[str]:
        """Returns the words that weigh most in the sign's direction, and are commoner in the items of that side.

        `sides` holds a sign for each item. Words with a `known` stem are left out.
        """
        columns, entries, which = np.unique(self._columns, return_index=True, return_inverse=True)
        own = sides == sign
        shares = np.where(own, 1 / max(own.sum(), 1), -1 / max((~own).sum(), 1))
        shares = shares.repeat(np.diff(self._bounds))
        surplus = np.bincount(which, shares) / np.sqrt(np.bincount(which, np.abs(shares)))
        held, places = ColumnSet(model.columns).find(columns)
        weights = np.zeros(len(columns))
        weights[held] = sign * word_weights(model.weights[places]) * np.maximum(surplus[held], 0)
        ranked = entries[np.argsort(-weights)[: np.count_nonzero(weights > 0)]][: count + len(known)]
        stems = self._tokens.lexicon.stems
        new = [stems[word_id] not in known for word_id in self._tokens.word_ids[self._places[ranked]].tolist()]
        return self._words(ranked[np.array(new, bool)][:count])

    def _words(self, entries: Ints) -> list[str]:
        words, places, lengths = self._tokens.lexicon.spellings, self._places[entries], self._lengths[entries]
        firsts, lasts = self._tokens.word_ids[places].tolist(), self._tokens.word_ids[places + lengths - 1].tolist()
        return [
            words[first].written.lower() if length == 1 else words[first].written + words[last].written
            for first, last, length in zip(firsts, lasts, lengths.tolist(), strict=True)
        ]
