"""Lists the other ways in which a query's words are printed: GPT4 for GPT-4, U.S. for US, Hawaiʻi for Hawaii."""

import re
from collections.abc import Iterator
from itertools import pairwise, product

from alertd.query.keys import Pattern
from alertd.query.tree import Slot, Term
from alertd.text.folding import unaccent
from alertd.text.words import APOSTROPHE, Word, is_unspaced, written_words

Slots = tuple[Slot, ...]

_MOST_JOINED = 4  # words
_MOST_DOTTED = 8  # letters
# ExxonMobil, JPMorgan, PhD and AT&T
_TWO_WORDS_IN_ONE = re.compile(r"([A-Z]?[a-z]+|[A-Z]{2,}?|[A-Z]+(?=&))&?([A-Z][a-z]+|(?<=[a-z&])[A-Z]+)")
_NAME_AND_NUMBER = re.compile(r"([^\W\d](?:\w{0,30}[^\W\d])?)(\d{1,5}[a-z]?)")
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_AND_IN_A_NAME = re.compile(r"\b[A-Z]\w* and [A-Z]")
_SYLLABLE = re.compile("[^aeiou][aeiou][^aeiou]")
_DOTTED_ENDINGS = ("js", "io", "ai", "net", "com")  # Node.js
# These are also printed with a hyphen after their first letter. Not every word may be: E. State is no estate.
_LETTER_AND_WORD = re.compile(
    "e(mail|book|commerce|sport|bike|scooter|cig|learning|reader|health|waste|ticket|wallet)|xray|tshirt|uturn"
)
# An apostrophe may stand between two vowels of a name, or after its first letter: Hawai'i, O'Brien.
_ROOM_FOR_APOSTROPHE = re.compile(
    r"(?<=[aeiou])(?=[aeiou])|(?<=^o)(?=...)|(?<=^[dl])(?=[aeiou]..)|(?<=^[mn])(?=[bdg]..)"
)
# In a phrase, the ways of its words multiply, so pairs of vowels that are mostly one sound are left alone.
_LIKELY_APOSTROPHE = re.compile(r"(?<=a)(?=[aeiou])|(?<=i)(?=[ai])|(?<=u)(?=u)|(?<=^o)(?=[^lnru]..)")


def regroupings(term: Term) -> Iterator[Slots]:
    """Yields the term's words as they were typed, and then in other spellings and with neighbours written as one."""
    slots = _with_acronyms(term.slots) if len(term.slots) > 1 else term.slots
    yield slots
    if len(slots) == 1 and len(slots[0].word.trail) > 1:
        written, lead, trail = slots[0].word
        yield (Slot(Word(written + trail[1:], lead), slots[0].prefix),)
    with_other_and = list(_with_other_and(slots, term.text)) if len(slots) > 1 else []
    yield from with_other_and
    if not term.text.isascii():
        yield from {tuple(map(_without_umlauts, each)) for each in (slots, *with_other_and)} - {slots, *with_other_and}
    if _LETTER_AND_WORD.search(term.text.lower()):
        yield tuple(piece for slot in slots for piece in _with_letter_apart(slot))
    if 1 < len(slots) <= _MOST_JOINED:
        for place, (first, second) in enumerate(pairwise(slots)):
            if _may_join(first, second, term):
                joined = Word(first.word.written + second.word.written, first.word.lead, second.word.trail)
                yield *slots[:place], Slot(joined, second.prefix), *slots[place + 2 :]


def _with_other_and(slots: Slots, text: str) -> Iterator[Slots]:
    """Yields a name's words with "and" for its ampersand, or the reverse. An ampersand alone is no word."""
    if " & " in text and "*" not in text:
        yield _with_acronyms(tuple(map(Slot, written_words(text.replace(" & ", " and ")))))
    elif _AND_IN_A_NAME.search(text):
        yield tuple(slot for slot in slots if slot.word.written != "and")


def _with_letter_apart(slot: Slot) -> Slots:
    """Spells email as e-mail."""
    written, lead, trail = slot.word
    if not _LETTER_AND_WORD.match(lowered := written.lower()):
        return (slot,)
    return Slot(Word(lowered[0], lead)), Slot(Word(lowered[1:], "", trail), slot.prefix)


def _without_umlauts(slot: Slot) -> Slot:
    """Spells Müller as Mueller, as the foreign press does."""
    written = slot.word.written.translate(_WITHOUT_UMLAUTS)
    return slot._replace(word=slot.word._replace(written=written)) if written[:1].isupper() else slot


def _with_acronyms(slots: Slots) -> Slots:
    """Reads letters with dots between them, as in U.K., as one acronym."""
    groups: list[list[Slot]] = []
    for slot in slots:
        last = groups[-1] if groups else []
        follows = last and _is_letter(last[-1]) and not last[0].word.lead and len(last) < _MOST_DOTTED
        if follows and _is_letter(slot) and slot.word.lead == ".":
            last.append(slot)
        else:
            groups.append([slot])
    return tuple(
        group[0] if len(group) == 1 else Slot(Word("".join(slot.word.written for slot in group).upper()))
        for group in groups
    )


def _is_letter(slot: Slot) -> bool:
    written = slot.word.written
    return len(written) == 1 and written.lower() != written.upper() and not (slot.prefix or slot.word.trail)


def _may_join(first: Slot, second: Slot, term: Term) -> bool:
    left, right = first.word.written, second.word.written
    if first.prefix or not (left[-1:].isalpha() and right.isalnum()) or is_unspaced(left) or is_unspaced(right):
        return False
    if first.word.trail not in ("", APOSTROPHE) or second.word.lead not in ("", "."):
        return False
    is_name = right[0].isdigit() or (left[0].isupper() and right[0].isupper())
    return is_name or f"{left} {right}" not in " ".join(term.text.split())


def _numbered_in_pieces(name: str, number: str) -> Iterator[Pattern]:
    """Yields COVID-19 for covid19, G-7 for G7 and TLS 1 for TLSv1. A short name counts only in capitals."""
    names = ["=" + name] if len(name) > 2 else ["!" + "_" * (len(name) == 1) + name.upper()]
    names += ["=" + name[:-1]] if len(name) > 3 and name.endswith("v") else []
    return product(names, ["=" + number, ">" + number] if number.isdigit() else ["=" + number])


def in_pieces(written: str, form: str, language: str, is_alone: bool, is_outer: bool) -> Iterator[Pattern]:
    """Yields the patterns of one word as it is printed in several. It may be a whole term, or at an end of one."""
    if not written.replace("&", "").isalnum() or written.isdigit():
        return
    is_lower, in_capitals = written.islower(), written.isupper()
    # Acronyms are typed in lower case too: fbi, or "uk inflation". One that reads as a word, such as car, is none.
    most_initials = (
        _MOST_DOTTED if in_capitals else 3 if is_alone and not _SYLLABLE.match(form) else 2 if is_outer else 0
    )
    if 1 < len(form) <= most_initials and form.isalpha():
        yield f"=_{form[0]}", *(f"=.{letter}" for letter in form[1:])
        if in_capitals and len(form) <= 3:  # J. K. Rowling
            yield tuple(f"!_{letter}" for letter in unaccent(written, language))
    if not written[1:].islower() and (two := _TWO_WORDS_IN_ONE.fullmatch(unaccent(written, language))):
        yield f"!{two[1]}", f"!{two[2]}"
    # One small letter and a number, as in x86, are seldom printed apart.
    numbered = None if form.isalpha() else _NAME_AND_NUMBER.fullmatch(form)
    if numbered and not (is_lower and len(numbered[1]) == 1):
        yield from _numbered_in_pieces(*numbered.groups())
    if form[3:].endswith(_DOTTED_ENDINGS):
        ending = next(filter(form.endswith, _DOTTED_ENDINGS))
        yield f"={form.removesuffix(ending)}", f"=.{ending}"
    if (is_alone or not is_lower) and len(form) <= 20:
        for room in (_ROOM_FOR_APOSTROPHE if is_alone else _LIKELY_APOSTROPHE).finditer(form):
            front, back = form[: room.start()], form[room.start() :]
            yield f"={front}{APOSTROPHE}", f"={back}"
            if len(back) <= 2:  # The tokeniser takes such a piece for a Turkish ending.
                yield (f"={front}{APOSTROPHE}{back}",)
