"""Describes `select`, which says where the items are in a page or a JSON document, and checks its selectors.

The selectors' libraries are imported only for a config that has a selector.
"""

from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter

MAX_SELECTOR = 2000


def _css(selector: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(_bounded(selector))
    except SelectolaxError:
        raise ValueError(f'{selector!r} is not a CSS selector, such as "ul.news li"') from None
    return selector


def _jmespath(selector: str) -> str:
    import jmespath

    try:
        _check_calls(jmespath.compile(_bounded(selector)).parsed)
    except jmespath.exceptions.ParseError as error:
        place = f"it cannot be read from column {error.lex_position + 1} on"
        raise ValueError(f'{selector!r} is not a JMESPath expression, such as "data.items": {place}') from None
    except RecursionError:
        raise ValueError("the expression is nested too deeply") from None
    return selector


def _check_calls(node: Any) -> None:
    """Refuses a wrong call of a function, which JMESPath itself notices only when data reaches it."""
    from alertd.config.json_functions import Functions

    if node["type"] == "function_expression":
        name, given = node["value"], len(node["children"])
        if name not in Functions.FUNCTION_TABLE:
            raise ValueError(f"JMESPath has no function {name}()")
        signature = Functions.FUNCTION_TABLE[name]["signature"]
        if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
            raise ValueError(f"JMESPath's {name}() takes {len(signature)} arguments, not {given}")
    for child in node["children"]:
        if isinstance(child, dict):
            _check_calls(child)


def _bounded(selector: str) -> str:
    if not selector.strip() or len(selector) > MAX_SELECTOR:
        raise ValueError(f"a selector has 1 to {MAX_SELECTOR:,} characters")
    return selector


JmesPath = Annotated[str, AfterValidator(_jmespath)]


PARTS = ("item", "id", "title", "link", "text", "date", "author", "tags", "language")


def parse_select(value: Any, type: str | None) -> dict[str, str]:
    """Checks the table against the source's type, and returns its selectors by name."""
    if type not in ("page", "json"):
        raise ValueError('select needs type = "page" or type = "json"')
    if not isinstance(value, dict):
        raise ValueError('expected a table of selectors, such as { item = "..." }')
    if unknown := [name for name in value if name not in PARTS]:
        raise ValueError(f"unknown key {unknown[0]!r}; use {', '.join(PARTS)}")
    if "item" not in value:
        raise ValueError("item is required, to say where the items are")
    # pydantic puts the key of a wrong selector into the error.
    select: dict[str, str] = _table_of(type).validate_python(value)
    if type == "json" and not select.keys() & {"id", "link"}:
        raise ValueError("an item needs an id or a link to be known by; select at least one of them")
    return select


@cache
def _table_of(type: str) -> TypeAdapter[dict[str, str]]:
    return TypeAdapter(dict[str, JmesPath] if type == "json" else dict[str, Annotated[str, AfterValidator(_css)]])
