"""Imports a file, whose format it tells by the content."""

import re
from collections.abc import Sequence
from io import BytesIO
from typing import BinaryIO
from zipfile import is_zipfile

from alertd.app.alertd import Alertd
from alertd.app.import_export.adding import ImportResult, add_entries, choose_user
from alertd.app.import_export.entries import ImportEntry
from alertd.app.import_export.google_alerts import read_google_alerts, read_takeout
from alertd.app.import_export.opml import read_opml
from alertd.app.import_export.plain_lists import read_list, read_spreadsheet
from alertd.app.import_export.votes import import_votes
from alertd.base.decoding import decode
from alertd.base.errors import UsageError
from alertd.base.json_lines import JsonError, is_json, read_json
from alertd.sources.bibliography import bibliography_format
from alertd.sources.files import is_mail

MAX_BYTES = 256 << 20
# This finds comments, and a pasted code fence.
_REMARK = re.compile(r"^[ \t]*(```|//|#(?!\w)|#\w+://)[^\r\n]*", re.MULTILINE)


def import_file(
    app: Alertd, file: BinaryIO, name: str, user: str | None, dry_run: bool = False, search: Sequence[str] = ()
) -> ImportResult:
    """Adds what the file lists. Its topics ask the services in `search`."""
    try:
        # A Takeout ZIP may be far larger than the limit, and only a small part of it is read.
        archive = file if file.seekable() else BytesIO(_content(file))
        entries: Sequence[ImportEntry]
        if is_zipfile(archive):
            entries = read_google_alerts(read_takeout(archive), choose_user(app.roster, user).timezone)
        else:
            archive.seek(0)
            text = _text(_content(archive))
            if is_json(bare := _REMARK.sub("", text)):
                documents = [(f"line {line}", document) for line, document in read_json(bare)]
                rows = [(place, row) for place, one in documents for row in (one if isinstance(one, list) else [one])]
                if any(isinstance(row, dict) and "relevant" in row for _, row in rows):
                    return import_votes(app, rows, user, dry_run)
                entries = read_google_alerts([row for _, row in rows], choose_user(app.roster, user).timezone)
            else:
                entries = _listed(text, bare, name)
        if not entries:
            raise UsageError("found no feed, query or vote in it")
        return add_entries(app, entries, user, dry_run, search)
    except RecursionError:
        raise UsageError(f"{name}: the JSON is nested too deeply") from None
    except JsonError as error:
        raise UsageError(f"{name}: not valid JSON in line {error.line}: {error.cause}") from None
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _listed(text: str, without_remarks: str, name: str) -> Sequence[ImportEntry]:
    if kind := bibliography_format(text) or ("saved mail" if is_mail(text) else None):
        raise UsageError(f"this is {kind}, which lists no feeds; `alertd teach USER/TOPIC FILE` learns from it")
    if not re.match(r"\s*<(?!https?://)", without_remarks):
        return list(read_spreadsheet(text) if name.lower().endswith((".csv", ".tsv")) else read_list(without_remarks))
    if not re.search(r"<(\w+:)?opml\b", text, re.IGNORECASE):
        raise UsageError("this is a page or a feed, not OPML; `alertd add URL` follows one")
    return read_opml(text)


def _content(file: BinaryIO) -> bytes:
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise UsageError(f"larger than {MAX_BYTES >> 20} MB; split it")
    return content


def _text(content: bytes) -> str:
    text = decode(content)
    if "\0" in text or text.startswith("{\\rtf"):
        raise UsageError("this is not plain text or a whole ZIP; unpack an archive, or save a document as text or CSV")
    return text
