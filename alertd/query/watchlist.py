"""A watchlist holds the names that `list:vendors` stands for in a query."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

from alertd.query.filters import filter_value
from alertd.query.scanning import Phrases
from alertd.query.tree import DEFAULT_FIELDS, Slot, Term
from alertd.text.words import written_words

MOST_NAMES = 100_000
LONGEST_NAME = 300  # characters


class Watchlist:
    """Holds names, and works out once what all queries need of them. It raises ValueError if they make no list."""

    def __init__(self, name: str, names: Iterable[str], searchable: bool = False) -> None:
        self.name = name
        self.searchable = searchable  # whether the names may be sent to a search service
        self.names = _tidied(names)
        self.version = blake2b("\n".join(self.names).encode(errors="replace"), digest_size=8).hexdigest()
        self._terms: dict[tuple[tuple[str, ...], bool], tuple[Term, ...]] = {}
        self._phrases: dict[tuple[str, bool], Phrases] = {}
        self._values: dict[str, dict[str, str]] = {}

    def terms(self, fields: tuple[str, ...] = DEFAULT_FIELDS, cased: bool = False) -> tuple[Term, ...]:
        """Gives each name as a phrase. No sign in a name is an operator."""
        if (fields, cased) not in self._terms:
            slots = ((name, tuple(map(Slot, written_words(name)))) for name in self.names)
            self._terms[fields, cased] = tuple(Term(0, 0, name, own, fields, True, cased) for name, own in slots if own)
        return self._terms[fields, cased]

    def phrases(self, language: str, cased: bool) -> Phrases:
        if (language, cased) not in self._phrases:
            self._phrases[language, cased] = Phrases.of(self.terms(cased=cased), language)
        return self._phrases[language, cased]

    def values(self, field: str) -> dict[str, str]:
        """Gives the names by their value for a filter, as in `site:list:outlets`. A ValueError names a misfit."""
        if field not in self._values:
            values: dict[str, str] = {}
            for name in self.names:
                try:
                    values.setdefault(filter_value(field, name), name)
                except ValueError as advice:
                    raise ValueError(f"The list holds “{name}”. {advice}") from None
            self._values[field] = values
        return self._values[field]


Lists = Mapping[str, Watchlist]  # by name, case-folded


def _tidied(names: Iterable[str]) -> tuple[str, ...]:
    """Leaves out repeats, and rows that hold no word, such as a dash in an empty cell."""
    kept = tuple(dict.fromkeys(" ".join(name.split()) for name in names if any(map(str.isalnum, name))))
    if not any(map(written_words, kept)):
        raise ValueError("the list has no names")
    if len(kept) > MOST_NAMES:
        raise ValueError(f"the list has more than {MOST_NAMES:,} names")
    if len(longest := max(kept, key=len)) > LONGEST_NAME:
        raise ValueError(f"“{longest[:40]}…” is longer than {LONGEST_NAME} characters; put each name on its own line")
    return kept
