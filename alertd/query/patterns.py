"""Turns a query's word or phrase into the keys that it asks for."""

import re
from enum import Enum, auto
from itertools import product
from math import prod

from alertd.query.keys import Pattern, is_prefix
from alertd.query.spellings import Slots, in_pieces, regroupings
from alertd.query.tree import Slot, Term
from alertd.text.compounds import COMPOUNDING, sought_parts
from alertd.text.dictionary import is_everyday_word, lemma
from alertd.text.folding import fold, readings, unaccent
from alertd.text.languages import LANGUAGES
from alertd.text.stemming import analyser, stem
from alertd.text.words import FREE_DOT, is_unspaced, without_glottal_stops

_MOST_COMBINATIONS = 32
LONGEST_ACRONYM = 4  # A longer word in capitals may just have been typed so.
_DISTINCTIVE_STEM = 8  # A stem of this many letters is not shared by chance.
_ACRONYM_PLURAL = re.compile(r"[A-Z][A-Z\d]+s")
_UNSPEAKABLE = re.compile("[^aeiouy]{2,3}[^aeioy]")  # gpu, llm
_VERSION_START = re.compile(r"[vV]?(\d+)")


class WordKind(Enum):
    """Says how a plain word of a query is read."""

    WORD = auto()  # in any inflection
    FORM = auto()  # in this form
    NAME = auto()  # in this form, or its plural or singular
    CAPITALS = auto()  # in capitals only


def patterns(term: Term, language: str) -> tuple[Pattern, ...]:
    """Gives the rows of keys of which any one is the term."""
    found: dict[Pattern, None] = {}
    for turn in range(1 if term.cased else len(readings(term.text, language))):
        for slots in [term.slots] if term.cased else regroupings(term):
            choices = [_ways(term, slots, place, turn, language) for place in range(len(slots))]
            found |= dict.fromkeys(_combined(choices))
    return tuple(found)


def reading_of(written: str, term: Term, is_alone: bool, language: str) -> WordKind:
    """Tells a name or an acronym from a word, by its capitals and by the dictionary."""
    in_capitals = written.isupper()
    if in_capitals and (is_alone or not term.text.isupper()) and is_everyday_word(written, language):
        return WordKind.CAPITALS
    if term.quoted or language == "none":
        return WordKind.FORM
    if written.islower() or not written.isalpha():
        return WordKind.WORD
    if _ACRONYM_PLURAL.fullmatch(written):
        return WordKind.NAME
    if LANGUAGES[language].snowball == "english":
        return WordKind.WORD if _is_english_word(written, term.shouted) else WordKind.NAME
    # Names are inflected here, so only a last S is kept from the stemmer.
    is_short = len(written) <= LONGEST_ACRONYM and written.isascii()
    return (
        WordKind.NAME if is_short and written.endswith("S") and not _is_own_stem(written, language) else WordKind.WORD
    )


def _is_english_word(written: str, shouted: bool) -> bool:
    """Tells whether a word with capitals is an ordinary one, such as Mergers, rather than a name, such as Mobil."""
    lowered = written.lower()
    if lowered == written.upper() or len(stem(written, "en")) >= _DISTINCTIVE_STEM:
        return True
    if written.isupper() and len(written) <= LONGEST_ACRONYM + 1 and not shouted:
        return False
    if not (written.isupper() or written.istitle()) or not (base := lemma(lowered, "en")) or not base.islower():
        return False
    # Mars, Aids and UPS only look like inflections.
    return base == lowered or (len(base) > 2 and not _is_listed_name(written))


def _is_listed_name(written: str) -> bool:
    return any(lemma(name, "en") == name for name in (written, written.upper()))


def _is_own_stem(written: str, language: str) -> bool:
    return stem(written, language) == fold(written, language)


def _combined(choices: list[list[Pattern]]) -> list[Pattern]:
    """Gives every combination of the words' ways or, if those are too many, their first, their second and so on."""
    if len(choices) == 1:
        return choices[0]
    if len(choices) <= _MOST_COMBINATIONS and prod(map(len, choices)) <= _MOST_COMBINATIONS:
        return [sum(ways, ()) for ways in product(*choices)]
    turns = range(max(map(len, choices)))
    return [tuple(key for ways in choices for key in ways[turn if turn < len(ways) else 0]) for turn in turns]


def _ways(term: Term, slots: Slots, place: int, turn: int, language: str) -> list[Pattern]:
    """Gives the ways in which one word of a term may stand in a text."""
    slot, is_alone = slots[place], len(slots) == 1
    written, lead, trail = slot.word
    written, trail = readings(written, language)[-turn], trail if trail == "+" else ""
    kind, form = ("!", unaccent(written, language)) if term.cased else ("=", fold(written, language))
    if is_unspaced(written):
        runs_on = place and not lead and is_unspaced(slots[place - 1].word.written)
        keys = [f"{kind}_{form}" if runs_on else kind + form]
    elif is_prefix(slot, term):
        keys = [f"{kind}{form}*"]
    elif lead == FREE_DOT and not (trail or term.cased):
        keys = _dotted_name_keys(written, form, is_alone)
    elif lead or trail or term.cased:
        keys = [kind + (form + trail if trail else lead.strip() + form)]
    elif (version := _VERSION_START.fullmatch(form)) and _is_decimal_place(slots[place + 1 : place + 2]):
        keys = [f"={version[1]}", f"^{version[1]}"]
    else:
        written, form = without_glottal_stops(written), without_glottal_stops(form)
        keys = _word_keys(written, form, reading_of(written, term, is_alone, language), language)
        keys += _joined_ending_keys(form, term, slots[:place], place == len(slots) - 1)
        is_outer = place in (0, len(slots) - 1)
        if _ACRONYM_PLURAL.fullmatch(written):  # L.L.M.s
            written, form = written[:-1], form[:-1]
        pieces = () if _was_joined(slot, term) else in_pieces(written, form, language, is_alone, is_outer)
        return [*zip(dict.fromkeys(keys)), *pieces]
    return [(key,) for key in keys]


def _joined_ending_keys(form: str, term: Term, before: Slots, is_last: bool) -> list[str]:
    """Gives the keys of a word with an ending: F-35A for F-35, 737s for 737, and Macys for Macy's."""
    if not form[-1].isdigit():
        return [f"={form}s"] if term.quoted and f"{form}'s" in term.text.lower().replace("’", "'") else []
    if is_last and (not form.isdigit() or (before and before[-1].word.written.isalpha())):
        return [f">{form}"]
    return [f"={form}s"] if len(form) == 3 and not term.quoted else []


def _was_joined(slot: Slot, term: Term) -> bool:
    """Tells whether plain words of the term were written as one, which need not be cut again."""
    return not (slot in term.slots or slot.word.written.isupper() or any(one.word.trail for one in term.slots))


def _is_decimal_place(following: Slots) -> bool:
    return any(slot.word.lead == "." and slot.word.written[:1].isdigit() for slot in following)


def _dotted_name_keys(written: str, form: str, is_alone: bool) -> list[str]:
    """Keeps .NET from the end of a host's name, which is in lower case. A query for .exe wants just such ends."""
    if written.islower() or not is_alone:
        return [f"=.{form}", f"=dot{form}"]
    return [f"={FREE_DOT}{form}", f"!.{form.upper()}", f"!.{form.capitalize()}", f"=dot{form}"]


def _word_keys(written: str, form: str, reading: WordKind, language: str) -> list[str]:
    if reading is WordKind.CAPITALS:
        return [f"!{written}"]
    if reading is WordKind.FORM:
        return [f"={form}"]
    if reading is WordKind.NAME:
        return _name_keys(written, form)
    stems = analyser(language).sought_stems(written)
    keys = [f"~{each}" for each in stems]
    if 1 < len(form) <= LONGEST_ACRONYM + 1 and form.isascii() and form.replace("&", "").isalpha():
        keys += _acronym_number_keys(form, stems, language)
    if language in COMPOUNDING and form[-1] in "aiouy":  # Their stemmers leave the s on Autos and Teslas.
        keys.append(f"={form}s")
    is_acronym = written.isupper() and len(written) < LONGEST_ACRONYM
    return keys if is_acronym else keys + [f"%{part}" for part in sought_parts(written, language)]


def _acronym_number_keys(form: str, stems: list[str], language: str) -> list[str]:
    """Joins gpu and GPUs, which stemmers leave apart."""
    singular = form.removesuffix("s")
    other = f"{form}s" if singular == form else singular
    if stem(other, language) in stems:
        return []
    if _UNSPEAKABLE.fullmatch(singular):
        return [f"={other}"]
    return [f"!{form.upper()}s"] if singular == form and len(form) <= LONGEST_ACRONYM else []


def _name_keys(written: str, form: str) -> list[str]:
    if _ACRONYM_PLURAL.fullmatch(written):
        return [f"={form}", f"={form[:-1]}"] if len(form) > 3 else [f"!{written}", f"!{form}", f"!{written[:-1]}"]
    if written.isupper():
        # The plural of IR is not IRS.
        plural = "es" if form.endswith(("s", "x")) else "s"
        return [f"={form}", f"={form}{plural}" if len(form) > 2 else f"!{written}{plural}"]
    if written.endswith("s") and len(written) > LONGEST_ACRONYM:
        singular = lemma(written, "en") or re.sub("(?<=...)ies$", "y", form).removesuffix("s")
        return [f"={form}", f"={singular.lower()}"]
    return [f"={form}", f"={form}s"]
