"""Proposes selectors for a page's list of links: the repeated element whose links read most like headlines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from math import ceil, prod
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from alertd.sources.links import page_link
from alertd.sources.pages.html_list import HEADINGS, read_html_list, separate_labels
from alertd.text.html import is_hidden, text_of

MIN_ITEMS = 2
_TRIED = 8  # This many of the best groups of siblings are turned into selectors.
_DEPTH = 8  # An item lies at most this many levels above its link.
_HEADLINE_BYTES = 60  # A longer headline counts for no more. Bytes are fair to scripts with few signs to a word.
_PROSE = 600  # An element with more characters of its own around a link is running text.
_LINKS_AN_ITEM = 10  # An element with more links is rather a part of the page, and counts as several.
_CODE_BYTES = 16  # In a table, a shorter link is a number or "PDF", and another cell holds the headline.
_MOST_REPEATS = 3  # A text that more links have is an author, a category or "Read more".
_DOUBT = 0.2  # A headline counts for this much where it may be part of a menu, or differs only in its numbers.
_TITLES = f"{HEADINGS}, [class*=title i], [class*=headline i]"
_MENU_WORD = (
    r"(?:nav(?:bar|igation)?|menu|footer|sidebar|breadcrumbs?|pagination|pager|social|cookies?|contentinfo"
    r"|filters?|facets?)"
)
_MENU_NAME = re.compile(rf"(?:(?:site|page|main|top|sub|global)[-_]?)?{_MENU_WORD}", re.I)
_MENU_HINT = re.compile(rf"(?i:{_MENU_WORD})(?![a-z])")  # This finds "leftNav", but also "has-sidebar".
# A name with a number or a state in it belongs to one item, or to one build of the site.
_LASTING_NAME = re.compile(r"(?!(?:active|current|first|last|odd|even)$)[A-Za-z][A-Za-z_-]*")
_LASTING_ID = re.compile(r"[A-Za-z][A-Za-z_-]*\d{0,2}[A-Za-z_-]*")  # "col2" names a place, and "y2026" does not.


class _Headline(NamedTuple):
    weight: float
    link: str
    text: str
    node: LexborNode


def propose_select(page: LexborHTMLParser, url: str) -> dict[str, str] | None:
    """Returns a `select` table, or None if the page has no list of links outside its menus."""
    separate_labels(page)
    headlines, groups = _survey(page, url)

    def worth(nodes: Sequence[LexborNode]) -> float:
        """Multiplies the headlines' total weight by the mean weight, which menus and repeated links bring down."""
        found = [headlines[node.mem_id] for node in nodes if node.mem_id in headlines]
        weights = {one.text: one.weight for one in {one.link: one for one in found}.values()}
        worded = {re.sub(r"\d+", "", text): weight for text, weight in weights.items()}
        total = _DOUBT * sum(weights.values()) + (1 - _DOUBT) * sum(worded.values())
        linked = sum(ceil(len(node.css("a[href]")) / _LINKS_AN_ITEM) for node in nodes)
        return total**2 / linked if len(weights) >= MIN_ITEMS else 0

    best_groups = sorted(groups, key=worth, reverse=True)[:_TRIED]
    selectors = dict.fromkeys(selector for group in best_groups for selector in _selectors(group))
    item = max(selectors, key=lambda selector: worth(page.css(selector)), default=None)
    if item is None or not worth(nodes := page.css(item)):
        return None
    if not all(node.css_first("a[href]") for node in nodes):
        item += ":has(a[href])"
    return _with_title(page, url, item, [(node, headlines[node.mem_id]) for node in nodes if node.mem_id in headlines])


def _survey(page: LexborHTMLParser, url: str) -> tuple[dict[int, _Headline], list[list[LexborNode]]]:
    """Returns the best headline within each element, and the groups of like siblings that hold headlines."""
    headlines: dict[int, _Headline] = {}
    groups: dict[tuple[int, str | None], list[LexborNode]] = defaultdict(list)
    anchors = [(anchor, _words(anchor)) for anchor in page.css("a[href]")]
    repeats = Counter(text for _, text in anchors)
    chances: dict[int, float] = {}
    for anchor, text in anchors:
        line = list(_upwards(anchor))
        chances |= {node.mem_id: _chance_of_news(node) for node in line if node.mem_id not in chances}
        link, chance = page_link(anchor.attributes["href"] or "", url), prod(chances[node.mem_id] for node in line)
        if not link or not chance:
            continue
        share = chance * (_DOUBT if repeats[text] > _MOST_REPEATS else 1)
        own = _headline(link, anchor.css_first(_TITLES) or anchor, share)
        for node, parent in islice(pairwise(line), _DEPTH):
            if node.tag == "p" and len(node.text(deep=False)) > _PROSE:
                break
            if node.mem_id not in headlines:
                groups[parent.mem_id, node.tag].append(node)
                headlines[node.mem_id] = own
                if heading := node.css_first(HEADINGS):
                    headlines[node.mem_id] = _headline(link, heading, chance, bonus=20)
                elif node.tag == "tr" and all(_bytes(_words(one)) < _CODE_BYTES for one in node.css("a")):
                    headlines[node.mem_id] = _headline(link, max(node.iter(), key=lambda td: len(_words(td))), chance)
            if own.weight > headlines[node.mem_id].weight:
                headlines[node.mem_id] = own
    return headlines, [group for group in groups.values() if len(group) >= MIN_ITEMS]


def _headline(link: str, node: LexborNode, share: float, bonus: int = 0) -> _Headline:
    text = _words(node)
    return _Headline(share * (min(_bytes(text), _HEADLINE_BYTES) + bonus), link, text, node)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _words(node: LexborNode) -> str:
    return " ".join(text_of(node).split())


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.tag != "html":
        yield node
        node = node.parent


def _chance_of_news(node: LexborNode) -> float:
    """Returns 0 for a menu around the list, and 1 if nothing suggests one. An item's own header is no menu."""
    names = "" if node.tag == "body" else " ".join(node.attributes.get(key) or "" for key in ("class", "id", "role"))
    if node.tag in ("nav", "menu") or any(map(_MENU_NAME.fullmatch, names.split())):
        return 0
    if node.tag in ("header", "footer", "aside") or node.attributes.get("role") == "banner":
        around = {one.tag for one in _upwards(node)}
        if around & {"article", "li"} or (node.tag == "header" and node.css_first("h2 a, h3 a")):
            return 1
        return _DOUBT if "main" in around else 0
    return _DOUBT if is_hidden(node) or _MENU_HINT.search(names) else 1


def _selectors(group: Sequence[LexborNode]) -> Iterator[str]:
    """Yields selectors that find the group, from those that say most about the items themselves."""
    classes = Counter(name for node in group for name in _classes(node)).most_common(2)
    # A story's row may alternate with a row about it, so a class need not be that of most.
    named = [f"{group[0].tag}.{name}" for name, count in classes if 2 * count >= len(group) and count >= MIN_ITEMS]
    for own in (*named, f"{group[0].tag}"):
        yield from _paths(group[0], own)


def _paths(node: LexborNode, own: str) -> Iterator[str]:
    if "." in own or own == "article":
        yield own
    path = exact = own
    for ancestor in islice(_upwards(node.parent), _DEPTH):
        name = _name(ancestor)
        yield from (f"{name} > {path}", f"{name} > {exact}")
        plain = name == ancestor.tag and "class" not in ancestor.attributes
        path, exact = f"{ancestor.tag} > {path}", f"{name}{':not([class])' * plain} > {exact}"


def _classes(node: LexborNode) -> list[str]:
    return [name for name in (node.attributes.get("class") or "").split() if _LASTING_NAME.fullmatch(name)]


def _name(node: LexborNode) -> str:
    if _LASTING_ID.fullmatch(node.id or ""):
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
    if headline.parent and headline.parent.mem_id == item.mem_id:
        like = [sibling.mem_id for sibling in item.iter() if sibling.tag == headline.tag]
        yield f"{headline.tag}:nth-of-type({like.index(headline.mem_id) + 1})"
    elif headline.mem_id != item.mem_id and (parent := headline.parent) and parent.parent:
        position = [sibling.mem_id for sibling in parent.parent.iter() if sibling.is_element_node].index(parent.mem_id)
        which = "".join(f".{name}" for name in _classes(parent)[:1]) or f":nth-child({position + 1})"
        yield f"{parent.tag}{which} > {headline.tag}"
