"""Finds the operators of Google's query language that alertd would not honour."""

import re
from collections.abc import Collection, Iterator

from alertd.base.errors import UsageError
from alertd.base.wording import shorten

_PHRASE = re.compile(r'(?<!:)["“”„][^"“”„]*["“”„]')
_OPERATOR = re.compile(
    r"""(?<![^\s(|-]) (?:
        (?P<range> [^\s().]{0,3}\d[\d.,]*[^\s().]{0,3}\.\.(?!\.)[^\s()]* | \.\.[^\s().]{0,3}\d[^\s()]* )
      | source: (?!list:) (?P<source> "[^"]*" | [^\s()]+ )
      | (?P<synonyms> ~\w+ )
      | (?P<field> (?: filetype | ext | before | after | daterange | related | link | cache | info | define | loc
                     | location | inanchor | allinanchor ) : (?: "[^"]*" | [^\s()]+ ) )
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def check_operators(query: str, source_names: Collection[str]) -> None:
    """Raises a UsageError that names each such operator, with what to write instead. `source_names` are case-folded."""
    if operators := list(_unhonoured(query, source_names)):
        raise UsageError(f"alertd cannot honour {'; '.join(operators)} in: {shorten(query, 200)}")


def _unhonoured(query: str, source_names: Collection[str]) -> Iterator[str]:
    for found in _OPERATOR.finditer(_PHRASE.sub(" ", query)):
        if found["range"]:
            yield f"the number range {found[0]} (name the numbers, joined by OR)"
        elif found["synonyms"]:
            yield f"the synonyms {found[0]} (name them, joined by OR)"
        elif found["field"]:
            yield f"{found[0]} (leave it out)"
        elif found["source"].strip('"').casefold() not in source_names:
            yield f"{found[0]} (here that names a source in the config; for a publisher, write site: and its domain)"
