"""`import`: tells what kind of file it was given, and takes it in."""

import re
from typing import BinaryIO

from alertd.app.alertd import Alertd
from alertd.app.import_export.google_alerts import read_google_alerts
from alertd.app.import_export.lists import read_list, read_spreadsheet
from alertd.app.import_export.opml import read_opml
from alertd.app.import_export.subscribing import ImportResult, subscribe
from alertd.app.import_export.votes import import_votes
from alertd.app.import_export.wanted import Wanted
from alertd.base.decoding import decode
from alertd.base.errors import UsageError
from alertd.base.json_lines import JsonError, is_json, read_json

MAX_BYTES = 256 << 20
_REMARK = re.compile(r"^[ \t]*(```|//|#(?!\w)|#\w+://)[^\r\n]*", re.MULTILINE)  # comments, and a pasted code fence


def import_file(app: Alertd, file: BinaryIO, name: str, user: str | None, dry_run: bool) -> ImportResult:
    try:
        text = _text(file.read(MAX_BYTES + 1))
        wanted: list[Wanted]
        if is_json(bare := _REMARK.sub("", text)):
            documents = [(f"line {line}", document) for line, document in read_json(bare)]
            rows = [(place, row) for place, one in documents for row in (one if isinstance(one, list) else [one])]
            if any(isinstance(row, dict) and "relevant" in row for _, row in rows):
                return import_votes(app, rows, user, dry_run)
            wanted = [*read_google_alerts([document for _, document in documents])]
        elif re.match(r"\s*<(?!https?://)", bare):
            if not re.search(r"<(\w+:)?opml\b", text, re.IGNORECASE):
                raise UsageError("this is a page or a feed, not OPML; `alertd add URL` follows one")
            wanted = [*read_opml(text)]
        else:
            wanted = list(read_spreadsheet(text) if name.lower().endswith((".csv", ".tsv")) else read_list(bare))
        if not wanted:
            raise UsageError("found no feed, query or vote in it")
        return subscribe(app, wanted, user, dry_run)
    except RecursionError:
        raise UsageError(f"{name}: the JSON is nested too deeply") from None
    except JsonError as error:
        raise UsageError(f"{name}: not valid JSON in line {error.line}: {error.cause}") from None
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _text(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise UsageError(f"larger than {MAX_BYTES >> 20} MB; split it")
    text = decode(content)
    if "\0" in text or text.startswith("{\\rtf"):
        raise UsageError("this is not plain text; unpack an archive, or save a document as text or CSV")
    return text
