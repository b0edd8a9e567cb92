"""Turns trees into one shared circuit, no larger than the queries themselves.

A *signal* is a number for something that an item may have: a term, a filter, or a gate. A *gate* needs one
signal from each of its clauses and none of its excluded signals. No signal is on for an empty item, so matching
starts from what an item holds; a node that an empty item satisfies is the complement (~) of a signal.
"""

from array import array
from collections.abc import Iterable, Iterator
from itertools import product

from alertd.query.keys import Pattern
from alertd.query.patterns import patterns
from alertd.query.tree import TEXT_FIELDS, And, Filter, Listed, Near, Node, Not, Or, Side, Term

MOST_CLAUSES = 30  # each has a bit of a 32-bit mask, beside the exclusions' bit
EXCLUDED = MOST_CLAUSES
_WIDEST_CHECKED = 8  # a wider clause becomes a signal of its own, so that checking it is one look

Clause = tuple[int, ...]


class Circuit:
    def __init__(self, language: str) -> None:
        self.language = language
        self.levels = array("h")  # by signal: 0 for terms and filters; a gate is above all its inputs
        self.guesses = array("f")  # by signal: how common it may be, until items tell
        self.filters: dict[tuple[str, str], int] = {}
        # A trie of patterns, in which a key's number is also the node of the pattern that holds only that key.
        self.keys: dict[str, int] = {}
        self.edges: dict[tuple[int, int], int] = {}
        self.endings = array("i")  # rows of: node, field, signal
        self.inputs = array("i")  # rows of: gate, clause or EXCLUDED, signal
        self.nears = array("i")  # rows of: gate, left signal, right signal, distance
        self._known: dict[object, int] = {}
        self._by_endings: dict[tuple[tuple[int, int], ...], int] = {}

    def signal(self, node: Node) -> int:
        match node:
            case Term():
                return self._any_term((node,))
            case Listed():
                return self._all_of([node.spelled_out()]) if node.is_filter else self._any_term((node,))
            case Filter():
                if (node.field, node.value) not in self.filters:
                    self.filters[node.field, node.value] = self._new_signal(0, 0.5)
                return self.filters[node.field, node.value]
            case Not():
                return ~self.signal(node.operand)
            case Near():
                return self._gate([(self._near(*link),) for link in node.links()], [])
            case Or(operands=()):
                return self._new_signal(0, 0)  # The empty rule's signal is never on.
            case _:
                return self._all_of([node])

    def _new_signal(self, level: int, guess: float) -> int:
        self.levels.append(level)
        self.guesses.append(guess)
        return len(self.levels) - 1

    def _any_term(self, terms: Side) -> int:
        identity = tuple([term[2:] for term in terms])  # all but the place in the query
        signal = self._known.get(identity)
        if signal is None:
            signal = self._known[identity] = self._any_ending(self._endings(terms), sum(map(_guess, terms)))
        return signal

    def _endings(self, terms: Side) -> Iterator[tuple[int, int]]:
        for term in terms:
            nodes = map(self._trie_node, _patterns(term, self.language))
            yield from product(nodes, map(TEXT_FIELDS.index, term.fields))

    def _any_ending(self, endings: Iterable[tuple[int, int]], guess: float) -> int:
        """Terms that are found in the same way, such as merger and mergers, share a signal."""
        identity = tuple(endings)
        signal = self._by_endings.get(identity)
        if signal is None:
            signal = self._by_endings[identity] = self._new_signal(0, guess)
            for ending in identity:
                self.endings.extend((*ending, signal))
        return signal

    def _trie_node(self, pattern: Pattern) -> int:
        keys, edges = self.keys, self.edges
        node = keys.setdefault(pattern[0], len(keys) + len(edges))
        for key in pattern[1:]:
            edge = node, keys.setdefault(key, len(keys) + len(edges))
            node = edges.setdefault(edge, len(keys) + len(edges))
        return node

    def _near(self, left: Side, right: Side, distance: int) -> int:
        first, second = self._any_term(left), self._any_term(right)
        identity = ("near", first, second, distance)
        if identity not in self._known:
            self._known[identity] = self._new_gate([(first,), (second,)], ())
            self.nears.extend((self._known[identity], first, second, distance))
        return self._known[identity]

    def _all_of(self, nodes: Iterable[Node]) -> int:
        clauses: list[Clause] = []
        excluded: list[int] = []
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if isinstance(node, And):
                pending += node.operands
                continue
            options = [self.signal(option) for option in _options(node)]
            if min(options) >= 0:
                clauses.append(tuple(sorted(set(options))))
            else:  # a OR -b fails just where b -a holds
                excluded.append(self._gate([(~s,) for s in options if s < 0], [s for s in options if s >= 0]))
        return self._gate(clauses, excluded) if clauses else ~self._any_of(excluded)

    def _any_of(self, signals: Iterable[int]) -> int:
        return self._gate([tuple(sorted(set(signals)))], [])

    def _gate(self, clauses: list[Clause], excluded: list[int]) -> int:
        if len(clauses) == 1 and len(clauses[0]) == 1 and not excluded:
            return clauses[0][0]
        if len(clauses) > 1 or excluded:
            clauses = [clause if len(clause) <= _WIDEST_CHECKED else (self._any_of(clause),) for clause in clauses]
            clauses = sorted(set(clauses))
        while len(clauses) > MOST_CLAUSES:
            groups = range(0, len(clauses), MOST_CLAUSES)
            clauses = [(self._gate(clauses[first : first + MOST_CLAUSES], []),) for first in groups]
        barred = tuple(excluded) if len(excluded) <= _WIDEST_CHECKED else (self._any_of(excluded),)
        identity = (barred, *clauses)
        signal = self._known.get(identity)
        if signal is None:
            signal = self._known[identity] = self._new_gate(clauses, barred)
        return signal

    def _new_gate(self, clauses: list[Clause], excluded: Clause) -> int:
        gate, level, levels = len(self.levels), 0, self.levels
        for place, clause in [*enumerate(clauses), (EXCLUDED, excluded)]:
            for signal in clause:
                self.inputs.extend((gate, place, signal))
                level = max(level, levels[signal])
        return self._new_signal(level + 1, min([sum(map(self.guesses.__getitem__, clause)) for clause in clauses]))


def _guess(term: Term | Listed) -> float:
    """Guesses how common a term is: short words are the common ones."""
    return 1 / len(term.text) ** 2 if isinstance(term, Term) else len(term.watchlist.names) / 200


def _patterns(term: Term | Listed, language: str) -> Iterable[Pattern]:
    if isinstance(term, Term):
        return patterns(term, language)
    return term.watchlist.phrases(language, term.cased).patterns


def _options(node: Node) -> list[Node]:
    return [option for operand in node.operands for option in _options(operand)] if isinstance(node, Or) else [node]
