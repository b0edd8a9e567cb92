"""Proposes selectors for a page's list of links: the repeated element whose links read most like headlines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from alertd.sources.links import page_link
from alertd.sources.pages.html_list import HEADINGS, read_html_list
from alertd.text.html import text_of

MIN_ITEMS = 2
_TRIED = 8  # This many of the best groups of siblings are turned into selectors.
_DEPTH = 8  # An item lies at most this many levels above its link.
_HEADLINE_BYTES = 60  # A longer headline counts for no more. Bytes are fair to scripts with few signs to a word.
_PROSE = 600  # An element with more characters of its own around a link is running text.
_MENU_TAGS = frozenset({"nav", "footer", "aside", "menu"})
_MENU_NAMES = re.compile(
    r"(?:(?:site|page|main|top|sub|global)[-_]?)?"
    r"(?:nav(?:bar|igation)?|menu|footer|sidebar|breadcrumbs?|pagination|pager|social|cookies?|contentinfo|banner)",
    re.I,
)
# A name with a number or a state in it belongs to one item, or to one build of the site.
_LASTING_NAME = re.compile(r"(?!(?:active|current|first|last|odd|even)$)[A-Za-z][A-Za-z_-]*")


class _Headline(NamedTuple):
    weight: int
    link: str
    text: str
    node: LexborNode


def propose_select(page: LexborHTMLParser, url: str) -> dict[str, str] | None:
    """Returns a `select` table, or None if the page has no list of links outside its menus."""
    headlines, groups = _survey(page, url)

    def worth(nodes: Sequence[LexborNode]) -> float:
        """Multiplies the headlines' total weight by the mean weight, which menus and repeated links bring down."""
        found = [headlines[node.mem_id] for node in nodes if node.mem_id in headlines]
        weights = {one.text: one.weight for one in {one.link: one for one in found}.values()}
        linked = sum(node.css_first("a[href]") is not None for node in nodes)
        return sum(weights.values()) ** 2 / linked if len(weights) >= MIN_ITEMS else 0

    best_groups = sorted(groups, key=worth, reverse=True)[:_TRIED]
    selectors = dict.fromkeys(selector for group in best_groups for selector in _selectors(group))
    item = max(selectors, key=lambda selector: worth(page.css(selector)), default=None)
    if item is None or not worth(nodes := page.css(item)):
        return None
    return _with_title(page, url, item, [(node, headlines[node.mem_id]) for node in nodes if node.mem_id in headlines])


def _survey(page: LexborHTMLParser, url: str) -> tuple[dict[int, _Headline], list[list[LexborNode]]]:
    """Returns the best headline within each element, and the groups of like siblings that hold headlines."""
    headlines: dict[int, _Headline] = {}
    groups: dict[tuple[int, str | None], list[LexborNode]] = defaultdict(list)
    for anchor in page.css("a[href]"):
        line = list(_upwards(anchor))
        link = page_link(anchor.attributes["href"] or "", url)
        if not link or any(map(_is_menu, line)):
            continue
        for node, parent in islice(pairwise(line), _DEPTH):
            if node.tag == "p" and len(node.text(deep=False)) > _PROSE:
                break
            if node.mem_id not in headlines:
                groups[parent.mem_id, node.tag].append(node)
                heading = node.css_first(HEADINGS)
                headlines[node.mem_id] = _headline(link, heading or anchor, bonus=heading is not None)
            if (own := _headline(link, anchor)).weight > headlines[node.mem_id].weight:
                headlines[node.mem_id] = own
    return headlines, [group for group in groups.values() if len(group) >= MIN_ITEMS]


def _headline(link: str, node: LexborNode, bonus: bool = False) -> _Headline:
    text = " ".join(text_of(node).split())
    return _Headline(min(len(text.encode(errors="replace")), _HEADLINE_BYTES) + 20 * bonus, link, text, node)


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.tag != "html":
        yield node
        node = node.parent


def _is_menu(node: LexborNode) -> bool:
    """Tests for a menu around the list. An item's own header and footer belong to it."""
    if node.tag in _MENU_TAGS or node.tag == "header":
        return node.tag in ("nav", "menu") or not any(one.tag in ("article", "li", "main") for one in _upwards(node))
    names = " ".join(node.attributes.get(name) or "" for name in ("class", "id", "role")).split()
    return node.tag != "body" and any(map(_MENU_NAMES.fullmatch, names))


def _selectors(group: Sequence[LexborNode]) -> Iterator[str]:
    """Yields selectors that find the group, from those that say most about the items themselves."""
    classes = Counter(name for node in group for name in _classes(node))
    own = f"{group[0].tag}" + "".join(f".{name}" for name, count in classes.most_common(1) if 2 * count > len(group))
    if "." in own or own == "article":
        yield own
    path = exact = own
    for ancestor in islice(_upwards(group[0].parent), _DEPTH):
        name = _name(ancestor)
        yield from (f"{name} > {path}", f"{name} > {exact}")
        plain = name == ancestor.tag and "class" not in ancestor.attributes
        path, exact = f"{ancestor.tag} > {path}", f"{name}{':not([class])' * plain} > {exact}"


def _classes(node: LexborNode) -> list[str]:
    return [name for name in (node.attributes.get("class") or "").split() if _LASTING_NAME.fullmatch(name)]


def _name(node: LexborNode) -> str:
    if _LASTING_NAME.fullmatch(node.id or ""):
        return f"#{node.id}"
    return f"{node.tag}" + "".join(f".{name}" for name in _classes(node)[:1])


def _with_title(
    page: LexborHTMLParser, url: str, item: str, headlines: Sequence[tuple[LexborNode, _Headline]]
) -> dict[str, str]:
    """Adds a `title` selector where an item's first link is not its headline, but a category or "Read more"."""
    wanted = {headline.text for _, headline in headlines}
    places = Counter(place for node, headline in headlines for place in _places(node, headline.node))
    tables = [{"item": item}, *({"item": item, "title": place} for place, _ in places.most_common(3))]
    return max(tables, key=lambda select: sum(one.title in wanted for one in read_html_list(page, url, select).items))


def _places(item: LexborNode, headline: LexborNode) -> Iterator[str]:
    """Yields selectors for a headline within its item."""
    yield f"{headline.tag}" + "".join(f".{name}" for name in _classes(headline)[:1])
    if headline.mem_id != item.mem_id and (parent := headline.parent) and parent.parent:
        position = [sibling.mem_id for sibling in parent.parent.iter() if sibling.is_element_node].index(parent.mem_id)
        which = "".join(f".{name}" for name in _classes(parent)[:1]) or f":nth-child({position + 1})"
        yield f"{parent.tag}{which} > {headline.tag}"
