"""Says in plain words how a query was read."""

from typing import NamedTuple

from alertd.query.patterns import WordKind, patterns, reading_of
from alertd.query.spellings import regroupings
from alertd.query.tree import DEFAULT_FIELDS, And, Filter, Listed, Near, Node, Not, Or, Side, Term

_PLACES = {"title": "in the title", "text": "in the text", "author": "in the author's name", "tag": "in a tag"}
_FILTERS = {
    "site": "from the site {}",
    "url": "with “{}” in its address",
    "source": "from the source {}",
    "lang": "in the language {}",
}
_READINGS = {WordKind.NAME: " as a name", WordKind.CAPITALS: " in capitals"}


class Wording(NamedTuple):
    language: str

    def of(self, node: Node) -> str:
        match node:
            case Listed() if node.is_filter:
                return _FILTERS[node.fields[0]].replace("“{}”", "{}").format(f"({_any_name(node)})")
            case Term() | Listed():
                return self._term(node)
            case Filter():
                return _FILTERS[node.field].format(node.value)
            case Not():
                return f"not {self._grouped(node.operand)}"
            case Near():
                return " and ".join(f"{self._side(a)} {_distance(n)} {self._side(b)}" for a, b, n in node.links())
            case _:
                return (" and " if isinstance(node, And) else " or ").join(map(self._grouped, node.operands))

    def _grouped(self, node: Node) -> str:
        return f"({self.of(node)})" if isinstance(node, And | Or | Near) else self.of(node)

    def _side(self, terms: Side) -> str:
        return f"({' or '.join(map(self._term, terms))})" if len(terms) > 1 else self._term(terms[0])

    def _term(self, term: Term | Listed) -> str:
        said = _words(term) if isinstance(term, Term) else _any_name(term)
        said += " with these capitals" if term.cased else self._manner(term) if isinstance(term, Term) else ""
        return said if term.fields == DEFAULT_FIELDS else f"{said} {_PLACES[term.fields[0]]}"

    def _manner(self, term: Term) -> str:
        """Tells where a single word finds less, or more, than its inflections."""
        first, *others = next(regroupings(term))
        if others or first.prefix or first.word.lead or first.word.trail:
            return ""
        if any(pattern[0].startswith("%") for pattern in patterns(term, self.language)):
            return " (also in compounds)"
        return _READINGS.get(reading_of(first.word.written, term, True, self.language), "")


def _distance(distance: int) -> str:
    return f"at most {distance} word{'s' * (distance != 1)} from" if distance else "next to"


def _any_name(node: Listed) -> str:
    count = len(node.watchlist.names)
    return f"{f'any of the {count:,} names' if count > 1 else 'the name'} on the list {node.watchlist.name}"


def _words(term: Term) -> str:
    text = " ".join(term.text.split())
    if term.quoted:
        return f"“{text}”"
    if len(term.slots) == 1 and term.slots[0].prefix:
        return f"a word that starts with “{term.slots[0].word.written}”"
    return f"the word “{text}”" if text.lower() in ("and", "or", "not") else text
