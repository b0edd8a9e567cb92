"""Says in plain words how a query was read."""

from alertd.query.tree import DEFAULT_FIELDS, And, Filter, Listed, Near, Node, Not, Or, Side, Term

_PLACES = {"title": "in the title", "text": "in the text", "author": "in the author's name", "tag": "in a tag"}
_FILTERS = {
    "site": "from the site {}",
    "url": "with “{}” in its address",
    "source": "from the source {}",
    "lang": "in the language {}",
}


def reading(node: Node) -> str:
    match node:
        case Listed() if node.is_filter:
            return _FILTERS[node.fields[0]].replace("“{}”", "{}").format(f"({_any_name(node)})")
        case Term() | Listed():
            return _term(node)
        case Filter():
            return _FILTERS[node.field].format(node.value)
        case Not():
            return f"not {_grouped(node.operand)}"
        case Near():
            return " and ".join(f"{_side(a)} {_distance(distance)} {_side(b)}" for a, b, distance in node.links())
        case _:
            return (" and " if isinstance(node, And) else " or ").join(map(_grouped, node.operands))


def _grouped(node: Node) -> str:
    return f"({reading(node)})" if isinstance(node, And | Or | Near) else reading(node)


def _side(terms: Side) -> str:
    return f"({' or '.join(map(_term, terms))})" if len(terms) > 1 else _term(terms[0])


def _distance(distance: int) -> str:
    return f"at most {distance} word{'s' * (distance != 1)} from" if distance else "next to"


def _any_name(node: Listed) -> str:
    count = len(node.watchlist.names)
    return f"{f'any of the {count:,} names' if count > 1 else 'the name'} on the list {node.watchlist.name}"


def _words(term: Term) -> str:
    text = " ".join(term.text.split())
    if term.quoted:
        return f"“{text}”"
    if len(term.slots) == 1 and term.slots[0].prefix:
        return f"a word that starts with “{term.slots[0].word.written}”"
    return f"the word “{text}”" if text.lower() in ("and", "or", "not") else text


def _term(term: Term | Listed) -> str:
    said = _words(term) if isinstance(term, Term) else _any_name(term)
    if term.cased:
        said += " with these capitals"
    return said if term.fields == DEFAULT_FIELDS else f"{said} {_PLACES[term.fields[0]]}"
