"""Tries a source and stores nothing."""

import time
from importlib.util import find_spec

from alertd.base.errors import SourceError
from alertd.base.wording import counted, distance
from alertd.config.model import Remote, SourceSettings
from alertd.polling.feeds import FeedReader
from alertd.polling.pacing import TooSoonError, service_of
from alertd.store import sources as polls
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

_PATIENCE_SECONDS = 120


def probe(workspace: Workspace, reader: FeedReader, source: Source) -> str:
    """Says what it found, or raises SourceError: a TooSoonError if its service may not be asked now."""
    settings = source.settings
    if settings.kind == "mailbox":
        return _probe_mailbox(settings)
    if settings.full_text and not workspace.roster.settings.cluster and not find_spec("trafilatura"):
        raise SourceError("full_text needs alertd's `fulltext` extra")
    service = service_of(settings.url or "")
    reader.pacer.learn_rests(polls.rests(workspace.db, time.time()))
    with reader.pacer.turn(service, time.monotonic() + _PATIENCE_SECONDS):
        if until := reader.pacer.rest_until(service):
            raise TooSoonError(f"{service} asked to be left alone, and can be tried {distance(until, ahead=True)}")
        haul = reader.visit(source, poll_timing.current(source, None), lambda: None)
    if haul.state.error:
        raise SourceError(haul.state.error)
    return f"{f'the feed {haul.title[:80]!r}' if haul.title else 'a feed'} with {counted(len(haul.entries), 'item')}"


def probe_folders(settings: Remote, *others: str) -> list[int]:
    """How many mails there are in the mailbox's own folder, and in each of the others."""
    from alertd.sources.mail.connection import Address, connect
    from alertd.sources.mail.folder import Folder

    with connect(settings) as client:
        return [Folder(client, Address.of(settings), name).size for name in (None, *others)]


def _probe_mailbox(settings: SourceSettings) -> str:
    own, *junk = probe_folders(settings, *filter(None, [settings.junk_folder]))
    return f"a mailbox with {counted(own, 'mail')}" + (f", and {junk[0]:,} in its junk folder" if junk else "")
