"""Says which keys a text's word offers. A query's word finds it by asking for one of them.

~merger   this stem              =mergers  this form          !WHO   this form in this capitalisation
=nano*    a form that starts so  =.net  =disney+  =o’         this form with this sign
=_类  =_u a single letter with no punctuation before it
%pump     a compound with this part          ^3   a name that ends in this number, such as python3
>35       this form with a few letters after its number, such as the 35A of F-35A
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from alertd.domain.item import Item
from alertd.query.tree import Slot, Term
from alertd.text.authors import authors
from alertd.text.compounds import held_parts
from alertd.text.folding import fold, unaccent
from alertd.text.stemming import Forms, analyser
from alertd.text.words import FREE_DOT, PAUSE, Word, is_unspaced, without_glottal_stops

Pattern = tuple[str, ...]  # the keys of words that follow each other

SIGNS_BEFORE = " .#@$_" + PAUSE

_SIGNS = SIGNS_BEFORE + "+"
# A name, its number and a few letters: Log4j2, GPT4o, iPhone16Pro. The 2 of word2vec is no number.
_NUMBERED_NAME = re.compile(r"([^\W\d](?:\w{0,30}?[^\W\d])??)(\d{1,5})([a-z]?|(?<=\d\d)[a-z]{2,3})", re.IGNORECASE)
_LETTERED_MODEL = re.compile(r"(\w{0,30}\d)[a-z]{1,3}", re.IGNORECASE)  # A320neo, 35s
_LETTERED_NUMBER = re.compile(r"(\d+)[a-z]{1,5}\d{0,2}", re.IGNORECASE)  # the ends of 1.1.1w and 3.13.0rc1


def sections(item: Item, field: str) -> Sequence[str]:
    """Gives a field's texts. No phrase runs from one into another."""
    return item.tags if field == "tag" else authors(item.author) if field == "author" else [getattr(item, field)]


def is_prefix(slot: Slot, term: Term) -> bool:
    # Korean joins particles and further nouns to the end of a word.
    return slot.prefix or (not term.quoted and "가" <= slot.word.written[:1] <= "힣")


class Demand(NamedTuple):
    """Says which kinds of key are asked for, so that words need offer no others."""

    language: str
    keys: frozenset[str] = frozenset()  # those of the kinds that are dear to offer
    cased: frozenset[str] = frozenset()  # the bare forms that are asked for with their capitals, and * for any prefix
    prefix_lengths: tuple[int, ...] = ()  # of their keys, without the *
    prefix_starts: frozenset[str] = frozenset()  # those keys cut to each length, so that most words stop early
    parts: frozenset[str] = frozenset()  # of compounds
    part_lengths: tuple[int, ...] = ()

    @classmethod
    def of(cls, keys: Iterable[str], language: str) -> Self:
        special = frozenset(key for key in keys if key[0] in "!%" or key[-1] == "*")
        cased = frozenset("*" if key[-1] == "*" else key[1:].strip(_SIGNS) for key in special if key[0] == "!")
        prefixes = [key[:-1] for key in special if key[-1] == "*"]
        lengths = _ascending(map(len, prefixes))
        starts = frozenset(prefix[:length] for prefix in prefixes for length in lengths)
        parts = frozenset(key[1:] for key in special if key[0] == "%")
        return cls(language, special, cased, lengths, starts, parts, _ascending(map(len, parts)))

    @classmethod
    def joining(cls, demands: Sequence["Demand"], language: str) -> Self:
        return cls.of((key for demand in demands for key in demand.keys), language)

    def offered_keys(self, word: Word, forms: Forms | None = None) -> list[str]:
        written = word.written
        folded, stem, further_stems, second_reading = forms or analyser(self.language).forms(written)
        keys = self._form_keys("=", folded, word)
        keys.append("~" + stem)
        for further in further_stems:
            keys.append("~" + further)
        if second_reading:
            keys += self._form_keys("=", second_reading, word)
        if self.cased and (
            (plain := unaccent(written, self.language)).strip(_SIGNS) in self.cased or "*" in self.cased
        ):
            keys += self._form_keys("!", plain, word)
        if not (written.isascii() and (written.isalpha() or written.isdigit())):
            keys += self._name_keys(word)
        if self.parts:
            keys += ["%" + part for part in held_parts(written, self.parts, self.part_lengths, self.language)]
        return keys

    def _form_keys(self, kind: str, form: str, word: Word) -> list[str]:
        (written, lead, trail), whole = word, kind + form
        keys = [whole]
        if lead:
            keys.append(kind + lead + form)
            if lead == FREE_DOT:
                keys.append(f"{kind}.{form}")
        if trail:
            keys.append(whole + trail)
        if (len(written) == 1 or (not written.isascii() and is_unspaced(written))) and lead not in (".", PAUSE):
            keys.append(f"{kind}_{form}")
        for length in self.prefix_lengths:
            if length > len(whole) or (start := whole[:length]) not in self.prefix_starts:
                break
            keys.append(start + "*")
        return keys

    def _name_keys(self, word: Word) -> list[str]:
        """Gives the keys of a name without its version or its ʻokina."""
        written, keys = word.written, []
        names = [without_glottal_stops(written)]
        if "@" not in (word.lead, word.trail):  # The digits of an address are no version.
            if numbered := _NUMBERED_NAME.fullmatch(written):
                keys += [] if numbered[3] else ["^" + numbered[2]]
                names += _without_version(*numbered.groups())
            elif word.lead == "." and (lettered := _LETTERED_NUMBER.fullmatch(written)):
                keys.append("=." + lettered[1])
            if model := _LETTERED_MODEL.fullmatch(written):
                keys.append(">" + fold(model[1], self.language))
        for name in names:
            if name != written:
                folded, stem, further_stems, _ = analyser(self.language).forms(name)
                keys += ["=" + folded, *("~" + each for each in (stem, *further_stems))]
                keys += ["=" + FREE_DOT + folded, "=." + folded] if word.lead == FREE_DOT else []
        return keys


def _without_version(name: str, number: str, letters: str) -> list[str]:
    """Gives the shorter names that a word is a version of. Neither is CO2 a version of CO, nor log4j of log."""
    if letters:
        return [name] if len(name) > 3 or (len(name) == 3 and name.isupper()) else []
    if len(name) > 3 and name[-1] in "vV":  # TLSv1
        return [name, name[:-1], name[:-1] + number]
    return [name] if len(name) > 2 or (len(name) == 2 and (name[1].islower() or len(number) > 1)) else []


def _ascending(numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(numbers)))
