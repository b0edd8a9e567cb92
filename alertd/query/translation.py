"""Translates a query into a search service's syntax.

What the service cannot say is left out or asked in several requests, so that it finds more, never less.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import regex

from alertd.base.errors import UsageError
from alertd.query.syntaxes import Syntax
from alertd.query.tree import DEFAULT_FIELDS, And, Filter, Listed, Near, Node, Not, Or, Term, clauses, worded_leaves

MOST_REQUESTS = 32

_BARE_WORD = regex.compile(r"(?!(?:AND|OR|NOT|ANDNOT|TO)$)[\p{L}\p{N}\p{M}]+")
_PIECE = regex.compile(r"(?:[.#@$](?=\w))?\w(?:[^\s\"\\]*[\w+#*])?\*?|\*")  # a word, without the punctuation around it


class Translation(NamedTuple):
    queries: tuple[str, ...]
    whole: bool  # the service takes the whole query at once, so that whatever it finds is a rule hit


@dataclass(frozen=True, slots=True)
class _All:
    parts: tuple["_Expression", ...]
    excluded: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Any:
    parts: tuple["_Expression", ...]


_Expression = str | _All | _Any


def translate(tree: Node, syntax: Syntax) -> Translation:
    """Raises UsageError, with the cause, if nothing is left to ask."""
    reader = _Translator(syntax)
    expression = reader.conjunction([one for one in clauses(tree) if not reader.is_local_filter(one)])
    if expression is None:
        raise UsageError([*reader.gaps, *reader.local_filters, "it has no word to send"][0])
    for attempt in _ever_broader(expression):
        queries = list(islice(_requests(attempt, syntax), MOST_REQUESTS + 1))
        if len(queries) <= MOST_REQUESTS and all(queries):
            whole = attempt is expression and len(queries) == 1 and not reader.gaps and not reader.is_loose
            return Translation(tuple(dict.fromkeys(queries)), whole)
    raise UsageError(f"the query does not fit into {MOST_REQUESTS} requests of {syntax.longest:,} characters")


class _Translator:
    """Turns nodes into what the service can say. None stands for anything at all."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self.gaps: list[str] = []  # why parts were left out
        self.local_filters: list[str] = []  # why filters were left to the rule
        self.is_loose = False  # some part is asked more broadly than it was written

    def is_local_filter(self, clause: Node) -> bool:
        """Tells a top-level filter that the service does not know. Each result is held to it, so nothing is lost."""
        if worded_leaves(clause):
            return False
        trial = _Translator(self._syntax)
        trial.conjunction([clause.operand if isinstance(clause, Not) else clause])
        self.local_filters += trial.gaps
        return bool(trial.gaps or trial.is_loose)

    def conjunction(self, nodes: list[Node]) -> _Expression | None:
        parts = [part for node in nodes if not isinstance(node, Not) and (part := self._node(node))]
        excluded = [term for node in nodes if isinstance(node, Not) for term in self._exclusions(node.operand)]
        if excluded and not parts:
            self._leave_out("it cannot search for an exclusion alone")
        return _all(parts, excluded)

    def _node(self, node: Node) -> _Expression | None:
        match node:
            case Term():
                return self._term(node)
            case Filter():
                return self._site(node) or self._leave_out(f"it cannot search by {node.field}:{node.value}")
            case Listed() if node.watchlist.searchable:
                return self._node(node.spelled_out())
            case Listed():
                return self._leave_out(f"the names of list:{node.watchlist.name} are sent only if it is `searchable`")
            case Near():
                self.is_loose = True
                return _all([part for side in node.sides if (part := _any(map(self._node, side)))])
            case Or():
                return _any(map(self._node, node.operands))
            case And() | Not():
                return self.conjunction(clauses(node))

    def _exclusions(self, node: Node) -> list[str]:
        """Returns the exclusions to send.

        Each is sent only as it was written, since a broader one would hide results.
        """
        if isinstance(node, Listed) and node.watchlist.searchable:
            node = node.spelled_out()
        if isinstance(node, Or):
            return [term for operand in node.operands for term in self._exclusions(operand)]
        trial = _Translator(self._syntax)
        term = trial._node(node) if self._syntax.negation else None
        exact = not trial.is_loose and not trial.gaps
        if exact and isinstance(term, str) and (self._syntax.excludes_phrases or '"' not in term):
            return [term]
        self.is_loose = True
        return []

    def _site(self, node: Filter) -> str | None:
        known = self._syntax.site and node.field == "site"
        # Other services than Google take a whole domain only, without a path.
        is_domain = "/" not in node.value and "." in node.value
        return self._syntax.site + node.value if known and (is_domain or self._syntax.site == "site:") else None

    def _term(self, term: Term) -> _Expression | None:
        syntax, field = self._syntax, term.fields[0]
        if term.fields != DEFAULT_FIELDS and field in syntax.fields:
            prefix = syntax.fields[field]
        elif field in DEFAULT_FIELDS:
            prefix = syntax.default_field
            self.is_loose |= term.fields != DEFAULT_FIELDS
        else:
            return self._leave_out(f"it cannot search by {field}:")
        self.is_loose |= term.cased or syntax.loose_words
        pieces = _PIECE.findall(term.text)
        if syntax.prefixes and len(pieces) == 1 and _BARE_WORD.fullmatch(pieces[0][:-1]) and pieces[0][-1] == "*":
            return f"{prefix}{pieces[0]}"
        if "*" in term.text:
            self._leave_out(f"it cannot search for the * in {term.text}; write the words out, joined by OR")
        runs = [list(run) for starred, run in groupby(pieces, lambda piece: "*" in piece) if not starred]
        return _all([prefix + words for run in runs for words in self._words(run, term.quoted)])

    def _words(self, run: list[str], quoted: bool) -> list[str]:
        syntax, text = self._syntax, " ".join(run)
        if not syntax.phrases:
            return run
        if _BARE_WORD.fullmatch(text) and (not quoted or len(text) < syntax.shortest_phrase):
            if len(text) >= syntax.shortest_word:
                return [text]
        elif len(text) >= syntax.shortest_phrase:
            self.is_loose |= syntax.loose_phrases
            return [f'"{text}"']
        self._leave_out(f"it refuses a word as short as {text}")
        return []

    def _leave_out(self, cause: str) -> _Expression | None:
        self.gaps.append(cause)
        return None


def _all(parts: Iterable[_Expression], excluded: Iterable[str] = ()) -> _Expression | None:
    groups = [part if isinstance(part, _All) else _All((part,)) for part in parts]
    flat = tuple(dict.fromkeys(part for group in groups for part in group.parts))
    without = tuple(dict.fromkeys([*(term for group in groups for term in group.excluded), *excluded]))
    return None if not flat else flat[0] if len(flat) == 1 and not without else _All(flat, without)


def _any(parts: Iterable[_Expression | None]) -> _Expression | None:
    flat: dict[_Expression, None] = {}
    for part in list(parts):
        if part is None:
            return None
        flat |= dict.fromkeys(part.parts if isinstance(part, _Any) else [part])
    return _Any(tuple(flat)) if len(flat) > 1 else next(iter(flat), None)


def _ever_broader(expression: _Expression) -> Iterator[_Expression]:
    """Yields the expression, then the same without its exclusions, and then without its longest clauses."""
    yield expression
    if isinstance(expression, _All):
        parts = sorted(expression.parts, key=_size)[:MOST_REQUESTS]
        for count in range(len(parts), 0, -1):
            yield _All(tuple(part for part in expression.parts if part in parts[:count]))


def _requests(expression: _Expression, syntax: Syntax) -> Iterator[str]:
    """Yields queries that together find what the expression does, and "" for a part that cannot be made to fit."""
    if _size(expression) <= syntax.longest and _depth(expression) <= syntax.or_depth:
        text = _written(expression, syntax)
        if len(text) <= syntax.longest and _operators(expression) <= syntax.most_operators:
            yield text
            return
    if halves := _halves(expression):
        for half in halves:
            yield from _requests(half, syntax)
    else:
        yield ""


def _halves(expression: _Expression) -> list[_Expression]:
    """Splits the deepest and longest OR in two."""
    if isinstance(expression, str):
        return []
    parts = expression.parts
    if isinstance(expression, _Any):
        return list(filter(None, (_any(parts[: len(parts) // 2]), _any(parts[len(parts) // 2 :]))))
    at = max(range(len(parts)), key=lambda position: (_depth(parts[position]), _size(parts[position])))
    halves = (_all([*parts[:at], half, *parts[at + 1 :]], expression.excluded) for half in _halves(parts[at]))
    return list(filter(None, halves))


def _written(expression: _Expression, syntax: Syntax, nested: bool = False) -> str:
    if isinstance(expression, str):
        return expression
    parts = [_written(part, syntax, nested=True) for part in expression.parts]
    if isinstance(expression, _Any):
        return f"({' OR '.join(parts)})"
    text = syntax.conjunction.join(parts) + "".join(syntax.negation + term for term in expression.excluded)
    return f"({text})" if nested else text


def _size(expression: _Expression) -> int:
    return len(expression) if isinstance(expression, str) else sum(map(_size, expression.parts))


def _depth(expression: _Expression, nested: bool = False) -> int:
    """Counts the brackets that stand inside one another."""
    if isinstance(expression, str):
        return 0
    return (nested or isinstance(expression, _Any)) + max(_depth(part, nested=True) for part in expression.parts)


def _operators(expression: _Expression) -> int:
    if isinstance(expression, str):
        return 0
    own = len(expression.parts) - 1 if isinstance(expression, _Any) else len(expression.excluded)
    return own + sum(map(_operators, expression.parts))
