"""Tries one query against one item, and gives reasons."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from hashlib import blake2b

from alertd.domain.item import Item
from alertd.query.filters import passed_values
from alertd.query.grammar import parse
from alertd.query.keys import Demand, is_prefix, sections
from alertd.query.reading import Wording
from alertd.query.scanning import Phrases, ScannedText, Span
from alertd.query.tree import (
    DEFAULT_FIELDS,
    TEXT_FIELDS,
    And,
    Filter,
    Listed,
    Near,
    Node,
    Not,
    Or,
    Side,
    Term,
    clauses,
    leaves,
    matches_empty_item,
    sought_terms,
    worded_leaves,
)
from alertd.query.watchlist import Lists
from alertd.text.folding import fold
from alertd.text.stemming import stem


def query_key(query: str) -> str:
    """Returns the short form by which a search result remembers the query that it answers."""
    return blake2b(" ".join(query.split()).encode(errors="replace"), digest_size=8).hexdigest()


class Rule:
    """Tries a query on single items. The empty query, of a topic that has none, matches nothing."""

    def __init__(self, query: str, language: str, lists: Lists | None = None) -> None:
        self.query, self.language = query, language
        self.tree = parse(query, lists) if query else Or(0, 0, ())
        self.lists = list(dict.fromkeys(leaf.watchlist for leaf, _ in leaves(self.tree) if isinstance(leaf, Listed)))
        # This changes whenever the query or the names on one of its lists do.
        self.version = " ".join([query, *(watchlist.version for watchlist in self.lists)])
        self.sought = [leaf for leaf, positive in worded_leaves(self.tree) if positive]
        self._limits = list(filter(_is_limit, clauses(self.tree))) if query else []
        self.has_limits = bool(self._limits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and (self.version, self.language) == (other.version, other.language)

    def __hash__(self) -> int:
        return hash(self.version)

    def as_limit(self) -> tuple["Rule", bool]:
        """Gives its limits as a rule for a `Matcher`, and whether an item must match that rule or must not."""
        limits = And(0, 0, tuple(self._limits))
        part, must_match = Rule("", self.language), not matches_empty_item(limits)
        part.tree, part.version = limits if must_match else Not(0, 0, limits), f"\0{self.version}"
        return part, must_match

    @cached_property
    def terms(self) -> list[Term]:
        """Gives the words and phrases that it seeks, with every name of its lists."""
        return sought_terms(self.tree)

    @cached_property
    def phrases(self) -> dict[Term | Listed, Phrases]:
        return {
            leaf: Phrases.of([leaf], self.language)
            if isinstance(leaf, Term)
            else leaf.watchlist.phrases(self.language, leaf.cased)
            for leaf, _ in worded_leaves(self.tree)
        }

    @cached_property
    def demand(self) -> Demand:
        return Demand.joining([phrases.demand for phrases in self.phrases.values()], self.language)

    @cached_property
    def stems(self) -> frozenset[str]:
        """Gives the stems of the words that it seeks in title and text."""
        return frozenset(stem(word, self.language) for word in self._sought_words(prefixes=False))

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fold(word, self.language) for word in self._sought_words(prefixes=True)))

    def _sought_words(self, prefixes: bool) -> list[str]:
        slots = ((slot, term) for term in self.terms if term.fields[0] in DEFAULT_FIELDS for slot in term.slots)
        return [slot.word.written for slot, term in slots if slot.word.written and is_prefix(slot, term) == prefixes]

    def matches(self, item: Item) -> bool:
        return self.was_found(item) or _Trial(self, item).holds(self.tree)

    def was_found(self, item: Item) -> bool:
        """Tells whether a search service took this whole query and gave the item, and no limit rules it out."""
        return self._is_answered_by(item) and not self.ruled_out_by(item)

    def ruled_out_by(self, item: Item) -> str | None:
        """Gives the top-level negation or filter that the item violates, as written."""
        # An aggregator hides the path, so only the service can tell whether the item is from a part of a site.
        path_is_unknown = item.publisher and self._is_answered_by(item)
        return self._first_failing((one for one in self._limits if not (path_is_unknown and _seeks_path(one))), item)

    def failed_clause(self, item: Item) -> str | None:
        return None if self.was_found(item) else self._first_failing(clauses(self.tree), item)

    def matched_terms(self, item: Item) -> list[str]:
        """Gives the sought terms that the item holds, as written. For a list, it gives the names that were found."""
        trial, found = _Trial(self, item), []
        for leaf, positive in leaves(self.tree):
            if positive and isinstance(leaf, Listed):
                found += trial.names(leaf)
            elif positive and isinstance(leaf, Term) and trial.holds(leaf):
                found.append(self._written_term(leaf))
        return list(dict.fromkeys(found))

    def is_mentioned_in(self, text: str) -> bool:
        """Tells whether a text holds any term that is sought, in whatever field."""
        scanned = ScannedText(text, self.demand)
        return any(scanned.holds(self.phrases[leaf]) for leaf in self.sought)

    def reading(self) -> str:
        return Wording(self.language).of(self.tree) or "nothing"

    def _is_answered_by(self, item: Item) -> bool:
        return bool(item.found_by) and item.found_for == query_key(self.query)

    def _written_term(self, term: Term) -> str:
        written = self.query[term.start : term.end]
        return written[1:-1] if written.startswith("(") else written

    def _first_failing(self, nodes: Iterable[Node], item: Item) -> str | None:
        trial = _Trial(self, item)
        return next((self.query[node.start : node.end] for node in nodes if not trial.holds(node)), None)


def _is_limit(clause: Node) -> bool:
    return (isinstance(clause, Not) and matches_empty_item(clause)) or not any(
        positive for _, positive in worded_leaves(clause)
    )


def _seeks_path(clause: Node) -> bool:
    sites = (leaf for leaf, positive in leaves(clause) if positive and isinstance(leaf, Filter))
    return any(leaf.field == "site" and "/" in leaf.value for leaf in sites)


class _Trial:
    """Tries nodes on one item, whose fields are scanned only when a term needs them."""

    def __init__(self, rule: Rule, item: Item) -> None:
        self._rule, self._item = rule, item
        self._scanned: dict[str, list[ScannedText]] = {}

    def holds(self, node: Node) -> bool:
        match node:
            case Term():
                return any(text.holds(self._rule.phrases[node]) for _, text in self._sections(node.fields))
            case Listed():
                return bool(self.names(node))
            case Filter():
                return bool(passed_values(node.field, [node.value], self._item))
            case Not():
                return not self.holds(node.operand)
            case Near():
                return all(self._near(*link) for link in node.links())
            case _:
                return (all if isinstance(node, And) else any)(map(self.holds, node.operands))

    def names(self, node: Listed) -> list[str]:
        """Gives the names of a list that the item holds, in the order in which it has them."""
        if node.is_filter:
            values = node.watchlist.values(node.fields[0])
            return [values[value] for value in passed_values(node.fields[0], values, self._item)]
        sections = self._sections(node.fields)
        return [span.name for field, text in sections for span in sorted(self._spans((node,), field, text))]

    def _sections(self, fields: Iterable[str]) -> Iterable[tuple[str, ScannedText]]:
        for field in fields:
            if field not in self._scanned:
                self._scanned[field] = [ScannedText(text, self._rule.demand) for text in sections(self._item, field)]
            yield from ((field, text) for text in self._scanned[field])

    def _spans(self, terms: Side, field: str, text: ScannedText) -> list[Span]:
        return [span for term in terms if field in term.fields for span in text.find(self._rule.phrases[term])]

    def _near(self, left: Side, right: Side, distance: int) -> bool:
        for field, text in self._sections(TEXT_FIELDS):
            lefts, rights = self._spans(left, field, text), self._spans(right, field, text)
            if _follows(lefts, rights, distance) or _follows(rights, lefts, distance):
                return True
        return False


def _follows(earlier: list[Span], later: list[Span], distance: int) -> bool:
    starts = sorted(span.start for span in later)
    return any(bisect_left(starts, end) < bisect_left(starts, end + distance + 1) for _, end, _ in earlier)
