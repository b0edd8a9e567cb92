"""Learns a mailbox's spam filter from its junk folder and its own mail."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile, tee
from typing import NamedTuple

import numpy as np

from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.learning.spam import MailExample, SpamModel, mail_features, train
from alertd.polling.mail_parsing import parse_mails
from alertd.sources.mail.connection import Address, connect
from alertd.sources.mail.folder import Cursor, Folder
from alertd.store import items as stored_items
from alertd.store import spam
from alertd.store.spam import Label, StoredExample
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

MAX_EXAMPLES = 2000  # of each kind; the newest stay
READING_SECONDS = 30  # for each folder; the next poll goes on from there
OWN_MAILS_PER_TRAINING = 20


class _Collected(NamedTuple):
    examples: list[StoredExample]
    cursor: Cursor


class JunkFilter:
    """Keeps a spam filter for each source that has a `junk_folder`, and judges mail by it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._db = workspace.db

    def learn(self, source: Source) -> None:
        """Learns from new mail in both folders. If one cannot be read it raises SourceError, and the filter stays."""
        if not source.settings.junk_folder:
            return
        try:
            self._collect(source)
        except SourceError as error:
            with self._db.write():  # the next reading's cursors replace it
                spam.put_cursors(self._db, source.id, spam.cursors(self._db, source.id) | {"error": str(error)})
            raise
        self._train(source)

    def spam_among(self, source: Source, mails: Sequence[list[Item]]) -> list[list[Item]]:
        """Returns the mails that look like spam. Each is given as its items, since a newsletter is judged whole."""
        mails = [items for items in mails if items]
        if not mails or (model := self._model(source)) is None:
            return []
        rescued = spam.rescued_keys(self._db, source.id)
        return [
            items
            for items, words in zip(mails, mail_features(list(map(_joined, mails))), strict=True)
            if model.score(words) > 0 and rescued.isdisjoint(item.guid for item in items)
        ]

    def _model(self, source: Source) -> SpamModel | None:
        arrays = spam.model(self._db, source.id)
        return SpamModel.from_bytes(arrays) if arrays else None

    def _collect(self, source: Source) -> None:
        db, address = self._db, Address.of(source.settings)
        before = spam.cursors(db, source.id)
        with connect(source.settings) as client:
            # Junk first: a mail that is moved out of it meanwhile is then found in the inbox.
            folder = Folder(client, address, source.settings.junk_folder)
            present, last = folder.newest_uids(MAX_EXAMPLES), folder.position(before.get("junk", {}))
            junk = self._read(source, folder, present, last, "junk")
            folder = Folder(client, address)
            own = self._read(
                source, folder, folder.newest_uids(MAX_EXAMPLES), folder.position(before.get("own", {})), "own"
            )
        # Emptying and expiry take the oldest first. Junk that left ahead of older junk was picked out.
        known = spam.junk_uids(db, source.id) if last and present else set()
        picked_out = [uid for uid in known.difference(present) if uid > present[0]]
        after = {"junk": junk.cursor, "own": own.cursor}
        if after == before and not picked_out:
            return
        examples = [*junk.examples, *self._with_suspects(source, own.examples)]
        with db.write():
            if not last:
                spam.forget_junk_uids(db, source.id)
            spam.add_examples(db, source.id, examples)
            spam.withdraw_junk(db, source.id, picked_out)
            spam.keep_newest(db, source.id, MAX_EXAMPLES)
            spam.put_cursors(db, source.id, after)

    def _read(self, source: Source, folder: Folder, uids: list[int], last: int, label: Label) -> _Collected:
        examples, end = [], time.monotonic() + READING_SECONDS
        fetched = folder.mails([uid for uid in uids if uid > last])
        stopping = self._workspace.stopping
        mails, copies = tee(takewhile(lambda _: time.monotonic() < end and not stopping.is_set(), fetched))
        parsed = parse_mails(self._workspace.jobs.local, (mail.raw for mail in copies), source.settings.split)
        for (items, _), mail in zip(parsed, mails, strict=True):
            if items:
                features = mail_features([_joined(items)])[0].astype("<u4").tobytes()
                examples.append(StoredExample(items[0].guid, label, mail.uid if label == "junk" else None, features))
            last = mail.uid
        return _Collected(examples, folder.cursor_at(last))

    def _with_suspects(self, source: Source, examples: list[StoredExample]) -> list[StoredExample]:
        """Sets aside spam that reached the inbox, which must not teach the filter to let it through."""
        model = self._model(source)
        return [
            example._replace(label="suspect") if model and model.score(_for_training(example).features) > 0 else example
            for example in examples
        ]

    def _train(self, source: Source) -> None:
        db = self._db
        voted = spam.voted_back(db, source.id, MAX_EXAMPLES)
        junk, rescued = spam.example_ids(db, source.id, "junk"), spam.example_ids(db, source.id, "rescued")
        own = max(spam.example_ids(db, source.id, "own"), default=0) // OWN_MAILS_PER_TRAINING
        version = hashlib.sha256(repr((voted, junk, rescued, own)).encode()).hexdigest()
        if version == spam.trained_on(db, source.id):
            return
        wanted = [stored.item for stored in stored_items.by_ids(db, voted).values()]
        corrections = [MailExample(features, spam=False, corrected=True) for features in mail_features(wanted)]
        if model := train([*map(_for_training, spam.examples(db, source.id)), *corrections]):
            with db.write():
                spam.put_model(db, source.id, model.to_bytes(), version)


def _for_training(example: StoredExample) -> MailExample:
    return MailExample(np.frombuffer(example.features, "<u4"), example.label == "junk", example.label == "rescued")


def _joined(items: Sequence[Item]) -> Item:
    first = items[0]
    if not first.tags:
        return first
    return replace(first, title=first.tags[0], text="\n".join(f"{item.title}\n{item.text}" for item in items))
