"""Reads a source that is one document, on the web or on disk, and parses it only if it has changed."""

import os
from dataclasses import replace
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from alertd.base.errors import SourceError
from alertd.config.paths import resolve
from alertd.jobs.functions import pack_bytes
from alertd.polling.fetching import Document
from alertd.polling.kind import Cursor, Kind, Reading, Visit
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.sources.fingerprints import digest
from alertd.workspace.roster import Source

MAX_FRESH = 86400  # No ttl or max-age can ask for a longer wait.


class Documents(Kind):
    def read(self, visit: Visit) -> Reading:
        settings = visit.source.settings
        document = (self._from_disk if settings.kind == "file" else visit.fetch)(settings.url or "", visit.cursor)
        if document.changed:
            reading = visit.parse(document, settings.type or "feed", settings.select)
        else:
            reading = Reading(fresh_for=visit.cursor.get("ttl", 0))
        if reading.flaw:
            return reading  # It has no cursor, so the next poll asks for the whole document.
        cursor = document.validators | {"ttl": reading.fresh_for}
        return replace(reading, cursor=cursor, fresh_for=min(max(reading.fresh_for, document.fresh_for), MAX_FRESH))

    def probe(self, visit: Visit) -> str:
        extracts_here = visit.source.settings.full_text and not self.workspace.roster.settings.cluster
        if extracts_here and not find_spec("trafilatura"):
            raise SourceError("full_text needs alertd's `fulltext` extra")
        return super().probe(visit)

    def describe(self, source: Source, reading: Reading) -> str:
        noun = {"page": "page", "json": "JSON document"}.get(source.settings.type or "", "feed")
        name = f"the {noun} {reading.title[:80]!r}" if reading.title else f"a {noun}"
        return f"{name} with {super().describe(source, reading)}"

    def _from_disk(self, url: str, validators: Cursor) -> Document:
        parts = urlsplit(url)
        path = resolve(self.workspace.roster.config.folder, unquote(parts.path) if parts.scheme else url)
        try:
            with path.open("rb") as file:
                body = file.read(MAX_FEED_BYTES + 1)
        except OSError as error:
            if "?" in url or not os.access(path.parent, os.F_OK):  # It may be a web address with a token.
                raise SourceError("its url names no file; an address on the web starts with https://") from None
            raise SourceError(f"cannot read {path}: {error.strerror}") from None
        following = {"digest": digest(body)}
        changed = following["digest"] != validators.get("digest")
        return Document(pack_bytes(body) if changed else "", validators=following, changed=changed)
