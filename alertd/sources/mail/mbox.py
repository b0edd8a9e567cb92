"""Cuts an mbox file into its mails."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

_MBOX_SEPARATOR = re.compile(rb"From \S*\s+(?:\w{3},? +)?(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d?\d:\d\d|From -?\s*$")
_ESCAPED_FROM = re.compile(rb">+From ")


def read_mbox(file: str | Path | IO[bytes]) -> Iterator[bytes]:
    """Gives one mail at a time. Unlike `mailbox.mbox`, it takes a stream, and cuts no mail at its own "From "."""
    if isinstance(file, str | Path):
        with Path(file).open("rb") as opened:
            yield from read_mbox(opened)
        return
    mail = BytesIO()
    for line in (line for piece in file for line in piece.splitlines(keepends=True)):
        if _MBOX_SEPARATOR.match(line.removeprefix(BOM_UTF8)):
            if mail.getvalue().strip():
                yield mail.getvalue()
            mail = BytesIO()
        else:
            mail.write(line[1:] if _ESCAPED_FROM.match(line) else line)
    if mail.getvalue().strip():
        yield mail.getvalue()
