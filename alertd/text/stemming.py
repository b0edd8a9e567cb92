"""Finds stems, which are what the inflections of a word have in common."""

import threading
from functools import cache

import Stemmer

from alertd.text.affixes import LIGHT_STEMMERS
from alertd.text.folding import lower, readings, unaccent
from alertd.text.irregular import REGULAR_FORMS
from alertd.text.languages import LANGUAGES

# A word folded, its stem, and rarely more: further stems by which it is found, and a second way to fold it.
Forms = tuple[str, str, tuple[str, ...], str]

_LONGEST_INFLECTED = 64  # anything longer is a hash or a blob


class Analyser:
    def __init__(self, language: str) -> None:
        self._language, settings = language, LANGUAGES[language]
        self._snowball = Stemmer.Stemmer(settings.snowball, 0).stemWord if settings.snowball else None
        self._regular = REGULAR_FORMS.get(settings.snowball)
        self._light = LIGHT_STEMMERS.get(language)
        self._ascii_is_plain = not (settings.two_scripts or self._light)
        self._lock = threading.Lock()  # a Snowball stemmer keeps state

    def forms(self, written: str) -> Forms:
        if self._ascii_is_plain and written.isascii():
            folded = written if written.islower() else written.lower()  # one string where one will do
            return folded, folded if folded.isdigit() else self._stem(folded), (), ""
        (folded, first, *others), *second_reading = map(self._one_reading, readings(written, self._language))
        others += [stem for _, *stems in second_reading for stem in stems]
        further = tuple(stem for stem in dict.fromkeys(others) if stem != first)
        return folded, first, further, second_reading[0][0] if second_reading else ""

    def sought_stems(self, written: str) -> list[str]:
        """Returns what a query's word looks for: its stem, and a second one that mostly is the same."""
        if self._ascii_is_plain and written.isascii():
            return [self._stem(written.lower())] * 2
        return self._one_reading(written)[1:3]

    def _one_reading(self, written: str) -> list[str]:
        """Returns the folded word, the two sought stems, and any others."""
        language, lowered = self._language, lower(written, self._language)
        folded = unaccent(lowered, language)
        if self._light and len(folded) <= _LONGEST_INFLECTED:
            return [folded, self._light.stem(folded), folded, *self._light.bases(folded)]
        first = unaccent(self._stem(lowered), language)
        # Stemmers need accents (wyborów) but writers may leave them out, so the word is stemmed both ways.
        return [folded, first, first if folded == lowered else unaccent(self._stem(folded), language)]

    def _stem(self, word: str) -> str:
        if not self._snowball or len(word) > _LONGEST_INFLECTED:
            return word
        with self._lock:
            return self._snowball(self._regular(word) if self._regular else word) or word


analyser = cache(Analyser)


def stem(word: str, language: str) -> str:
    return analyser(language).forms(word)[1]
