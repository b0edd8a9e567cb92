"""Reads the entries of BibTeX, RIS, PubMed and EndNote files as items."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from alertd.domain.item import Item
from alertd.sources.feeds.prose import guessed_text, guessed_title

Report = Callable[[str], None]

_BIBTEX_ENTRY = re.compile(r"^[ \t]*@[ \t]*[A-Za-z]+[ \t]*[{(][^,=\n]*\s*,\s*[\w-]+\s*=", re.MULTILINE)
_RIS_START = re.compile(r"^[ \t]*TY[ \t]+[-–—][ \t]*[A-Za-z]+[ \t]*$", re.MULTILINE)
_RIS_TAG = re.compile(r"^[ \t]*([A-Z][A-Z0-9])[ \t]+[-–—](?:[ \t]+|$)", re.MULTILINE)
_RIS_END = re.compile(r"^ER  - .*", re.MULTILINE)
# PubMed's and EndNote's files are RIS with other tags. These are a pattern for their tags, and what each is in RIS.
_LIKE_RIS = {
    "PubMed's format": (
        re.compile(r"^([A-Z]{2,4}) {0,2}- ", re.MULTILINE),
        {"PMID": "TY", "TI": "TI", "AB": "AB", "OT": "KW", "AID": "DO", "LID": "DO"},
    ),
    "EndNote's format": (
        re.compile(r"^%(\S) ", re.MULTILINE),
        {"0": "TY", "T": "TI", "X": "AB", "K": "KW", "R": "DO", "U": "UR"},
    ),
}
_STARTS = {
    "RIS": _RIS_START,
    "BibTeX": _BIBTEX_ENTRY,
    "PubMed's format": re.compile(r"^PMID- \d+$", re.MULTILINE),
    "EndNote's format": re.compile(r"^%0 [A-Z][A-Za-z ]+\n%\S ", re.MULTILINE),
}
_TEX_WORD = re.compile(r"(?:\\(?:[cvuHkrdbijoOlL]|ss) |\S)+")  # The space after such a macro is within the word.
_TEX_SIGNS = re.compile(r"[\\$~]|--|``|''")

# Their own warnings would repeat those that are reported.
logging.getLogger("bibtexparser").setLevel(logging.ERROR)
logging.getLogger("pylatexenc").setLevel(logging.ERROR)


def bibliography_format(text: str) -> str | None:
    """Names the format of the entries that the text holds, if it holds any."""
    lines = _in_lines(text)
    return next((name for name, start in _STARTS.items() if start.search(lines)), None)


def read_bibliography(text: str, report: Report) -> Iterator[Item]:
    """Yields each entry's title, abstract and keywords, with further links in `guid`. It may have only a link."""
    kind, text = bibliography_format(text), _in_lines(text)
    if kind in _LIKE_RIS:
        text = _as_ris(text, *_LIKE_RIS[kind])
    for place, item in (_bibtex_entries if kind == "BibTeX" else _ris_entries)(text, report):
        if item.title or item.text or item.url:
            yield item
        else:
            report(f"{place}: it has no title, abstract or address")


def _bibtex_entries(text: str, report: Report) -> Iterator[tuple[str, Item]]:
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import Entry, ParsingFailedBlock

    for block in parse_string(text).blocks:
        place = f"line {(block.start_line or 0) + 1}"
        # An entry that only repeats a key or a field is whole all the same.
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if isinstance(entry, Entry):
            fields = {field.key.lower(): str(field.value) for field in entry.fields}
            yield place, _bibtex_item(fields if entry is block else {k: v.strip('"') for k, v in fields.items()})
        elif entry is None:
            report(f"{place}: this entry cannot be read; look for a missing bracket or quote")


def _bibtex_item(fields: Mapping[str, str]) -> Item:
    def link(name: str) -> str:
        return re.sub(r"\\url|[\\{}\s]", "", fields.get(name, ""))

    is_arxiv = "arxiv" in f"{fields.get('archiveprefix')} {fields.get('eprinttype')}".lower()
    preprint = f"https://arxiv.org/abs/{link('eprint')}" if is_arxiv and link("eprint") else ""
    published = link("howpublished") if link("howpublished").startswith("http") else ""
    title = ": ".join(filter(None, (fields.get("title") or fields.get("booktitle"), fields.get("subtitle"))))
    text = "\n".join(_from_tex(fields.get(name, "")) for name in ("abstract", "keywords"))
    return _item(_from_tex(title), text, [link("url"), published, preprint], link("doi"))


def _from_tex(text: str) -> str:
    """Converts word by word, since the library is slow and most words hold no TeX."""
    words = (_word_from_tex(word) if _TEX_SIGNS.search(word) else word for word in _TEX_WORD.findall(text))
    return " ".join(" ".join(words).replace("{", "").replace("}", "").split())


@lru_cache(4096)
def _word_from_tex(word: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    # In a bibliography, a bare % or & is that sign, and no comment or column.
    escaped = re.sub(r"(?<!\\)([%&])", r"\\\1", word)
    with suppress(Exception):  # The library trips over some macros, and raises no error of its own then.
        return str(LatexNodes2Text().latex_to_text(escaped + "}" * (word.count("{") - word.count("}"))))
    return word


def _as_ris(text: str, tag: re.Pattern[str], names: Mapping[str, str]) -> str:
    _, *pieces = tag.split(text)
    fields = ((names.get(name), " ".join(value.split())) for name, value in zip(pieces[::2], pieces[1::2], strict=True))
    # PubMed lists the publisher's own number under the same tags as the DOI.
    kept = ((name, value) for name, value in fields if name and not value.endswith("[pii]"))
    return "\n".join(f"{name}  - {value}" for name, value in kept)


def _ris_entries(text: str, report: Report) -> Iterator[tuple[str, Item]]:
    import rispy

    # The library wants exact spacing, and drops an entry that lacks its last line.
    regular = _RIS_END.sub("", _RIS_TAG.sub(r"\1  - ", text))
    ended = re.sub(r"^(?=TY  - )", "ER  - \n", regular, flags=re.MULTILINE) + "\nER  - \n"
    for number, fields in enumerate(rispy.loads(ended), 1):
        title = _first(fields, "title", "primary_title", "translated_title", "short_title")
        abstract = _first(fields, "abstract", "notes_abstract")
        words = f"{abstract}\n{', '.join(fields.get('keywords', ()))}"
        yield f"entry {number}", _item(title, words, fields.get("urls", []), _first(fields, "doi"))


def _first(fields: Mapping[str, Any], *names: str) -> str:
    return next((str(fields[name]) for name in names if fields.get(name)), "")


def _item(title: str, text: str, links: list[str], doi: str) -> Item:
    number = re.search(r"10\.\d{4,9}/\S+", doi)
    names = [
        *(link for link in links if link.startswith("http")),
        *([f"https://doi.org/{number[0]}"] if number else []),
    ]
    return Item(url="".join(names[:1]), title=guessed_title(title), text=guessed_text(text), guid=" ".join(names[1:]))


def _in_lines(text: str) -> str:
    """Evens out line ends, the spaces of pasted text, and the byte order marks of files that were joined."""
    return text.replace("\ufeff", "").replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
