"""Edits a rule, with terms to require, to add and to exclude."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from alertd.query.grammar import parse
from alertd.query.lexer import lex
from alertd.query.tree import And, Node, sought_terms
from alertd.query.watchlist import Lists

Operator = Literal["AND", "OR", "NOT"]
_WRITTEN = {"AND": "AND ", "OR": "OR ", "NOT": "-"}  # in the order in which they apply


class QueryEdit(NamedTuple):
    operator: Operator
    terms: tuple[str, ...]  # alternatives, as a query writes them

    @property
    def clause(self) -> str:
        return self.terms[0] if len(self.terms) == 1 else f"({' OR '.join(self.terms)})"


def written(edits: Sequence[QueryEdit], operators: Sequence[str] = tuple(_WRITTEN)) -> str:
    return " ".join(_WRITTEN[one] + edit.clause for one in operators for edit in edits if edit.operator == one)


def edited(query: str, edits: Sequence[QueryEdit], lists: Lists | None = None) -> str:
    """Returns the query with the edits made.

    Its own exclusions and filters stay at the top level, where they bind the added terms and the model.
    """
    sought: list[str] = []
    limits: list[str] = []
    for clause in _clauses(query, parse(query, lists)):
        (sought if sought_terms(clause) else limits).append(_closed(query[clause.start : clause.end]))
    required = [edit.clause for edit in edits if edit.operator == "AND"]
    additions, exclusions = written(edits, ["OR"]), written(edits, ["NOT"])
    if not additions or not sought:  # a rule of filters alone already has all that they let through
        return " ".join([_closed(query.strip()), *required, exclusions]).strip()
    # Adjacency binds more loosely than OR, so it needs brackets here and nowhere else.
    core = sought[0] if len(sought + required) == 1 else f"({' '.join(sought + required)})"
    return " ".join([core, additions, *limits, exclusions]).strip()


def _closed(written: str) -> str:
    """Brackets a clause such as `allintitle:`, which runs to the end of a query and would take in what is appended."""
    last = lex(written)[-1]
    return f"({written})" if last.start == last.end else written


def _clauses(query: str, node: Node) -> list[Node]:
    """Returns the parts that must all hold. A field's bracket stays whole, or its parts would lose the field."""
    if not isinstance(node, And) or any(one.kind == "f" for one in lex(query[node.start : node.operands[0].start])):
        return [node]
    return [clause for operand in node.operands for clause in _clauses(query, operand)]
