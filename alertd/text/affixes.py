"""Light stemmers, on folded words, for languages that Snowball lacks or stems inconsistently.

Snowball gives seçim and seçimler different stems, and so it does انتخابات with and without its article.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple


class LightStemmer(NamedTuple):
    stem: Callable[[str], str]
    # Where a word could be cut in several ways, a query for any of these finds it.
    bases: Callable[[str], list[str]] = lambda word: []


def _with_harmony(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("A", "[ae]").replace("I", "[ıiu]").replace("D", "[dt]"))


_TURKISH_CASE = "(?:[yn]?[ıiuae]|n?DAn?|n?In|y?lA)"
_TURKISH_ENDING = _with_harmony(
    f"(?:lAr)?(?:s?I|I?[mn]Iz)?{_TURKISH_CASE}?(?:ki)?(?:DIr)?|(?:mAk|mAktA|DI|mIs|I?yor|y?AcAk)(?:lAr)?(?:DIr?)?"
)
_TURKISH_SURE_ENDING = _with_harmony(
    f"(?:(?<=...)(?:lArI?{_TURKISH_CASE}?|mAk)|(?<=....)(?:(?<=[aeıiou])sI|(?<=[ıiu])n(?:DAn?|In|A|I)|DAn?|DAki"
    "|(?<=[aeıiou])(?:nIn|y[ıiuae]|ylA)|In|[ıiuae]))$"
)
_TURKISH_HARD = {"g": "k", "b": "p", "d": "t"}


def _harden(base: str) -> str:
    """Undoes the softening of a last consonant before a vowel, as in kitap, kitabı."""
    return base[:-1] + _TURKISH_HARD.get(base[-1], base[-1])


def _turkish_stem(word: str) -> str:
    while ending := _TURKISH_SURE_ENDING.search(word):
        word = word[: ending.start()]
    return _harden(word) if len(word) > 3 else word


def _turkish_bases(word: str) -> list[str]:
    bases = [word[:cut] for cut in range(2, len(word) + 1) if _TURKISH_ENDING.fullmatch(word, cut)]
    return bases + [_harden(base) for base in bases[:-1] if len(base) > 2]


def _stripping(pattern: str) -> Callable[[str], str]:
    affixes = re.compile(pattern)
    return lambda word: affixes.sub("", word)


def _with_clitics(stem: Callable[[str], str], clitics: str) -> LightStemmer:
    """Makes a stemmer that also tries a word without its first letters.

    One-letter words (and, in, to) are written joined to the next, and look just like its first letters.
    """

    def bases(word: str) -> list[str]:
        joined = min(len(word) - len(word.lstrip(clitics)), len(word) - 3, 3)
        return [stem(word[cut:]) for cut in range(1, joined + 1)]

    return LightStemmer(stem, bases)


_without_article = _stripping("^(?:[وف]?[بك]?ال|[وف]?لل)(?=..)")
_without_arabic_ending = _stripping("(?<=...)(?:ي?(?:ات|ون|ين|ان|ة|ه)|ت?(?:ها|هم|ه)|ي|ا)$")
_without_hebrew_ending = _stripping("(?<=...)(?:ימ|ות|ה|ת)$")
_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")

LIGHT_STEMMERS: Mapping[str, LightStemmer] = {
    "tr": LightStemmer(_turkish_stem, _turkish_bases),
    "ar": _with_clitics(lambda word: _without_arabic_ending(_without_article(word)), "وفبلك"),
    "he": _with_clitics(lambda word: _without_hebrew_ending(word.translate(_HEBREW_FINALS)), "והבלמשכ"),
    "bg": LightStemmer(_stripping("(?<=...)(?:ове(?:те)?|ия(?:та?)?|ии(?:те)?|[аяоеи](?:т[аое])?|[ъя]т)$")),
    "uk": LightStemmer(
        _stripping("(?<=...)(?:[аяиі]ми|[ое]ві|ого|ому|[аяиі]х|[аяоеиі]м|[оеє]ю|ої|[ії]в|[иіе]й|[аяуюиіїоеєь])$")
    ),
}
