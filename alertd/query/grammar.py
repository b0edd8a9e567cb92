"""Reads a query into a tree, or says where and why it cannot."""

from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from alertd.base.errors import QueryError
from alertd.query.filters import filter_value
from alertd.query.lexer import Lexeme, lex
from alertd.query.patterns import LONGEST_ACRONYM
from alertd.query.tree import (
    DEFAULT_FIELDS,
    FILTER_FIELDS,
    And,
    Filter,
    Listed,
    Near,
    Node,
    Not,
    Or,
    Side,
    Slot,
    Term,
    matches_empty_item,
)
from alertd.query.watchlist import Lists
from alertd.text.authors import authors
from alertd.text.words import Word, is_unspaced, without_invisibles, written_spans, written_words

if TYPE_CHECKING:
    from lark import Lark

LONGEST = 100_000  # characters
DEEPEST = 64  # brackets, negations and fields, one inside the other
MOST_STARS = 32  # in one phrase

# The input is one letter for each lexeme. Queries come in few such shapes, so most need no parsing of their own.
_GRAMMAR = """
    ?all: any+
    ?any: both ("|" both)*
    ?both: near ("&" near)*
    ?near: unary (NEAR unary)*
    ?unary: TERM | NOT unary -> negation | FIELD unary -> field | OPEN all CLOSE -> bracket
    TERM: "w" | "p" | "l"
    NEAR: "~"
    NOT: "-"
    FIELD: "f"
    OPEN: "("
    CLOSE: ")"
"""
_LONGEST_REMEMBERED_SHAPE = 64
_ANY_WORD = Slot(Word(""), prefix=True)
_STAR_HINT = 'A * ends a word, as in nano*, or stands for one word inside quotation marks, as in "bank of * raises".'


class _Branch(NamedTuple):
    rule: str
    children: list[Any]  # branches, and indexes of lexemes

    @classmethod
    def of(cls, rule: str, children: list[Any]) -> "_Branch":
        return cls(str(rule), list(map(_plain, children)))


_Tree = _Branch | int


def _plain(parsed: Any) -> _Tree:
    return parsed if isinstance(parsed, _Branch | int) else int(parsed.start_pos)


class _Scope(NamedTuple):
    field: str = ""
    cased: bool = False
    depth: int = 0


_WHOLE_QUERY = _Scope()


def parse(query: str, lists: Lists | None = None) -> Node:
    """Reads a query, which may name any of `lists`. It raises QueryError."""
    if len(query) > LONGEST:
        raise QueryError(f"The query is longer than {LONGEST:,} characters", query, LONGEST + 1, "Split the topic.")
    lexemes = lex(query)
    if not lexemes:
        raise QueryError("The query has no words", query, 1, 'Write words or a phrase, as in merger OR "takeover bid".')
    shape = "".join([lexeme.kind for lexeme in lexemes])
    try:
        tree = _remembered_tree(shape) if len(shape) <= _LONGEST_REMEMBERED_SHAPE else _tree(shape)
    except _Misfit as misfit:
        raise _syntax_error(query, lexemes, misfit.args[0]) from None
    shouted = query.isupper() and len(query.strip()) > LONGEST_ACRONYM
    node = _TreeBuilder(query, lexemes, lists or {}, shouted).node(tree, _WHOLE_QUERY)
    if "-" in shape and matches_empty_item(node):
        hint = "Put what to find beside what to leave out, as in jaguar -car or (jaguar OR puma) -car."
        raise QueryError("This exclusion alone would match almost everything", query, _culprit(node).start + 1, hint)
    return node


class _Misfit(Exception):
    """Carries the index of the lexeme that does not fit."""


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, start="all", parser="lalr", tree_class=_Branch.of)


def _tree(shape: str) -> _Tree:
    from lark import UnexpectedToken

    try:
        return _plain(_parser().parse(shape))
    except UnexpectedToken as error:
        raise _Misfit(len(shape) if error.token.type == "$END" else error.token.start_pos) from None


_remembered_tree = lru_cache(1024)(_tree)


def _culprit(node: Node) -> Node:
    return _culprit(next(filter(matches_empty_item, node.operands))) if isinstance(node, And | Or) else node


def _syntax_error(query: str, lexemes: list[Lexeme], index: int) -> QueryError:
    def error(problem: str, lexeme: Lexeme, hint: str) -> QueryError:
        return QueryError(problem, query, lexeme.start + 1, hint)

    before, here = lexemes[index - 1] if index else None, lexemes[index] if index < len(lexemes) else None
    as_a_word = "Add a word or phrase. To find the word itself, put it in quotation marks."
    if before and (before.kind in "f-&|~" or (before.kind, before.text) == ("(", "")):
        return error(f"{query[before.start : before.end]} needs something after it", before, as_a_word)
    if here and here.kind != ")":
        return error(f"{query[here.start : here.end]} needs something before it", here, as_a_word)
    if here and before and before.kind == "(":
        return error("These brackets are empty", before, "Put words in them, or remove them.")
    if here:
        return error("This bracket closes nothing", here, "Remove it, or add a ( before it.")
    opened: list[Lexeme] = []
    for lexeme in lexemes:
        if lexeme.kind == "(":
            opened.append(lexeme)
        elif lexeme.kind == ")":
            opened.pop()
    return error("This bracket is never closed", opened[-1], "Add a ) where the group ends.")


class _TreeBuilder(NamedTuple):
    """Fills the tree of a shape with one query's own lexemes."""

    query: str
    lexemes: list[Lexeme]
    lists: Lists
    shouted: bool

    def error(self, problem: str, position: int, hint: str) -> QueryError:
        return QueryError(problem, self.query, position + 1, hint)

    def node(self, tree: _Tree, scope: _Scope) -> Node:
        if isinstance(tree, int):
            return self.leaf(self.lexemes[tree], scope)
        rule, children = tree
        if rule in ("all", "both", "any"):
            operands = tuple([self.node(child, scope) for child in children])
            return (Or if rule == "any" else And)(operands[0].start, operands[-1].end, operands)
        if rule == "near":
            nodes = [self.node(child, scope) for child in children[::2]]
            distances = tuple(int(self.lexemes[near].text) for near in children[1::2])
            return Near(nodes[0].start, nodes[-1].end, tuple(map(self.side, nodes)), distances)
        return self.enclosed(rule, children, scope)

    def enclosed(self, rule: str, children: list[Any], scope: _Scope) -> Node:
        first, (field, cased, depth) = self.lexemes[children[0]], scope
        if depth == DEEPEST:
            raise self.error(f"The query nests more than {DEEPEST} deep", first.start, "Remove needless brackets.")
        if rule == "field":
            field, cased = (field, True) if first.text == "case" else (first.text, cased)
        inner = self.node(children[1], _Scope(field, cased, depth + 1))
        if rule == "negation":
            return Not(first.start, inner.end, inner)
        end = self.lexemes[children[2]].end if rule == "bracket" else inner.end
        return inner._replace(start=first.start, end=end)

    def side(self, node: Node) -> Side:
        if isinstance(node, Or):
            return tuple(term for operand in node.operands for term in self.side(operand))
        if isinstance(node, Term) or (isinstance(node, Listed) and not node.is_filter):
            return (node,)
        hint = 'Each side is a word, a phrase or several joined by OR, as in (apple OR google) NEAR/3 "class action".'
        raise self.error("This cannot stand beside NEAR", node.start, hint)

    def leaf(self, lexeme: Lexeme, scope: _Scope) -> Node:
        kind, text, start, end = lexeme
        fields = (scope.field,) if scope.field else DEFAULT_FIELDS
        if kind == "l":
            return self.listed(lexeme, fields, scope.cased)
        if scope.field in FILTER_FIELDS:
            try:
                return Filter(start, end, scope.field, filter_value(scope.field, text))
            except ValueError as advice:
                raise self.error(f"This does not fit {scope.field}:", start, str(advice)) from None
        quoted = kind == "p"
        if scope.field == "author" and len(names := [one for one in authors(text) if written_words(one)]) > 1:
            return And(start, end, tuple(self.leaf(lexeme._replace(text=name), scope) for name in names))
        slots = tuple(self.starred(text, start + quoted, quoted) if "*" in text else map(Slot, written_words(text)))
        if slots.count(_ANY_WORD) == len(slots):
            hint = _STAR_HINT if slots else "Only letters and digits are matched; punctuation and emoji are not."
            raise self.error("There is no word to look for here", start, hint)
        return Term(start, end, text, slots, fields, quoted, scope.cased, self.shouted)

    def listed(self, lexeme: Lexeme, fields: tuple[str, ...], cased: bool) -> Listed:
        _, name, start, end = lexeme
        if not name:
            raise self.error("list: needs the name of a list", start, "Write it as in list:vendors.")
        if name.casefold() not in self.lists:
            nearest = get_close_matches(name.casefold(), self.lists, n=1)
            advice = f"Did you mean {self.lists[nearest[0]].name}? " if nearest else ""
            hint = f"{advice}Lists are made on the Lists page, or under [lists] in the config."
            raise self.error(f"There is no list “{name[:100]}” that is open to you", start, hint)
        node = Listed(start, end, self.lists[name.casefold()], fields, cased)
        if node.is_filter:
            try:
                node.watchlist.values(fields[0])
            except ValueError as advice:
                raise self.error(f"This does not fit {fields[0]}:", start, str(advice)) from None
        return node

    def starred(self, text: str, offset: int, quoted: bool) -> list[Slot]:
        slots: list[Slot] = []
        pieces = text.split("*")
        if len(pieces) > MOST_STARS + 1:
            raise self.error(f"A phrase may hold {MOST_STARS} stars at most", offset, "For a wide gap, use NEAR/50.")
        for piece, following in pairwise(pieces):
            spans = list(written_spans(piece))
            slots += [Slot(word) for _, _, word in spans]
            offset += len(piece) + 1
            # CVE-2024-* is a prefix too: of whatever word comes next.
            attached = bool(spans) and not without_invisibles(piece[spans[-1][1] :])
            between_unspaced = attached and is_unspaced(slots[-1].word.written) and is_unspaced(following[:1])
            runs_on = following[:1].isalnum() and not is_unspaced(following[:1])
            if runs_on or not (quoted or spans):
                raise self.error("A * cannot stand here", offset - 1, _STAR_HINT)
            if attached and not between_unspaced:
                slots[-1] = slots[-1]._replace(prefix=True)
            else:
                slots.append(_ANY_WORD)
        return slots + [Slot(word) for word in written_words(pieces[-1])]
