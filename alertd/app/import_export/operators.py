"""Finds the operators of Google's query language that alertd would not honour."""

import re
from collections.abc import Collection, Iterator

_PHRASE = re.compile(r'(?<!:)["“”„][^"“”„]*["“”„]')
_OPERATOR = re.compile(
    r"""(?<![^\s(|-]) (?:
        (?P<range> [^\s().]{0,3}\d[\d.,]*[^\s().]{0,3}\.\.(?!\.)[^\s()]* | \.\.[^\s().]{0,3}\d[^\s()]* )
      | source: (?P<source> "[^"]*" | [^\s()]+ )
      | (?P<synonyms> ~\w+ )
      | (?P<field> (?: filetype | ext | before | after | daterange | related | link | cache | info | define | loc
                     | location | inanchor | allinanchor ) : (?: "[^"]*" | [^\s()]+ ) )
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def unhonoured_operators(query: str, source_names: Collection[str]) -> Iterator[str]:
    """Names each such operator in the query, and says what to write instead. `source_names` are case-folded."""
    for found in _OPERATOR.finditer(_PHRASE.sub(" ", query)):
        if found["range"]:
            yield f"the number range {found[0]} (name the numbers, joined by OR)"
        elif found["synonyms"]:
            yield f"the synonyms {found[0]} (name them, joined by OR)"
        elif found["field"]:
            yield f"{found[0]} (leave it out)"
        elif found["source"].strip('"').casefold() not in source_names:
            yield f"{found[0]} (here that names a source in the config; for a publisher, write site: and its domain)"
