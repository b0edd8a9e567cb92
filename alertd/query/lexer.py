"""Cuts a query into operators, fields, words and phrases, forgiving what keyboards and pasting do to them."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from alertd.base.errors import QueryError
from alertd.query.tree import FILTER_FIELDS, TEXT_FIELDS
from alertd.text.words import without_invisibles

FARTHEST = 1000

_FIELDS = {name: name for name in (*TEXT_FIELDS, *FILTER_FIELDS, "case")}
_FIELDS |= {"intitle": "title", "intext": "text", "inurl": "url"}
_FIELDS_FOR_THE_REST = {"allintitle": "title", "allintext": "text", "allinurl": "url"}
_KINDS = {"AND": "&", "&&": "&", "OR": "|", "NOT": "-"}

_QUOTES = '"“”„‟«»＂「」『』″〝〞'
_SINGLE = "'‘’‚‹›`´《》"
_BLANK = r"\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_STOP = rf"\s()（）|｜{_QUOTES}"
_DASHES = "-‐‑–—−－"
_LEXEME = re.compile(
    rf"""[{_BLANK}]*+(?:
        [{_QUOTES}](?P<phrase>[^{_QUOTES}]*+)[{_QUOTES}]
      | [{_SINGLE}]{{1,2}}(?P<single>(?=[.\#@$]?\w)[^{_QUOTES}\n]{{1,200}}?(?<=\S))[{_SINGLE}]{{1,2}}+(?!\w)
        (?!(?<=s.)[ ][\w ]{{1,200}}(?<=\w)[{_SINGLE}](?!\w))  # The first mark of ‘farmers’ union’ closes nothing.
      | (?P<open>[(（]) | (?P<close>[)）]) | (?P<bar>[|｜]++) | (?P<quote>[{_QUOTES}])
      | (?P<minus>[{_DASHES}]++|!)(?=[^\s)）|])
      | [+]?(?P<list>(?ai:list)[:：](?!:)[ ]?(?:[{_QUOTES}][^{_QUOTES}]*+[{_QUOTES}]|[^{_STOP}]*+))
      | [+]?(?P<field>(?ai:{"|".join(_FIELDS | _FIELDS_FOR_THE_REST)}))[:：](?!:)
      | AROUND[ ]?\((?P<around>[^)]{{0,9}})\)
      | (?P<word>[^{_STOP}]++)
    )""",
    re.VERBOSE,
)
_FILTER_VALUE = re.compile(rf"(?!(?ai:list)[:：])[^{_STOP}]+")
_LOOKS_LIKE_A_FIELD = re.compile(r"[+]?([A-Za-z][A-Za-z_]+):(?!//|:)")
_COMPARISON = re.compile(r"(?:[<>]=?|[≤≥]|[=!]=|=[<>])\s*[$€£]?\.?\d|[<>]=|[≤≥]")
_LOOKS_LIKE_NEAR = re.compile(r"NEAR(?:/|\d*$)|(?i:near)/\d+$")


class Lexeme(NamedTuple):
    kind: str  # w word, p phrase, l list, f field, ~ NEAR, & AND, | OR, - NOT, or a bracket
    text: str
    start: int
    end: int


def lex(query: str) -> list[Lexeme]:
    lexemes: list[Lexeme] = []
    position = depth = 0
    unclosed: list[int] = []  # the depths at which an `allintitle:` still runs
    while match := _LEXEME.match(query, position):
        group = match.lastgroup or ""
        (start, position), text = match.span(group), match[group]
        if group == "word":
            lexemes += _word(query, text, start, position)
        elif group == "field":
            lexemes += _field(query, text.lower(), start, position + 1)
            position = lexemes[-1].end
            unclosed += [depth] * (lexemes[-1].kind == "(")
        else:
            while group == "close" and unclosed and unclosed[-1] == depth:
                lexemes.append(Lexeme(")", "", start, start))
                unclosed.pop()
            depth += (group == "open") - (group == "close")
            lexemes.append(_sign(query, group, text, start, position))
            position = match.end()
    return lexemes + [Lexeme(")", "", len(query), len(query))] * len(unclosed)


def _sign(query: str, group: str, text: str, start: int, end: int) -> Lexeme:
    if group == "quote":
        raise QueryError("This quotation mark is never closed", query, start + 1, 'Write a phrase as "interest rate".')
    if group == "around":
        return _near(query, text, query.rindex("AROUND", 0, start), end + 1)
    if group == "list":
        return Lexeme("l", without_invisibles(text[len("list:") :]).strip(_QUOTES + " ,"), start, end)
    if group not in ("phrase", "single"):
        return Lexeme({"open": "(", "close": ")", "bar": "|", "minus": "-"}[group], text, start, end)
    if query.startswith("~", end + 1):
        raise QueryError("A phrase takes no ~", query, end + 2, "For words close together, write apple NEAR/3 lawsuit.")
    return Lexeme("p", text, start - 1, end + 1)


def _field(query: str, name: str, start: int, end: int) -> Iterator[Lexeme]:
    if name in _FIELDS_FOR_THE_REST:
        yield Lexeme("f", _FIELDS_FOR_THE_REST[name], start, end)
        yield Lexeme("(", "", start, end)
        return
    yield Lexeme("f", _FIELDS[name], start, end)
    # An address may hold what elsewhere is an operator: url:-beta, site:localhost:8080.
    if _FIELDS[name] in FILTER_FIELDS and (value := _FILTER_VALUE.match(query, end)):
        yield Lexeme("w", value[0], *value.span())


def _word(query: str, text: str, start: int, end: int) -> list[Lexeme]:
    """Returns a word's lexemes. Bare punctuation has none, as in Johnson & Johnson."""
    if not text.isascii():
        text = without_invisibles(text)
    if kind := _KINDS.get(text if text.isascii() else unicodedata.normalize("NFKC", text)):
        return [Lexeme(kind, text, start, end)]
    if _LOOKS_LIKE_NEAR.match(text):
        return [_near(query, text.removeprefix("NEAR/") if text.startswith("NEAR/") else "", start, end)]
    if not text.isalnum():
        _refuse_comparison(query, start, end)
        _refuse_unknown_field(query, text, start, end)
        if not text.strip(_DASHES) and not query[end : end + 80].strip():
            return [Lexeme("-", text, start, end)]
        if all(sign in "+~=<>" or (sign != "*" and unicodedata.category(sign)[0] == "P") for sign in text):
            return []
    return [Lexeme("w", text, start, end)]


def _near(query: str, distance: str, start: int, end: int) -> Lexeme:
    if not (distance.isdecimal() and len(distance) < 9 and int(distance) <= FARTHEST):
        hint = f'Write NEAR/3 for at most three words between (up to {FARTHEST}), or "near" for the word.'
        raise QueryError("NEAR needs capitals and a number", query, start + 1, hint)
    return Lexeme("~", distance, start, end)


def _refuse_comparison(query: str, start: int, end: int) -> None:
    if (match := _COMPARISON.search(query, start, end + 8)) and match.start() < end:
        hint = (
            'Name the words that such items hold, as in critical OR "cvss 9" OR "cvss 10". '
            "To find the text itself, put it in quotation marks."
        )
        raise QueryError("A query cannot compare numbers", query, match.start() + 1, hint)


def _refuse_unknown_field(query: str, text: str, start: int, end: int) -> None:
    if not (match := _LOOKS_LIKE_A_FIELD.match(text)):
        return
    nearest = get_close_matches(match[1].lower(), [*_FIELDS, "list"], n=1, cutoff=0.75)
    is_prose = match.end() == len(text) and not query[end : end + 1].strip()  # Breaking: news
    if nearest or not is_prose:
        fields = ", ".join(f"{name}:" for name in dict.fromkeys([*_FIELDS.values(), "list"]))
        advice = f"Did you mean {nearest[0]}:?" if nearest else f"The fields are {fields}."
        hint = f"{advice} To find the words themselves, put them in quotation marks."
        raise QueryError(f"There is no field {match[1][:40]}:", query, start + 1, hint)
