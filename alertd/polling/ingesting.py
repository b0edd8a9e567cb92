"""Takes a file's items into a source, under the same identity rules as a poll."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from alertd.base.errors import SourceError, UsageError
from alertd.deciding.intake import Intake
from alertd.domain.item import Item
from alertd.jobs.functions import pack_bytes, unpack_entries
from alertd.jobs.local import LocalRunner
from alertd.polling.admission import TURN_SIZE, admit_readings
from alertd.polling.kind import Reading
from alertd.polling.mail_identity import mail_reading
from alertd.polling.mail_parsing import parse_mails
from alertd.polling.pushed import as_readings, checked
from alertd.sources import files
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

MAX_MAIL_BYTES = 200 << 20
_BATCH_CHARACTERS = 20_000_000


@dataclass
class IngestCounts:
    read: int = 0
    new: int = 0
    decisions: int = 0
    problems: int = 0


@dataclass
class Ingestion:
    workspace: Workspace
    intake: Intake
    source: Source
    parser: LocalRunner
    report: files.Report
    progress: Callable[[int], None]

    def __post_init__(self) -> None:
        self.counts = IngestCounts()

    def take(self, stream: IO[bytes]) -> None:
        """Raises UsageError if the file cannot be read to its end. What came before that is stored."""
        try:
            kind, stream = files.recognise(stream)
            if kind == "feed":
                self._take_feed(stream.read(MAX_FEED_BYTES + 1))
            elif kind in ("mail", "mbox"):
                self._take_mail(self._mail(stream, one=kind == "mail"))
            elif kind != "empty":
                self._take_records((files.read_lines if kind == "lines" else files.read_array)(stream, self._problem))
        except (EOFError, zlib.error):
            raise UsageError("the gzip file is damaged or cut off") from None
        except UnicodeError:
            raise UsageError("it is not UTF-8 text; save it as UTF-8") from None
        except (OSError, SourceError) as error:
            raise UsageError(str(error)) from None

    def _take_feed(self, body: bytes) -> None:
        feed = self.parser.run("parse", {"body": pack_bytes(body), "url": "", "content_type": ""})
        entries = unpack_entries(feed)
        self._admit(len(entries), Reading(entries))
        if feed["flaw"]:
            self._problem(feed["flaw"])

    def _mail(self, stream: IO[bytes], one: bool) -> Iterator[list[Item]]:
        from alertd.sources.mail.mbox import read_mbox

        mails = [stream.read(MAX_MAIL_BYTES + 1)] if one else read_mbox(stream)
        parsed = parse_mails(self.parser, self._within_limit(mails), self.source.settings.split)
        for number, mail in enumerate(parsed, 1):
            if mail.problem:
                self._problem(f"mail {number} {mail.problem}")
            yield mail.items

    def _within_limit(self, mails: Iterable[bytes]) -> Iterator[bytes]:
        for number, raw in enumerate(mails, 1):
            if len(raw) > MAX_MAIL_BYTES:
                self._problem(f"mail {number}: it is larger than the limit of {MAX_MAIL_BYTES >> 20} MB")
            yield raw if len(raw) <= MAX_MAIL_BYTES else b""

    def _take_mail(self, mails: Iterator[list[Item]]) -> None:
        for batch in _batches(mails):
            self._admit(sum(map(len, batch)), mail_reading(self.workspace, self.source, batch))

    def _take_records(self, items: Iterator[Item]) -> None:
        for batch in _batches([checked(item)] for item in items):
            self._admit(len(batch), *as_readings([item for (item,) in batch]))

    def _admit(self, read: int, *readings: Reading) -> None:
        new, decisions = admit_readings(self.workspace.db, self.intake, self.source, *readings)
        self.counts.read += read
        self.counts.new += new
        self.counts.decisions += len(decisions)
        self.progress(read)

    def _problem(self, problem: str) -> None:
        self.counts.problems += 1
        self.report(problem)


def _batches(groups: Iterator[list[Item]]) -> Iterator[list[list[Item]]]:
    """Gathers groups of items, such as a mail's, into as many as one turn of the intake takes."""
    batch, items, characters = list[list[Item]](), 0, 0
    try:
        for group in groups:
            batch.append(group)
            items += len(group)
            characters += sum(len(item.text) for item in group)
            if items >= TURN_SIZE or characters > _BATCH_CHARACTERS:
                yield batch
                batch, items, characters = [], 0, 0
    except Exception:
        yield batch  # what was read before the file broke off
        raise
    yield batch
