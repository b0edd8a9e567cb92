"""Takes a file's items into a source, under the same identity rules as a poll."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from alertd.base.errors import SourceError, UsageError
from alertd.deciding.intake import Intake
from alertd.domain.item import Item
from alertd.jobs.functions import pack_bytes, unpack_entries
from alertd.jobs.local import LocalRunner
from alertd.polling.admission import TURN_SIZE, Admission, Change, admit, sort_entries, sort_mail
from alertd.polling.pushed import checked, push_checked
from alertd.sources import files
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

MAX_MAIL_BYTES = 200 << 20
_BATCH_CHARACTERS = 20_000_000


@dataclass
class Tally:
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
        self.tally = Tally()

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
        with self.intake.turn:
            self._admit(len(entries), sort_entries(self.workspace.db, self.source, entries))
        if feed["flaw"]:
            self._problem(feed["flaw"])

    def _mail(self, stream: IO[bytes], one: bool) -> Iterator[Item]:
        from alertd.sources.mail.message import read_mail, read_mbox

        for number, raw in enumerate([stream.read(MAX_MAIL_BYTES + 1)] if one else read_mbox(stream), 1):
            if len(raw) > MAX_MAIL_BYTES:
                self._problem(f"mail {number}: it is larger than the limit of {MAX_MAIL_BYTES >> 20} MB")
            else:
                yield from read_mail(raw, split=self.source.settings.split)

    def _take_mail(self, items: Iterator[Item]) -> None:
        for batch in _batches(items):
            with self.intake.turn:
                self._admit(len(batch), sort_mail(self.workspace.db, self.source, batch))

    def _take_records(self, items: Iterator[Item]) -> None:
        for batch in _batches(map(checked, items)):
            new, decisions = push_checked(self.workspace, self.intake, self.source, batch)
            self._count(len(batch), new, len(decisions))

    def _admit(self, read: int, changes: list[Change]) -> None:
        admission = Admission(self.workspace.db, self.source, changes)
        self._count(read, len(admission.new), len(admit(self.intake, [admission])))

    def _count(self, read: int, new: int, decisions: int) -> None:
        self.tally.read += read
        self.tally.new += new
        self.tally.decisions += decisions
        self.progress(read)

    def _problem(self, problem: str) -> None:
        self.tally.problems += 1
        self.report(problem)


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    batch, characters = list[Item](), 0
    try:
        for item in items:
            batch.append(item)
            characters += len(item.text)
            if len(batch) == TURN_SIZE or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception:
        yield batch  # what was read before the file broke off
        raise
    yield batch
