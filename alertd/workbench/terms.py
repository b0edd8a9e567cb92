"""Counts the terms in items, from the daemon's own tokens. Nothing here is learned from the items."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.learning.classifiers.corpus import Rows
from alertd.learning.classifiers.weighting import narrow
from alertd.text.folding import fold
from alertd.text.tokens import Tokens, tokenize

_NUMBER = r"\d++(?:[.,]\d++)*+"
_PLACEHOLDERS = re.compile(
    rf"""(?P<anyurl>\b(?:https?://|www\.)\S++)
      | (?P<anyaddress>(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++)
      | (?P<anymoney>[$€£¥₺₽][ ]?{_NUMBER} | (?<![\w.,]){_NUMBER}[ ]?(?:[$€£¥₺₽]|(?:USD|EUR|GBP|dollars?|euros?)\b))
      | (?P<anynumber>\b{_NUMBER})""",
    re.VERBOSE | re.IGNORECASE,
)
WORD_BLOCKS = 3  # the counts and the first two extras are of whole words
_SIGN = re.compile(r"[^\w\s]")
_LEAD = 30  # words of the text that, with the title, tend to say what an item is about


def with_placeholders(text: str) -> str:
    """Replaces each web address, mail address, sum of money and number with the one word for its kind."""
    return _PLACEHOLDERS.sub(lambda match: f" {match.lastgroup} ", text)


def _lemmatiser(language: str) -> Callable[[str], str]:
    from simplemma import Lemmatizer

    lemmatizer, code = Lemmatizer(), {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}.get(language, language)
    try:
        lemmatizer.lemmatize("a", code)
    except ValueError:
        raise UsageError(f"simplemma has no lemmas for the language {language!r}; use forms=stems") from None
    return lambda word: fold(lemmatizer.lemmatize(word, code), language)


class Terms:
    """Counts terms into matrices with a row for each item. A title's words count twice, as in the daemon."""

    def __init__(self, tokens: Tokens, forms: str = "stems", english_stop_words: bool = False) -> None:
        self.tokens = tokens
        lexicon = tokens.lexicon
        used = np.flatnonzero(np.bincount(tokens.word_ids))
        if english_stop_words:
            used = used[[lexicon.words[word] not in ENGLISH_STOP_WORDS for word in used]]
        if forms == "lemmas":
            named = list(map(_lemmatiser(tokens.language), (lexicon.spellings[word].written for word in used)))
        else:
            named = [(lexicon.stems if forms == "stems" else lexicon.words)[word] for word in used]
        self.names = sorted(set(named))
        column_of = {name: column for column, name in enumerate(self.names)}
        columns = np.full(len(lexicon.words), -1)
        columns[used] = [column_of[name] for name in named]
        self.places = np.flatnonzero(columns[tokens.word_ids] >= 0)  # in `tokens.word_ids`
        self.columns = columns[tokens.word_ids[self.places]]
        self.fields = tokens.bounds.searchsorted(self.places, side="right") - 1  # item i has 2i and 2i + 1

    @classmethod
    def of(cls, items: Sequence[Item], language: str, forms: str, stop_words: str, placeholders: str) -> "Terms":
        if placeholders == "on":
            items = [replace(i, title=with_placeholders(i.title), text=with_placeholders(i.text)) for i in items]
        return cls(tokenize(items, language), forms, stop_words == "english")

    @cached_property
    def counts(self) -> csr_array:
        return self.count(self.fields, self.columns, len(self.names))

    @cached_property
    def extras(self) -> list[tuple[float, csr_array]]:
        """Gives the further kinds of term that `auto` uses, each with its weight beside the words."""
        return [(0.6, self._leads()), (0.6, self._pairs()), (0.8, self._pieces()), (0.25, self._signs())]

    def count(self, fields: Rows, columns: Rows, width: int) -> csr_array:
        return narrow(csr_array((2.0 - fields % 2, (fields // 2, columns)), (len(self.tokens.items), width)))

    def _pairs(self) -> csr_array:
        adjacent = self.fields[1:] == self.fields[:-1]
        keys = (self.columns[:-1] * len(self.names) + self.columns[1:])[adjacent]
        distinct, columns = np.unique(keys, return_inverse=True)
        return self.count(self.fields[1:][adjacent], columns, len(distinct))

    def _pieces(self) -> csr_array:
        """Counts every four letters in a row, which join what a stemmer leaves apart.

        Each distinct word is cut once.
        """
        word_ids: NDArray[np.int32] = self.tokens.word_ids[self.places]
        used, columns = np.unique(word_ids, return_inverse=True)
        words = [self.tokens.lexicon.words[word] for word in used]
        pieces = CountVectorizer(analyzer="char_wb", ngram_range=(4, 4)).fit_transform(words)
        return narrow(self.count(self.fields, columns, len(used)) @ csr_array(pieces))

    def _leads(self) -> csr_array:
        early = (self.fields % 2 == 0) | (self.places - self.tokens.bounds[self.fields] < _LEAD)
        return self.count(self.fields[early], self.columns[early], len(self.names))

    def _signs(self) -> csr_array:
        signs = (Counter(_SIGN.findall(item.title + item.text)) for item in self.tokens.items)
        # The extra row is for a text without any sign, since the vectoriser wants at least one.
        return narrow(csr_array(DictVectorizer().fit_transform([*signs, {".": 0}])[:-1]))
