"""Reads a file or pasted text as examples, telling its format by its content."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import IO

from alertd.app.import_export.entries import SourceEntry
from alertd.app.import_export.plain_lists import read_list
from alertd.base.decoding import decode
from alertd.base.errors import AlertdError, UsageError
from alertd.base.tables import read_table
from alertd.domain.item import Item
from alertd.jobs.functions import pack_bytes, unpack_entries
from alertd.polling.mail_parsing import parse_mails
from alertd.sources import files
from alertd.sources.bibliography import Report, bibliography_format, read_bibliography
from alertd.sources.feeds.parsing import unpacked
from alertd.sources.feeds.prose import plain_text
from alertd.sources.mail.mbox import read_mbox
from alertd.text.html import parse_html
from alertd.workspace.workspace import Workspace

MAX_BYTES = 64 << 20
_LONGEST_TITLE = 250
_BINARY = "this is not text; save a PDF or a document as plain text, or give its address or DOI"
_DIVIDER = re.compile(r"^[ \t]*-{3,}[ \t]*$", re.MULTILINE)
_REMARK = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```.*", re.MULTILINE)
_DOI = re.compile(r"(?<!\S)(?:doi:\s*)?(10\.\d{4,9}/\S*[^\s.,;])", re.IGNORECASE)
_ARXIV = re.compile(r"(?<!\S)arxiv:\s*(\S*\d)", re.IGNORECASE)
_NEXT_ADDRESS = re.compile(r"(?<![^\s,;])(https?://[^\s,;]+)[ \t,;]+(?=https?://)")
_FEED = re.compile(r"<(?:\w+:)?(?:rss|feed|rdf)\b", re.IGNORECASE)
_OPML = re.compile(r"<(?:\w+:)?opml\b", re.IGNORECASE)
_BOOKMARKS = re.compile(r"\s*<!DOCTYPE NETSCAPE-Bookmark", re.IGNORECASE)
_PAGE = re.compile(r"<(?:!doctype|html|head|title|body|article|div|p|h1)[\s>]", re.IGNORECASE)
# The headings of the columns for an item's url, title and text, as alertd and reference managers write them.
_COLUMNS = (("url", "link", "address", "doi"), ("title", "article title"), ("text", "abstract", "abstract note"))


def read_examples(workspace: Workspace, file: IO[bytes], name: str, report: Report) -> list[Item]:
    """Returns the documents in a file. One that is only an address has no words yet. What is wrong is reported."""
    try:
        if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise UsageError(f"it is larger than {MAX_BYTES >> 20} MB; split it")
        if not content.strip():
            raise UsageError("it is empty")
        found = list(_documents(workspace, unpacked(content), name, lambda problem: report(f"{name}: {problem}")))
        if not found:
            raise UsageError("found no example in it")
    except (AlertdError, OSError, EOFError, zlib.error) as error:
        report(f"{name}: {error}")
        return []
    return found


def as_address(typed: str) -> str | None:
    """Returns the address that a word stands for: itself, or the page of a DOI or an arXiv number."""
    entries = list(read_list(_with_addresses(typed)))
    return entries[0].url if len(entries) == 1 and isinstance(entries[0], SourceEntry) else None


def page_item(workspace: Workspace, body: bytes, content_type: str) -> Item:
    """Reads a web page, in a process whose time is limited. Its other addresses are in `guid`."""
    page = workspace.jobs.local.run("summarise", {"body": pack_bytes(body), "content_type": content_type})
    return Item(title=page["title"], text=page["text"], guid=" ".join(page["addresses"]))


def text_item(text: str) -> Item:
    """Takes a short first line for the title, and a line that is only an address for the document's own."""
    lines = plain_text(text).splitlines()
    urls = [line for line in lines if re.fullmatch(r"https?://\S+", line)]
    lines = [line for line in lines if line not in urls] or [""]
    title = lines.pop(0).lstrip("# ") if len(lines[0]) <= _LONGEST_TITLE else ""
    return Item(url=urls[0] if len(urls) == 1 else "", title=title, text="\n".join(lines))


def _documents(workspace: Workspace, content: bytes, name: str, report: Report) -> Iterator[Item]:
    kind, text = None, decode(content).replace("\r\n", "\n").replace("\r", "\n")
    with suppress(UsageError):
        kind = files.recognise(BytesIO(content))[0]
    if files.is_mail(text):
        mails = read_mbox(BytesIO(content)) if kind == "mbox" else [content]
        for number, mail in enumerate(parse_mails(workspace.jobs.local, mails, split=True), 1):
            if mail.problem:
                report(f"mail {number} {mail.problem}")
            yield from mail.items
    elif "\0" in text or text.startswith(("%PDF", "{\\rtf")):
        raise UsageError(_BINARY)
    elif bibliography_format(text):
        yield from read_bibliography(text, report)
    elif kind == "feed" and (text.lstrip().startswith("{") or _FEED.search(text[:5000])):
        feed = workspace.jobs.local.run("parse", {"body": pack_bytes(content), "url": "", "content_type": ""})
        yield from unpack_entries(feed).values()
    elif kind == "feed" and _OPML.search(text[:5000]):
        raise UsageError("this is a list of feeds, which `alertd import` takes")
    elif _BOOKMARKS.match(text):
        links = (node.attributes["href"] or "" for node in parse_html(text).css("a[href]"))
        yield from (Item(url=link) for link in links if link.startswith(("http://", "https://")))
    elif kind == "feed" and _PAGE.search(text[:5000]):
        yield page_item(workspace, content, "text/html")
    elif kind == "array" or (kind == "lines" and text.lstrip().startswith("{")):
        if re.search(r'"(?:voted|taught)_at"', text[:5000]):
            raise UsageError("these are exported votes, which `alertd import` takes")
        yield from (files.read_array if kind == "array" else files.read_lines)(BytesIO(content), report)
    else:
        text = _FENCE.sub("", text)
        rows = _rows(text) if name.lower().endswith((".csv", ".tsv")) else None
        pieces = (item for piece in _DIVIDER.split(text) if piece.strip() for item in _typed(piece))
        yield from pieces if rows is None else rows


def _rows(text: str) -> list[Item] | None:
    """Reads a table, or returns None if it has no heading that says what its columns are."""
    heading, rows = read_table(text, lambda cells: any(cell.lower() in names for names in _COLUMNS for cell in cells))
    if not heading:
        return None
    found = []
    for _, cells in rows:
        row = dict(zip(map(str.lower, heading), cells, strict=False))
        url, title, body = (next(filter(None, map(row.get, names)), "") for names in _COLUMNS)
        found.append(Item(url=as_address(url) or "", title=title, text=body))
    return [item for item in found if item != Item()]


def _typed(text: str) -> list[Item]:
    """Reads text as a list of addresses if half of its lines are such, and else as one document."""
    entries = list(read_list(_with_addresses(_REMARK.sub("", text))))
    listed = [one for one in entries if isinstance(one, SourceEntry) and len(one.title) <= _LONGEST_TITLE]
    prose = [one for one in entries if not isinstance(one, SourceEntry) and len(one.query) > _LONGEST_TITLE]
    if not listed or prose or 2 * len(listed) < len(entries):
        return [text_item(text)]
    return [Item(url=one.url) for one in listed]


def _with_addresses(text: str) -> str:
    text = _ARXIV.sub(r"https://arxiv.org/abs/\1", _DOI.sub(r"https://doi.org/\1", text))
    return _NEXT_ADDRESS.sub("\\1\n", text)
