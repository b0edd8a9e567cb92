"""Finds a word inside another, in the languages that write compounds as one word."""

import re
from collections.abc import Collection, Iterable, Iterator
from os.path import commonprefix

from alertd.text.dictionary import lemma
from alertd.text.folding import fold, lower, unaccent
from alertd.text.stemming import stem

COMPOUNDING = frozenset({"da", "de", "fi", "nb", "nl", "no", "sv"})

_LONGEST_COMPOUND = 60
_DISTINCTIVE = 6  # A part of this many letters is seldom inside another word by chance.
_DOUBLING = ("da", "nb", "nl", "no")
_LINKS = ("", "s", "es", "n", "en", "e", "er")  # These join the parts: Arbeit-s-markt.
_SHORT_WORDS = ("el", "öl", "øl", "rå")
_ONE_SOUND = re.compile("[bdfgkpt][lr]|s[cpt]|ch")  # Quadrat is not Quad and Rat.
_SPELLED_UMLAUT = re.compile("(?<=[aou])(?<![aeq]u)e")  # Waerme
_DUTCH_LONG_VOWEL = re.compile(r"([aeou])\1(?=[^aeiou]$)")  # paneel, panelen


def sought_parts(written: str, language: str) -> list[str]:
    """Gives what a compound holds of a word: the word without a short ending, such as skol of skola."""
    if (
        language not in COMPOUNDING
        or not written.isalpha()
        or (len(written) < 3 and written.lower() not in _SHORT_WORDS)
    ):
        return []
    folded = fold(written, language)
    kept = commonprefix([folded, stem(written, language)])  # noqa: RUF071 (words, not paths)
    part = kept if len(kept) >= max(4, len(folded) - 2) else folded
    parts = [part, folded]
    if language == "de":
        parts.append(_SPELLED_UMLAUT.sub("", part))
    if language == "nl" and len(part) >= _DISTINCTIVE:
        parts.append(_DUTCH_LONG_VOWEL.sub(r"\1", part))
    return list(dict.fromkeys(parts))


def held_parts(written: str, parts: Collection[str], lengths: Iterable[int], language: str) -> Iterator[str]:
    """Yields those of the sought parts that a word is compounded of. `lengths` are theirs, in ascending order."""
    lowered = lower(written, language)
    folded = unaccent(lowered, language)
    spelled = lowered if len(lowered) == len(folded) else folded
    for length in lengths:
        if not length + 2 <= len(folded) <= _LONGEST_COMPOUND:
            return
        for start in range(len(folded) - length + 1):
            part = folded[start : start + length]
            if part in parts and _is_part(spelled, start, start + length, language):
                yield part


def _is_part(word: str, start: int, end: int, language: str) -> bool:
    front, back = word[:start], word[end:]
    if end - start >= _DISTINCTIVE:
        return len(front) >= 2 or (not front and len(back) >= 3)
    if language in _DOUBLING and back[:2] == f"{word[end - 1]}e":  # skat, skatte-lettelse
        back = back[1:]
    if not front:
        return _starts_with_a_word(back, language) or (end > 3 and _is_short_noun(back, language))
    if end - start <= 3 and len(front) <= 4 and _ONE_SOUND.fullmatch(word, start - 1, start + 1):
        return False
    is_last = not back or _is_inflection(word[start:], word[start:end], language)
    is_first = (end - start > 3 and len(front) >= _DISTINCTIVE) or _ends_with_a_word(front, language)
    return is_first and (is_last or _starts_with_a_word(back, language) or _is_short_noun(back, language))


def _is_inflection(text: str, part: str, language: str) -> bool:
    bases = (lemma(text, language), lemma(text.capitalize(), language), stem(text, language))
    part = fold(part, language)
    wanted = (part, f"{part}a", f"{part}e", part[:-1] + part[-2:])  # skola, Schule, school
    return any(fold(base, language) in wanted for base in bases if base)


def _starts_with_a_word(text: str, language: str) -> bool:
    rests = [text.removeprefix(link) for link in _LINKS if text.startswith(link)]
    starts = (rest[:size] for rest in rests if len(rest) >= 4 for size in {len(rest), *range(5, len(rest))})
    return any(_is_word(start, language) for start in starts)


def _is_short_noun(text: str, language: str) -> bool:
    """Tells whether three letters are a word's base form, as those of Wind-rad are."""
    word = text.capitalize() if language == "de" else text
    return len(word) == 3 and word[0].lower() not in "aeiou" and lemma(word, language) == word


def _ends_with_a_word(text: str, language: str) -> bool:
    rests = [text.removesuffix(link) for link in _LINKS if text.endswith(link)]
    ends = [rest[-size:] for rest in rests if len(rest) >= 3 for size in {len(rest), *range(5, len(rest))}]
    # A first part may lose its last vowel: Schul-bus, skol-buss.
    ends += [f"{text}e", f"{text}a"] if len(text) >= 4 else []
    return text in _SHORT_WORDS or any(_is_word(end, language) for end in ends)


def _is_word(text: str, language: str) -> bool:
    spellings = {text, text.replace("ss", "ß")} if language == "de" else {text}
    return any(lemma(each, language) or lemma(each.capitalize(), language) for each in spellings)
