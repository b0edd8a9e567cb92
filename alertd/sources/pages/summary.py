"""Reads what a single page is about: its title, its text and the other addresses that it goes by."""

from importlib.util import find_spec

from alertd.base.decoding import decode
from alertd.sources.feeds.prose import guessed_text, guessed_title
from alertd.text.html import parse_html, text_of

_TITLES = ("citation_title", "dc.title", "og:title")
_ABSTRACTS = ("citation_abstract", "dc.description", "og:description", "description")


def summarise_page(body: bytes, content_type: str) -> tuple[str, str, list[str]]:
    """Returns the title, the text and the addresses. The `fulltext` extra finds the text better, but is not needed."""
    page = parse_html(decode(body, content_type))
    declared = {
        (meta.attributes.get("name") or meta.attributes.get("property") or "").lower(): meta.attributes["content"] or ""
        for meta in page.css("meta[content]")
    }
    heading = page.css_first("title") or page.css_first("h1")
    title = next(filter(None, map(declared.get, _TITLES)), heading.text() if heading else "")
    abstract = guessed_text(next(filter(None, map(declared.get, _ABSTRACTS)), ""))
    addresses = [link.attributes["href"] or "" for link in page.css("link[href][rel=canonical i]")[:1]]
    addresses += [f"https://doi.org/{declared['citation_doi']}"] if declared.get("citation_doi") else []
    text = ""
    if find_spec("trafilatura"):
        from alertd.sources.pages.article import article_text

        text = article_text(body, content_type)
    if not text and page.body:
        page.strip_tags(["nav", "aside", "footer", "form"])
        parts = page.css("article") or page.css("main") or [page.body]
        text = max(map(text_of, parts), key=len)
    # The opening says most to a model, and a paper's page begins with its authors and menus.
    if abstract and (declared.get("citation_title") or abstract[:80] not in text):
        text = f"{abstract}\n{text}"
    return guessed_title(title), text.strip(), addresses
