"""Reads arXiv's plain-text mailing, in which each paper is a record that ends with its link."""

import re
import unicodedata
from dataclasses import replace

from alertd.domain.item import Item
from alertd.sources.links import clean_link

_RECORD_END = re.compile(r"^\\\\ *\( *(https?://[^\s,]+)[^)\n]*\)$", re.MULTILINE)
_MARK = re.compile(r"^\\\\$", re.MULTILINE)
_TITLE = re.compile(r"^Title: ", re.MULTILINE)
_FIELD = re.compile(r"^([A-Z][\w-]{1,20}): +", re.MULTILINE)
_NUMBER = re.compile(r"^arXiv:\S+", re.MULTILINE)
_LETTER = r"(?:[A-Za-z]|\\[ij](?![A-Za-z]) ?)"
_ACCENT = (
    rf"""\\[`'^"~=.] ?(?:{_LETTER}|\{{{_LETTER}\}})|\\[cvuHkrdb](?: {_LETTER}|\{{{_LETTER}\}})"""
    r"|\\(?:ss|[oOlLi]|aa|AA|ae|AE|oe|OE|dj|DJ)(?![A-Za-z])(?:\{\})?|\\[%&#_]"
)
_TEX = re.compile(rf"\{{(?:{_ACCENT})\}}|{_ACCENT}")


def split_papers(letter: Item) -> tuple[list[Item], str]:
    """Returns the mailing's papers, and the text that belongs to none. Any other mail has no papers."""
    papers, rest, start = [], [], 0
    for end in _RECORD_END.finditer(letter.text) if "\\\\" in letter.text else ():
        pieces, start = _MARK.split(letter.text[start : end.start()]), end.end()
        at = next((at for at, piece in enumerate(pieces) if at and _TITLE.search(piece)), len(pieces))
        rest += pieces[:at]
        if pieces[at:]:
            papers.append(_paper(letter, pieces[at], "\n".join(pieces[at + 1 :]), clean_link(end[1])))
    lines = "\n".join([*rest, letter.text[start:]]).splitlines() if papers else []
    return papers, "\n".join(line for line in lines if re.search(r"\w", line))


def _paper(letter: Item, head: str, abstract: str, url: str) -> Item:
    """Makes an item of one paper.

    The fields' names are left out of the text, where "Comments" or "Authors" would match in every paper.
    """
    _, *named = _FIELD.split(head)
    fields = {name: _plain(value) for name, value in zip(named[::2], named[1::2], strict=True) if name != "Date"}
    title, authors = fields.pop("Title", ""), fields.get("Authors") or fields.get("Author") or letter.author
    paragraphs = map(_plain, abstract.split("\n  "))
    text = "\n".join(filter(None, [*paragraphs, *fields.values(), *_NUMBER.findall(head)]))
    return replace(letter, url=url, title=title, text=text, author=authors, tags=fields.get("Categories", "").split())


def _plain(text: str) -> str:
    """Joins wrapped lines, and turns TeX's accents into letters. Formulas stay as they were written."""
    text = " ".join(text.split())
    return _TEX.sub(_letter, text) if "\\" in text else text


def _letter(accent: re.Match[str]) -> str:
    from pylatexenc.latex2text import LatexNodes2Text  # It is slow to load, and most mail has no TeX.

    return unicodedata.normalize("NFC", LatexNodes2Text().latex_to_text(accent[0])) or accent[0]
