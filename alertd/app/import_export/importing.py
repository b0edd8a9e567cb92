"""`import`: tells what kind of file it was given, and takes it in."""

import json
import re
from typing import Any, BinaryIO

from alertd.app.alertd import Alertd
from alertd.app.import_export.google_alerts import read_google_alerts
from alertd.app.import_export.lists import read_list, read_table
from alertd.app.import_export.opml import read_opml
from alertd.app.import_export.subscribing import ImportResult, subscribe
from alertd.app.import_export.votes import import_votes
from alertd.app.import_export.wanted import Wanted
from alertd.base.errors import UsageError
from alertd.base.files import decode

MAX_BYTES = 256 << 20
_JSON_START = re.compile(r"""\s*(\{|\[\s*[\[\]{"])""")
_REMARK = re.compile(r"^[ \t]*(```|//|#(?!\w)|#\w+://)[^\r\n]*", re.MULTILINE)  # comments, and a pasted code fence


def import_file(app: Alertd, file: BinaryIO, name: str, user: str | None, dry_run: bool) -> ImportResult:
    try:
        text = _text(file.read(MAX_BYTES + 1))
        wanted: list[Wanted]
        if _JSON_START.match(bare := _REMARK.sub("", text)):
            documents = _json_documents(bare)
            rows = [(place, row) for place, one in documents for row in (one if isinstance(one, list) else [one])]
            if any(isinstance(row, dict) and "relevant" in row for _, row in rows):
                return import_votes(app, rows, user, dry_run)
            wanted = [*read_google_alerts([document for _, document in documents])]
        elif re.match(r"\s*<(?!https?://)", bare):
            if not re.search(r"<(\w+:)?opml\b", text, re.IGNORECASE):
                raise UsageError("this is a page or a feed, not OPML; `alertd add URL` follows one")
            wanted = [*read_opml(text)]
        else:
            wanted = list(read_table(text) if name.lower().endswith((".csv", ".tsv")) else read_list(bare))
        if not wanted:
            raise UsageError("found no feed, query or vote in it")
        return subscribe(app, wanted, user, dry_run)
    except RecursionError:
        raise UsageError(f"{name}: the JSON is nested too deeply") from None
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _text(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise UsageError(f"larger than {MAX_BYTES >> 20} MB; split it")
    text = decode(content)
    if text is None or "\0" in text or text.startswith("{\\rtf"):
        raise UsageError("this is not plain text; unpack an archive, or save a document as text or CSV")
    return text


def _json_documents(text: str) -> list[tuple[str, Any]]:
    """One document, or one a line."""
    decoder, documents, line, end = json.JSONDecoder(), [], 1, 0
    while start := re.compile(r"\S").search(text, end):
        line += text.count("\n", end, start.start())
        try:
            document, end = decoder.raw_decode(text, start.start())
        except ValueError as error:
            raise UsageError(f"not valid JSON: {error}") from None
        documents.append((f"line {line}", document))
        line += text.count("\n", start.start(), end)
    return documents
