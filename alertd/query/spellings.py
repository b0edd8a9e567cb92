"""Lists the other ways in which a query's words are printed: GPT4 for GPT-4, U.S. for US, Hawaiʻi for Hawaii."""

import re
from collections.abc import Iterator
from itertools import pairwise

from alertd.query.keys import Pattern
from alertd.query.tree import Slot, Term
from alertd.text.dictionary import lemma
from alertd.text.folding import unaccent
from alertd.text.words import APOSTROPHE, Word, is_unspaced

Slots = tuple[Slot, ...]

_MOST_JOINED = 4  # words
_MOST_DOTTED = 8  # letters
_TWO_WORDS_IN_ONE = re.compile(r"([A-Z][a-z]+|[A-Z]{2,}?)([A-Z][a-z]+|(?<=[a-z])[A-Z]{2,})")  # ExxonMobil, JPMorgan
_NAME_AND_NUMBER = re.compile(r"([^\W\d]\w{1,30}[^\W\d])(\d{1,4}[a-z]?)")
_DOTTED_ENDINGS = ("js", "io", "ai", "net", "com")  # Node.js
# An apostrophe may stand between two vowels of a name, or after its first letter: Hawai'i, O'Brien.
_ROOM_FOR_APOSTROPHE = re.compile(r"(?<=[aeiou])(?=[aeiou])|(?<=^o)(?=...)|(?<=^[dl])(?=[aeiou]..)")
# In a phrase, the ways of its words multiply, so pairs of vowels that are mostly one sound are left alone.
_LIKELY_APOSTROPHE = re.compile(r"(?<=a)(?=[aeiou])|(?<=i)(?=[ai])|(?<=u)(?=u)|(?<=^o)(?=[^lnru]..)")


def regroupings(term: Term) -> Iterator[Slots]:
    """Yields the term's words as they were typed, and then with neighbours written as one."""
    slots = _with_acronyms(term.slots) if len(term.slots) > 1 else term.slots
    yield slots
    if len(slots) == 1 and len(slots[0].word.trail) > 1:
        written, lead, trail = slots[0].word
        yield (Slot(Word(written + trail[1:], lead), slots[0].prefix),)
    if 1 < len(slots) <= _MOST_JOINED:
        for place, (first, second) in enumerate(pairwise(slots)):
            if _may_join(first, second, term):
                joined = Word(first.word.written + second.word.written, first.word.lead, second.word.trail)
                yield *slots[:place], Slot(joined, second.prefix), *slots[place + 2 :]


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


def _is_initials(form: str) -> bool:
    """Tells whether a word in lower case may be an acronym, as uk and usa are."""
    return len(form) == 2 or (len(form) == 3 and form.isascii() and lemma(form, "en") is None)


def in_pieces(written: str, form: str, language: str, is_alone: bool) -> Iterator[Pattern]:
    """Yields the patterns of one word as it is printed in several. `is_alone` says that it is a whole term."""
    if not written.isalnum() or written.isdigit():
        return
    is_lower = written.islower()
    if form.isalpha() and (1 < len(form) <= _MOST_DOTTED if written.isupper() else is_alone and _is_initials(form)):
        yield f"=_{form[0]}", *(f"=.{letter}" for letter in form[1:])
    if not written[1:].islower() and (two := _TWO_WORDS_IN_ONE.fullmatch(unaccent(written, language))):
        yield f"!{two[1]}", f"!{two[2]}"
    if not form.isalpha() and (numbered := _NAME_AND_NUMBER.fullmatch(form)):
        yield f"={numbered[1]}", f"={numbered[2]}"
    if form[3:].endswith(_DOTTED_ENDINGS):
        ending = next(filter(form.endswith, _DOTTED_ENDINGS))
        yield f"={form.removesuffix(ending)}", f"=.{ending}"
    if (is_alone or not is_lower) and len(form) <= 20:
        for room in (_ROOM_FOR_APOSTROPHE if is_alone else _LIKELY_APOSTROPHE).finditer(form):
            front, back = form[: room.start()], form[room.start() :]
            yield f"={front}{APOSTROPHE}", f"={back}"
            if len(back) <= 2:  # The tokeniser takes such a piece for a Turkish ending.
                yield (f"={front}{APOSTROPHE}{back}",)
