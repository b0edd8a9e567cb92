"""Defines the tree that a query is read into. Each node knows its place in the query, from `start` to `end`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from alertd.text.words import Word

if TYPE_CHECKING:
    from alertd.query.watchlist import Watchlist

TEXT_FIELDS = ("title", "text", "author", "tag")
DEFAULT_FIELDS = TEXT_FIELDS[:2]
FILTER_FIELDS = ("site", "url", "source", "lang")


class Slot(NamedTuple):
    """One word of a term. A prefix of no letters stands for any word."""

    word: Word
    prefix: bool = False


class Term(NamedTuple):
    """A word or phrase."""

    start: int
    end: int
    text: str
    slots: tuple[Slot, ...]
    fields: tuple[str, ...]
    quoted: bool
    cased: bool
    shouted: bool = False  # The whole query is in capitals, so they do not mark an acronym.


class Filter(NamedTuple):
    start: int
    end: int
    field: str
    value: str


class Listed(NamedTuple):
    """Any one name of a watchlist: as a phrase in text fields, or as the value of one filter field."""

    start: int
    end: int
    watchlist: "Watchlist"
    fields: tuple[str, ...]
    cased: bool

    @property
    def is_filter(self) -> bool:
        return self.fields[0] in FILTER_FIELDS

    def spelled_out(self) -> "Or":
        """Gives the same as an OR of its names."""
        if not self.is_filter:
            return Or(self.start, self.end, self.watchlist.terms(self.fields, self.cased))
        filters = (Filter(0, 0, self.fields[0], value) for value in self.watchlist.values(self.fields[0]))
        return Or(self.start, self.end, tuple(filters))


Side = tuple[Term | Listed, ...]


class Not(NamedTuple):
    start: int
    end: int
    operand: "Node"


class And(NamedTuple):
    start: int
    end: int
    operands: tuple["Node", ...]


class Or(NamedTuple):
    start: int
    end: int
    operands: tuple["Node", ...]


class Near(NamedTuple):
    """In a chain, each side must be near the next. A side is any one of its terms."""

    start: int
    end: int
    sides: tuple[Side, ...]
    distances: tuple[int, ...]

    def links(self) -> Iterator[tuple[Side, Side, int]]:
        return zip(self.sides, self.sides[1:], self.distances, strict=False)


Node = Term | Filter | Listed | Not | And | Or | Near


def matches_empty_item(node: Node) -> bool:
    if isinstance(node, And):
        return all(map(matches_empty_item, node.operands))
    if isinstance(node, Or):
        return any(map(matches_empty_item, node.operands))
    return isinstance(node, Not) and not matches_empty_item(node.operand)


def clauses(node: Node) -> list[Node]:
    """Returns the parts that must all hold."""
    return [clause for operand in node.operands for clause in clauses(operand)] if isinstance(node, And) else [node]


def leaves(node: Node, positive: bool = True) -> Iterator[tuple[Term | Filter | Listed, bool]]:
    """Yields each term, filter and list, and whether it is sought rather than excluded."""
    match node:
        case And() | Or():
            for operand in node.operands:
                yield from leaves(operand, positive)
        case Not():
            yield from leaves(node.operand, not positive)
        case Near():
            yield from ((term, positive) for side in node.sides for term in side)
        case _:
            yield node, positive


def worded_leaves(node: Node) -> list[tuple[Term | Listed, bool]]:
    """Gives the leaves that are no filters."""
    return [
        (leaf, positive)
        for leaf, positive in leaves(node)
        if not isinstance(leaf, Filter) and leaf.fields[0] in TEXT_FIELDS
    ]


def sought_terms(node: Node) -> list[Term]:
    return terms_of([leaf for leaf, positive in worded_leaves(node) if positive])


def terms_of(side: Iterable[Term | Listed]) -> list[Term]:
    """Gives the terms, with a phrase for each name of a list."""
    found: list[Term] = []
    for leaf in side:
        found += [leaf] if isinstance(leaf, Term) else leaf.watchlist.terms(leaf.fields, leaf.cased)
    return found
