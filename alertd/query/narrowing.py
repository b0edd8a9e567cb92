"""Turns a query into an FTS5 expression that finds every item that matches it, and few others.

None stands for "cannot tell". An exclusion is passed on only where the index is sure of it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from alertd.query.entries import LONGEST_TOKEN, filter_mark, has_inner_capitals, token, word_mark
from alertd.query.keys import SIGNS_BEFORE, Demand, Pattern
from alertd.query.patterns import patterns
from alertd.query.tree import And, Filter, Listed, Near, Node, Not, Or, Side, Term, clauses, terms_of
from alertd.text.folding import fold, unaccent
from alertd.text.languages import LANGUAGES
from alertd.text.words import APOSTROPHE, PAUSE, Word

_DEEPEST = 8  # FTS5's parser has a small stack
_MOST_PHRASES = 36  # FTS5 has no OR inside a phrase, so a word's alternatives multiply
_LONGEST_PHRASE = 12
_MOST_TOKENS = 5000  # for one word
_MOST_NAMES = 2000  # FTS5 holds a reader open for each word, so a longer list is left to the matcher.
_NO_WORD = "__"
_KEY = re.compile(rf"(.)([{SIGNS_BEFORE}]*)(.*?(?:\+\+)?)(\+|{APOSTROPHE}\w*|)")


def _parts(key: str) -> tuple[str, ...]:
    """Cuts a key into its kind, the sign before its form, the form, and the sign after it."""
    match = _KEY.fullmatch(key)
    assert match
    return match.groups()


def _joined(operator: str, parts: list[str]) -> str:
    """Leaves out needless brackets, which would fill the parser's stack."""
    return parts[0] if len(parts) == 1 and parts[0].startswith("(") else f"({operator.join(parts)})"


def _all(parts: Iterable[str | None]) -> str | None:
    known = list(dict.fromkeys(filter(None, parts)))
    return _joined(" AND ", known) if known else None


def _any(parts: Iterable[str | None]) -> str | None:
    options = list(dict.fromkeys(parts))
    return _joined(" OR ", list(filter(None, options))) if options and all(options) else None


def _within(fields: Iterable[str], expression: str | None) -> str | None:
    return expression and f"{{{' '.join(fields)}}}: {expression}"


def from_sources(source_ids: Iterable[int]) -> str:
    return f"source: ({' OR '.join(map(str, source_ids)) or 0})"


@dataclass(frozen=True)
class Narrowing:
    language: str
    differing_tokens: Callable[[str], Iterable[str]]  # of the words with this key, or whose key starts so if it ends *
    is_everywhere: Callable[[str], bool]  # whether a prefix is so common that looking it up would save nothing
    source_ids: Mapping[str, Sequence[int]]  # by the value of a `source:` filter

    def at_most(self, node: Node, depth: int = 0) -> str | None:
        """Holds for every item that matches the node."""
        match node:
            case Term():
                return self._any_pattern(patterns(node, self.language), node.fields)
            case Filter():
                return self._filter(node)
            case Listed() if _is_long(node):
                return None
            case Listed() if node.is_filter:
                return self.at_most(node.spelled_out())
            case Listed():
                return self._any_pattern(node.watchlist.phrases(self.language, node.cased).patterns, node.fields)
            case Near():
                terms = (_any(self.at_most(term) for term in side) for side in node.sides)
                return _all([*terms, *(self._near(*link) for link in node.links())])
            case Or() if depth < _DEEPEST:
                return _any(self.at_most(operand, depth + 1) for operand in node.operands)
            case And() if depth < _DEEPEST:
                sought = _all(self.at_most(clause, depth + 1) for clause in clauses(node))
                barred = (self._at_least(each.operand, depth + 1) for each in clauses(node) if isinstance(each, Not))
                excluded = _any(filter(None, barred))
                return f"({sought} NOT {excluded})" if sought and excluded else sought
        return None

    def _at_least(self, node: Node, depth: int) -> str | None:
        """Holds only for items that match the node."""
        match node:
            case Term() if not node.cased:
                # The index does not show where one author's name ends and the next begins.
                found = (one for one in patterns(node, self.language) if len(one) == 1 or "author" not in node.fields)
                sure = map(self._sure_phrases, found)
                return _within(node.fields, _any(phrase for phrases in sure for phrase in phrases))
            case Listed() if not _is_long(node):
                return self._at_least(node.spelled_out(), depth)
            case Filter() if node.field != "site" or "/" not in node.value:
                return self._filter(node)
            case Or() if depth < _DEEPEST:
                return _any(filter(None, (self._at_least(operand, depth + 1) for operand in node.operands)))
            case And() if depth < _DEEPEST:
                parts = [self._at_least(operand, depth + 1) for operand in node.operands]
                return _all(parts) if all(parts) else None
        return None

    def _filter(self, node: Filter) -> str | None:
        if node.field == "source":
            return from_sources(self.source_ids.get(node.value, ()))
        return None if node.field == "url" else f"marks: {filter_mark(node.field, node.value.partition('/')[0])}"

    def _any_pattern(self, sought: Iterable[Pattern], fields: Iterable[str]) -> str | None:
        by_marks: dict[str | None, list[str | None]] = {}
        for pattern in sought:
            marks = _within(["marks"], _all(map(self._marks, pattern[:_LONGEST_PHRASE])))
            by_marks.setdefault(marks, []).append(_all(map(_any, self._runs(pattern))))
        return _any(_all([_within(fields, _any(found)), marks]) for marks, found in by_marks.items())

    def _marks(self, key: str) -> str | None:
        """Gives the marks of which a word with this key has one."""
        kind, lead, form, trail = _parts(key)
        sign = "+" if trail == "+" else lead.strip(" _" + PAUSE)
        if not (sign or (kind == "!" and has_inner_capitals(form))) or form.endswith("*"):
            return None
        tokens = self._tokens(key)
        return _any(word_mark(sign, each) for each in tokens) if len(tokens) <= _MOST_PHRASES else None

    def _tokens(self, key: str) -> list[str]:
        """Gives the tokens of the words that may have this key or, for a prefix, of those that do not start so."""
        kind, lead, form, _ = _parts(key)
        if kind == "!":
            kind, form = "=", fold(form, self.language)
        stored = {kind + form, kind + lead + form} if form.isdigit() else {kind + form}
        own = [] if kind in "%^>" else [token(form)]
        return sorted({*own, *(each for stored_key in stored for each in self.differing_tokens(stored_key))})

    def _choices(self, key: str) -> list[str]:
        """Gives the FTS5 strings of which a word with this key matches one; none if it could be any word."""
        if not key.endswith("*"):
            tokens = self._tokens(key) or [_NO_WORD]
            return [f'"{each}"' for each in tokens] if len(tokens) <= _MOST_TOKENS else []
        length = len(token(key[1:-1]))
        starts = {each.removesuffix("*")[:length] for each in self._tokens(key)}
        return [] if not length or any(map(self.is_everywhere, starts)) else [f'"{each}" *' for each in sorted(starts)]

    def _runs(self, pattern: Pattern) -> list[list[str]]:
        """Cuts the pattern into pieces that can be spelled out, each as its alternative phrases."""
        runs: list[list[list[str]]] = [[]]
        for choices in map(self._choices, pattern[:_LONGEST_PHRASE]):
            if not choices or prod(map(len, runs[-1])) * len(choices) > _MOST_PHRASES:
                runs.append([])
            runs[-1] += [choices] if choices else []
        found = [_phrases(run) for run in runs if run]
        if len(found) == 2 and len(found[0]) * len(found[1]) <= _MOST_PHRASES:
            gap = len(pattern[:_LONGEST_PHRASE]) - sum(map(len, runs))
            return [_close_together(found[0], found[1], gap)]
        return found

    def _whole_phrases(self, terms: Iterable[Term]) -> list[str]:
        found: dict[str, None] = {}
        for pattern in (pattern for term in terms for pattern in patterns(term, self.language)):
            choices = list(map(self._choices, pattern[:_LONGEST_PHRASE]))
            if len(pattern) > _LONGEST_PHRASE or not 0 < prod(map(len, choices)) <= _MOST_PHRASES:
                return []
            found |= dict.fromkeys(_phrases(choices))
        return list(found)

    def _near(self, left: Side, right: Side, distance: int) -> str | None:
        if any(isinstance(term, Listed) and _is_long(term) for term in (*left, *right)):
            return None
        lefts, rights = self._whole_phrases(terms_of(left)), self._whole_phrases(terms_of(right))
        return _any(_close_together(lefts, rights, distance)) if len(lefts) * len(rights) <= 2 * _MOST_PHRASES else None

    def _sure_phrases(self, pattern: Pattern) -> list[str]:
        if len(pattern) > _LONGEST_PHRASE or any(key.endswith("*") for key in pattern):
            return []
        choices = [[f'"{each}"' for each in self._tokens(key) if self._is_sure(each, key)] for key in pattern]
        return _phrases(choices) if len(pattern) == 1 or prod(map(len, choices)) <= _MOST_PHRASES else []

    def _is_sure(self, plain: str, key: str) -> bool:
        """Tells whether all words with this token have this key. In Spanish, ano is also the token of año."""
        blurred = set(unaccent(LANGUAGES[self.language].own_letters, "none"))
        offered = Demand(self.language).offered_keys(Word(plain, trail="@"))  # Here it offers the fewest.
        return len(plain) < LONGEST_TOKEN and "_" not in key and blurred.isdisjoint(plain) and key in offered


def _is_long(node: Listed) -> bool:
    return len(node.watchlist.names) > _MOST_NAMES


def _phrases(choices: list[list[str]]) -> list[str]:
    return [" + ".join(words) for words in product(*choices)]


def _close_together(lefts: list[str], rights: list[str], distance: int) -> list[str]:
    return [f"NEAR({left} {right}, {distance})" for left, right in product(lefts, rights)]
