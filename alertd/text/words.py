"""Finds where words begin and end. This is the same in every language, so one search index serves them all."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import regex

from alertd.text.folding import fold
from alertd.text.stemming import stem

PAUSE = "、"  # the `lead` of an unspaced letter that follows punctuation
FREE_DOT = " ."  # the `lead` of .NET, where the dot joins it to no word before
APOSTROPHE = "’"  # the `trail` of a word that goes on after an apostrophe, as O'ahu does

_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ〆\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = rf"[[{_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]]"
_LETTER = rf"[[\p{{L}}\p{{Nd}}\p{{Nl}}₀-₉]--{_UNSPACED}--[\p{{Hangul}}ʼﾞﾟ]]"
_END = rf"(?![{_LETTER}\p{{M}}])"
_PAUSES = "[、。，．！？；：,.!?;:]"
_WORD = regex.compile(
    rf"""
      (?P<lead>(?<![.{_LETTER}])(?P<free>[.])(?=[A-Za-z])|(?<![.])[.]|[\#@$])?
      (?P<word>
          [A-Za-zＡ-Ｚａ-ｚ]{{1,3}}(?:[&＆][A-Za-zＡ-Ｚａ-ｚ]{{1,3}})++(?![{_LETTER}--\d])  # AT&T
        | [A-Za-zＡ-Ｚａ-ｚ][\#＃♯](?![{_LETTER}--\d])                                    # C#
        | {_LETTER}[{_LETTER}\p{{M}}]*+
          (?: [+＋]{{2}}                                                                # C++
            | (?<=[nN])['’ʼ][tT]{_END}                                                  # don't
            | (?:(?<=\p{{Cyrillic}})['’ʼ][яюєїЯЮЄЇ][\p{{Cyrillic}}\p{{M}}]*+)++          # м'ята
          )?
        | \p{{Hangul}}++
      )
      (?P<trail>[+](?!{_LETTER})|(?=(?P<at>@)))?
      (?: ['’ʼ＇][sS]{_END}                                                             # Apple's, İzmir'de
        | (?<=[\p{{Lu}}\d]\p{{L}}{{2,30}})['’](?P<ending>n?[dt][ae](?:n|ki)?|n?[ıiuü]n|[yn]?[ıiuüae]|y?l[ae]){_END}
        | (?=(?P<apostrophe>['’‘ʼ`´]){_LETTER})
      )?
    | (?P<pause>{_PAUSES})?(?P<word>{_UNSPACED}[\p{{M}}ﾞﾟำຳ]*+)                         # each letter is a word
    """,
    regex.VERBOSE | regex.V1,
)
_UNSPACED_WORD = regex.compile(rf"({_PAUSES}?{_UNSPACED}[\p{{M}}ﾞﾟำຳ]*+)", regex.V1)
_MAYBE_UNSPACED = re.compile("[\u0e00-\u1aff\u2e80-\U0001b2ff\U00020000-\U0003ffff]")  # far quicker to rule out
_PLAIN_LETTERS = re.compile("[0-9A-Za-zÀ-ÖØ-öø-ıΑ-ΡΣ-ώЀ-џ]++")  # which need neither normalising nor `_WORD`
_PLAIN_WORD_OR_PIECE = re.compile(rf"({_PLAIN_LETTERS.pattern})[,.]?(?!\S)|\S+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_PUNCTUATION = b'\n!"%()*,-/:;<=>?[\\]^_{|}~'  # all in ASCII that plays no part in a word
_BLANK_PUNCTUATION = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DOT_BEFORE_NO_LETTER = re.compile(rb"\.(?![A-Za-z])(?<!\.\.)")
_GLOTTAL_STOPS = str.maketrans("", "", "ʻʾʿ")
_APOSTROPHES = str.maketrans("’ʼ♯", "''#")


class Word(NamedTuple):
    """A word as it is written. A query that has the signs around it demands them: `.NET`, `#metoo`, `Disney+`."""

    written: str
    lead: str = ""
    trail: str = ""


def without_invisibles(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def without_glottal_stops(word: str) -> str:
    """Drops the letters that look like an apostrophe, such as the ʻokina, which few people type."""
    return word if word.isascii() else word.translate(_GLOTTAL_STOPS) or word


def is_unspaced(word: str) -> bool:
    """Tells whether a word is from a script that puts no spaces between words."""
    return not word.isascii() and _UNSPACED_WORD.match(word) is not None


def spaced(text: str) -> bytes:
    """Sets a text's *chunks* apart by blanks: pieces that no word crosses, and that recur and can be cached."""
    if not text.isascii():
        text = without_invisibles(text)
        if _MAYBE_UNSPACED.search(text):
            return " ".join(_UNSPACED_WORD.split(text)).encode(errors="surrogatepass")
    blanked = text.encode(errors="surrogatepass").translate(_BLANK_PUNCTUATION)
    return _DOT_BEFORE_NO_LETTER.sub(b" .", blanked)


def chunk_words(chunk: bytes) -> list[Word]:
    bare = chunk.removesuffix(b"'s")
    return [Word(bare.decode())] if bare.isalnum() else written_words(chunk.decode(errors="surrogatepass"))


def _word(match: regex.Match[str]) -> Word:
    written, lead, free, pause = match.group("word", "lead", "free", "pause")
    plus, at, apostrophe, ending = match.group("trail", "at", "apostrophe", "ending")
    trail = plus or at or (APOSTROPHE if apostrophe else "")
    if not written.isascii():
        written = unicodedata.normalize("NFKC", written).translate(_APOSTROPHES).replace(" ", "")
    # Turkish never joins two vowels so, but Hawai'i does.
    if ending and written[-1] in "aeiou" and ending[0] in "aeiu":
        trail = trail or APOSTROPHE + ending
    return Word(written, PAUSE if pause else FREE_DOT if free else lead or "", trail)


def written_words(text: str) -> list[Word]:
    if text.isalnum() and (text.isascii() or _PLAIN_LETTERS.fullmatch(text)):
        return [Word(text)]
    if text[1:].isdigit() and text[0] in ".$" and text.isascii():
        return [Word(text[1:], text[0])]
    return [_word(match) for match in _WORD.finditer(without_invisibles(text))]


def _placed_matches(text: str) -> Iterator[tuple[int, int, regex.Match[str]]]:
    visible = without_invisibles(text)
    found = _INVISIBLE.finditer(text) if len(visible) < len(text) else ()
    gaps = [match.start() - earlier for earlier, match in enumerate(found)]
    for match in _WORD.finditer(visible):
        start, end = match.span("word")
        yield start + bisect_right(gaps, start), end + bisect_right(gaps, end - 1), match


def word_places(text: str) -> Iterator[tuple[int, int]]:
    """Yields where each word starts and ends in `text`."""
    for piece in _PLAIN_WORD_OR_PIECE.finditer(text):
        if piece.lastindex:
            yield piece.span(1)
        else:
            offset = piece.start()
            yield from [(offset + start, offset + end) for start, end, _ in _placed_matches(piece[0])]


def written_spans(text: str) -> Iterator[tuple[int, int, Word]]:
    return ((start, end, _word(match)) for start, end, match in _placed_matches(text))


def words(text: str, language: str) -> list[str]:
    return [fold(word.written, language) for word in written_words(text)]


def stems(text: str, language: str) -> list[str]:
    return [stem(word.written, language) for word in written_words(text)]
