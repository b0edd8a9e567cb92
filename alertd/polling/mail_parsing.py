"""Parses mails under the limits of the local pool. Mail is private, so it never goes to a cluster's workers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.jobs.functions import pack_bytes, unpack_item
from alertd.jobs.local import LocalRunner
from alertd.sources.mail.mime import header, parse_headers, without_attachments

BATCH_MAILS = 100
BATCH_BYTES = 1_000_000


class ParsedMail(NamedTuple):
    items: list[Item]
    problem: str = ""  # It names a mail that could not be read, and says why.


def parse_mails(runner: LocalRunner, mails: Iterable[bytes], split: bool) -> Iterator[ParsedMail]:
    """Gives a result for each mail, in order. Raises SourceError only if the pool itself does not work."""
    batch, size = list[bytes](), 0
    try:
        for whole in mails:
            raw = without_attachments(whole) if len(whole) > BATCH_BYTES else whole
            if batch and (len(batch) == BATCH_MAILS or size + len(raw) > BATCH_BYTES):
                full, batch, size = batch, [], 0
                yield from _parse(runner, full, split)
            batch.append(raw)
            size += len(raw)
    except Exception:
        yield from _parse(runner, batch, split)  # These were read before the file broke off.
        raise
    yield from _parse(runner, batch, split)


def _parse(runner: LocalRunner, mails: list[bytes], split: bool) -> list[ParsedMail]:
    if not mails:
        return []
    try:
        answer = runner.run("parse_mail", {"mails": list(map(pack_bytes, mails)), "split": split})
    except SourceError as error:
        if len(mails) > 1:
            return [parsed for raw in mails for parsed in _parse(runner, [raw], split)]
        # If a job without any mail fails too, the mail is not at fault and must not be passed.
        runner.run("parse_mail", {"mails": [], "split": split})
        return [ParsedMail([], f"{_name(mails[0])} cannot be read and is passed over: {error}")]
    return [ParsedMail(list(map(unpack_item, items))) for items in answer["items"]]


def _name(raw: bytes) -> str:
    message = parse_headers(raw)
    return f"({header(message, 'Subject')[:100]!r} from {header(message, 'From')[:100]!r})"
