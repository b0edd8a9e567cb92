"""Finds the words and pairs of words that could stand in a query, and the items that hold each."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from alertd.text.folding import lower
from alertd.text.tokens import Tokens
from alertd.text.words import is_unspaced
from alertd.workbench.terms import Terms

_SPELLINGS_COUNTED = 200
# These stand in news on any subject, and scikit-learn's list lacks them.
_NEWS_WORDS = (
    "said says say told added according reported reports announced new year years week today yesterday like just"
)
_FILLER = ENGLISH_STOP_WORDS | frozenset(_NEWS_WORDS.split())


class CandidatePhrases:
    """Lists the candidate phrases.

    `held` has a column for each phrase anywhere in an item, and then one for each in a title.
    """

    def __init__(self, tokens: Tokens) -> None:
        stems, forms = Terms(tokens), Terms(tokens, "words")
        readable = np.array([_is_readable(word) for word in forms.names], dtype=bool)[forms.columns]
        spaced = np.array([not is_unspaced(word) for word in forms.names], dtype=bool)[forms.columns]
        # As in a query, a word stands for its stem and a phrase for its forms as written.
        singles = np.flatnonzero(readable & spaced)
        firsts = np.flatnonzero(readable[:-1] & readable[1:] & (forms.fields[:-1] == forms.fields[1:]))
        keys = forms.columns[firsts] * len(forms.names) + forms.columns[firsts + 1]
        distinct, pairs = np.unique(keys, return_inverse=True)
        self._tokens, self._singles, self._width = tokens, len(stems.names), len(stems.names) + len(distinct)
        self._places = np.append(singles, firsts)
        self._columns = np.append(stems.columns[singles], self._singles + pairs)
        fields = stems.fields[self._places]
        titles = fields % 2 == 0
        counts = [stems.count(fields[kept], self._columns[kept], self._width) for kept in (slice(None), titles)]
        self.held: csr_array = (hstack(counts, format="csr") > 0).astype(float)

    def written(self, column: int) -> str:
        """Writes a phrase as a query would have it, in its commonest spelling."""
        in_title, column = divmod(column, self._width)
        tokens, length = self._tokens, 1 if column < self._singles else 2
        places = self._places[self._columns == column][:_SPELLINGS_COUNTED].tolist()
        spellings = Counter(tuple(tokens.word_ids[place : place + length].tolist()) for place in places)
        words = [tokens.lexicon.spellings[word].written for word in spellings.most_common(1)[0][0]]
        phrase = lower(("" if all(map(is_unspaced, words)) else " ").join(words), tokens.language)
        return "title:" * in_title + (phrase if length == 1 else f'"{phrase}"')


def _is_readable(word: str) -> bool:
    return is_unspaced(word) or (len(word) > 1 and word[0].isalpha() and word not in _FILLER)
