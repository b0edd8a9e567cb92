"""Decides which differences between two spellings of a word are ignored."""

import re
import unicodedata
from functools import cache

from alertd.text.languages import LANGUAGES

_SERBIAN = dict(zip("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš", strict=True))
_SERBIAN |= {"љ": "lj", "њ": "nj", "џ": "dž"}
_TO_LATIN = str.maketrans(_SERBIAN | {letter.upper(): latin.title() for letter, latin in _SERBIAN.items()})
_SAME_LETTERS = {"æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "ı": "i", "ё": "е", "ѐ": "е", "ѝ": "и", "’": "'"}
_SAME_LETTERS |= dict.fromkeys("أإآٱ", "ا") | {"ى": "ي", "ی": "ي", "ک": "ك", "ँ": "ं"}
# Accents, Hebrew and Arabic vowel points, the Arabic filler and the Devanagari nukta: writers may leave them out.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u093c]")
_DECORATED_LATIN = re.compile(r"LATIN (?:SMALL|CAPITAL) LETTER (\w) WITH ")


class _PlainLetters(dict[int, str]):
    """A table for `str.translate`, filled as letters are met."""

    def __init__(self, kept: str) -> None:
        super().__init__({ord(letter): letter for letter in kept + kept.upper()})

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        plain = _plain_letter(letter.lower()).upper() if letter.isupper() else _plain_letter(letter)
        self[code] = plain
        return plain


def _plain_letter(letter: str) -> str:
    letter = letter[0]  # the lower case of İ trails a dot
    if letter in _SAME_LETTERS:
        return _SAME_LETTERS[letter]
    if _OPTIONAL_MARK.match(letter):
        return ""
    if letter.isdecimal():
        return str(int(letter))
    name = unicodedata.name(letter, "")
    if decorated := _DECORATED_LATIN.match(name):
        return decorated[1].lower()
    if name.startswith(("GREEK", "DEVANAGARI LETTER")):
        return unicodedata.normalize("NFD", letter)[0]
    return letter


@cache
def _plain_letters(language: str) -> _PlainLetters:
    return _PlainLetters(LANGUAGES[language].own_letters)


def _in_one_script(word: str, language: str) -> str:
    return word.translate(_TO_LATIN) if LANGUAGES[language].two_scripts else word


def lower(word: str, language: str) -> str:
    """Removes case but keeps accents, as stemmers want it."""
    if language == "tr":
        word = word.replace("I", "ı")
    return _in_one_script(word.replace("İ", "i").casefold(), language)


def unaccent(word: str, language: str) -> str:
    """Removes accents but keeps case."""
    if not word.isascii():
        word = _in_one_script(word, language).translate(_plain_letters(language)) or word
    # Đ is typed both as D and as Dj.
    return word.replace("dj", "d").replace("Dj", "D") if LANGUAGES[language].two_scripts else word


def fold(word: str, language: str) -> str:
    return unaccent(lower(word, language), language)


def readings(text: str, language: str) -> tuple[str, ...]:
    """Returns the ways to read a text.

    In Turkish a capital I is ı in native words (IRAK) and i in foreign ones (IMF), so it is read both ways.
    """
    return (text, text.replace("I", "İ")) if language == "tr" and "I" in text else (text,)
