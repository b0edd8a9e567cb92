"""When a query's word finds a text's word: the one asks for a key that the other offers.

~merger   this stem           =mergers  this form         !WHO   this form in this capitalisation
=nano*    a form that starts so          =.net  =disney+  with this sign
=_类      an unspaced letter with no punctuation before it
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from alertd.domain.item import Item
from alertd.query.tree import Slot, Term
from alertd.text.folding import fold, readings, unaccent
from alertd.text.stemming import Forms, analyser
from alertd.text.words import PAUSE, Word, is_unspaced

Pattern = tuple[str, ...]  # the keys of words that follow each other


def sections(item: Item, field: str) -> Sequence[str]:
    """A field's texts. No phrase runs from one into another."""
    return item.tags if field == "tag" else [getattr(item, field)]


def patterns(term: Term, language: str) -> tuple[Pattern, ...]:
    """The term stands wherever one of these does. There are at most four."""
    found: dict[Pattern, None] = {}
    for reading in range(1 if term.cased else len(readings(term.text, language))):
        choices = [_sought_keys(term, place, reading, language) for place in range(len(term.slots))]
        found |= dict.fromkeys(zip(*choices, strict=True))
    return tuple(found)


def is_prefix(slot: Slot, term: Term) -> bool:
    # Korean joins particles and further nouns to the end of a word.
    return slot.prefix or (not term.quoted and "가" <= slot.word.written[:1] <= "힣")


def _sought_keys(term: Term, place: int, reading: int, language: str) -> tuple[str, str]:
    slot = term.slots[place]
    written, lead, trail = slot.word
    written = readings(written, language)[-reading]
    kind, form = ("!", unaccent(written, language)) if term.cased else ("=", fold(written, language))
    if is_unspaced(written):
        runs_on = place and not lead and is_unspaced(term.slots[place - 1].word.written)
        key = f"{kind}_{form}" if runs_on else kind + form
    elif is_prefix(slot, term):
        key = f"{kind}{form}*"
    elif lead or trail:
        key = kind + (form + trail if trail else lead + form)
    elif term.quoted or term.cased or language == "none":
        key = kind + form
    else:
        first, second = analyser(language).sought_stems(written)
        return f"~{first}", f"~{second}"
    return key, key


class Demand(NamedTuple):
    """Which kinds of key are asked for, so that words need offer no others."""

    language: str
    cased: bool
    prefix_lengths: tuple[int, ...]

    @classmethod
    def of(cls, keys: Iterable[str], language: str) -> Self:
        special = [key for key in keys if key[0] == "!" or key[-1] == "*"]
        lengths = sorted({len(key) - 2 for key in special if key[-1] == "*"})
        return cls(language, any(key[0] == "!" for key in special), tuple(lengths))

    @classmethod
    def joining(cls, demands: Sequence["Demand"], language: str) -> Self:
        lengths = sorted({length for demand in demands for length in demand.prefix_lengths})
        return cls(language, any(demand.cased for demand in demands), tuple(lengths))

    def offered_keys(self, word: Word, forms: Forms | None = None) -> list[str]:
        folded, stem, further_stems, second_reading = forms or analyser(self.language).forms(word.written)
        keys = self._form_keys("=", folded, word)
        keys.append("~" + stem)
        for further in further_stems:
            keys.append("~" + further)
        if second_reading:
            keys += self._form_keys("=", second_reading, word)
        if self.cased:
            keys += self._form_keys("!", unaccent(word.written, self.language), word)
        return keys

    def _form_keys(self, kind: str, form: str, word: Word) -> list[str]:
        (written, lead, trail), whole = word, kind + form
        keys = [whole]
        if lead:
            keys.append(kind + lead + form)
        if trail:
            keys.append(whole + trail)
        if not written.isascii() and lead != PAUSE and is_unspaced(written):
            keys.append(f"{kind}_{form}")
        for length in self.prefix_lengths:
            if length >= len(whole):
                break
            keys.append(whole[: length + 1] + "*")
        return keys
