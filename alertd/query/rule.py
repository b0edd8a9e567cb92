"""One query against one item, with reasons."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from alertd.domain.item import Item
from alertd.query.filters import passes
from alertd.query.grammar import parse
from alertd.query.keys import Demand, Pattern, is_prefix, patterns, sections
from alertd.query.reading import reading
from alertd.query.scanning import ScannedText, Span
from alertd.query.tree import (
    DEFAULT_FIELDS,
    TEXT_FIELDS,
    And,
    Filter,
    Near,
    Node,
    Not,
    Or,
    Term,
    clauses,
    leaves,
    matches_empty_item,
    sought_terms,
)
from alertd.text.folding import fold
from alertd.text.stemming import stem


class Rule:
    """Tries a query on single items. The empty query, of a topic that has none, matches nothing."""

    def __init__(self, query: str, language: str) -> None:
        self.query, self.language = query, language
        self.tree = parse(query) if query else Or(0, 0, ())
        self.terms = sought_terms(self.tree)
        self._limits = list(filter(_is_limit, clauses(self.tree))) if query else []
        self.has_limits = bool(self._limits)

    @cached_property
    def patterns(self) -> dict[Term, tuple[Pattern, ...]]:
        return {leaf: patterns(leaf, self.language) for leaf, _ in leaves(self.tree) if isinstance(leaf, Term)}

    @cached_property
    def demand(self) -> Demand:
        return Demand.of((key for each in self.patterns.values() for keys in each for key in keys), self.language)

    @cached_property
    def stems(self) -> frozenset[str]:
        """Of the words that it seeks in title and text."""
        return frozenset(stem(word, self.language) for word in self._sought_words(prefixes=False))

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fold(word, self.language) for word in self._sought_words(prefixes=True)))

    def _sought_words(self, prefixes: bool) -> list[str]:
        slots = ((slot, term) for term in self.terms if term.fields[0] in DEFAULT_FIELDS for slot in term.slots)
        return [slot.word.written for slot, term in slots if slot.word.written and is_prefix(slot, term) == prefixes]

    def matches(self, item: Item) -> bool:
        return _Trial(self, item).holds(self.tree)

    def ruled_out_by(self, item: Item) -> str | None:
        """The top-level negation or filter that the item violates, as written."""
        return self._first_failing(self._limits, item)

    def failed_clause(self, item: Item) -> str | None:
        return self._first_failing(clauses(self.tree), item)

    def matched_terms(self, item: Item) -> list[str]:
        """The sought terms that the item holds, as written."""
        trial = _Trial(self, item)
        return list(dict.fromkeys(self._written_term(term) for term in self.terms if trial.holds(term)))

    def reading(self) -> str:
        return reading(self.tree)

    def _written_term(self, term: Term) -> str:
        written = self.query[term.start : term.end]
        return written[1:-1] if written.startswith("(") else written

    def _first_failing(self, nodes: Iterable[Node], item: Item) -> str | None:
        trial = _Trial(self, item)
        return next((self.query[node.start : node.end] for node in nodes if not trial.holds(node)), None)


def _is_limit(clause: Node) -> bool:
    return (isinstance(clause, Not) and matches_empty_item(clause)) or not sought_terms(clause)


class _Trial:
    """One item, whose fields are scanned only when a term needs them."""

    def __init__(self, rule: Rule, item: Item) -> None:
        self._rule, self._item = rule, item
        self._scanned: dict[str, list[ScannedText]] = {}

    def holds(self, node: Node) -> bool:
        match node:
            case Term():
                return any(self._spans((node,), field, text) for field, text in self._sections(node.fields))
            case Filter():
                return passes(node.field, node.value, self._item)
            case Not():
                return not self.holds(node.operand)
            case Near():
                return all(self._near(*link) for link in node.links())
            case _:
                return (all if isinstance(node, And) else any)(map(self.holds, node.operands))

    def _sections(self, fields: Iterable[str]) -> Iterable[tuple[str, ScannedText]]:
        for field in fields:
            if field not in self._scanned:
                self._scanned[field] = [ScannedText(text, self._rule.demand) for text in sections(self._item, field)]
            yield from ((field, text) for text in self._scanned[field])

    def _spans(self, terms: tuple[Term, ...], field: str, text: ScannedText) -> list[Span]:
        sought = (pattern for term in terms if field in term.fields for pattern in self._rule.patterns[term])
        return [span for pattern in sought for span in text.find(pattern)]

    def _near(self, left: tuple[Term, ...], right: tuple[Term, ...], distance: int) -> bool:
        for field, text in self._sections(TEXT_FIELDS):
            lefts, rights = self._spans(left, field, text), self._spans(right, field, text)
            if _follows(lefts, rights, distance) or _follows(rights, lefts, distance):
                return True
        return False


def _follows(earlier: list[Span], later: list[Span], distance: int) -> bool:
    starts = sorted(start for start, _ in later)
    return any(bisect_left(starts, end) < bisect_left(starts, end + distance + 1) for _, end in earlier)
