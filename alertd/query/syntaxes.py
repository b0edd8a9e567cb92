"""Describes what the query syntax of each kind of search service can say, and how it is spelled."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Syntax(NamedTuple):
    """Describes one syntax. A feature that is empty or false is one that the service lacks, or is not known to have."""

    conjunction: str = " "
    negation: str = ""  # stands before each excluded term
    excludes_phrases: bool = True
    or_depth: float = 0  # how deep OR and AND may alternate: 1 allows (a OR b), but not (a OR (b c))
    phrases: bool = True
    prefixes: bool = False
    site: str = ""
    default_field: str = ""
    fields: Mapping[str, str] = {}
    shortest_word: int = 1
    shortest_phrase: int = 1
    longest: int = 500  # characters
    most_operators: float = math.inf  # OR and NOT together
    loose_words: bool = False  # a word finds more than itself
    loose_phrases: bool = False  # quotation marks may be ignored


SYNTAXES = {
    "google": Syntax(negation=" -", or_depth=math.inf, site="site:"),
    "boolean": Syntax(conjunction=" AND ", negation=" NOT ", or_depth=math.inf, longest=1000),
    "plain": Syntax(loose_phrases=True, longest=200),
    "words": Syntax(phrases=False, loose_words=True, longest=200),
    "algolia": Syntax(negation=" -", excludes_phrases=False),
    "arxiv": Syntax(
        conjunction=" AND ",
        negation=" ANDNOT ",
        or_depth=math.inf,
        default_field="all:",
        fields={"title": "ti:", "text": "abs:", "author": "au:"},
        longest=1000,
    ),
    "europe-pmc": Syntax(
        conjunction=" AND ",
        negation=" NOT ",
        or_depth=math.inf,
        prefixes=True,
        fields={"title": "TITLE:", "text": "ABSTRACT:", "author": "AUTH:"},
        longest=1000,
    ),
    "gdelt": Syntax(negation=" -", or_depth=1, site="domain:", shortest_word=3, shortest_phrase=5, longest=240),
    # Its limit of 256 characters must hold the qualifiers too.
    "github": Syntax(negation=" NOT ", or_depth=4, longest=220, most_operators=5),
}
