"""Tells the ordinary words of a language from names, by simplemma's dictionaries."""

from collections.abc import Mapping
from functools import cache

# Nearly every text holds these, so in capitals they can only be meant as acronyms. Words that join the parts of
# a name, as in BANK OF AMERICA, are not among them.
_EVERYDAY_ENGLISH = "all am are be but can do go had has he her him his how if is it its me my no one our out see she "
_EVERYDAY_ENGLISH += "so un up us was we who why you"
_EVERYDAY = {
    "da": "de er vi",
    "de": "aus bis da er es ich ist man mit sie um wir",
    "es": "es lo se su un una",
    "fr": "ai ce est eu il on ou sa se son un une",
    "it": "ai ci ha ma mi si un una",
    "nl": "ik je nu we ze",
    "pt": "eu ele se um uma",
    "sv": "de du sin vi",
}
_NAMED_OTHERWISE = {"no": "nb"}


@cache
def _everyday_words(language: str) -> frozenset[str]:
    return frozenset(f"{_EVERYDAY_ENGLISH} {_EVERYDAY.get(language, '')}".split())


def is_everyday_word(word: str, language: str) -> bool:
    return word.lower() in _everyday_words(language)


@cache
def _lemmas(language: str) -> Mapping[str, str]:
    """Opens a dictionary in its packed form, which takes a few megabytes."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(_NAMED_OTHERWISE.get(language, language))


def lemma(word: str, language: str) -> str | None:
    """Gives the base form of a word in just this capitalisation, or None if the dictionary lacks it."""
    return _lemmas(language).get(word)
