"""Learns a mailbox's spam filter from its junk folder and its own mail."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.learning.spam import Example, SpamModel, mail_features, train
from alertd.sources.mail.connection import Address, connect
from alertd.sources.mail.folder import Cursor, Folder
from alertd.sources.mail.message import read_mail
from alertd.store import items as stored_items
from alertd.store import spam
from alertd.store.spam import Label, Lesson
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

MAX_EXAMPLES = 2000  # of each kind; the newest stay
READING_SECONDS = 30  # for each folder; the next poll goes on from there
OWN_MAILS_PER_TRAINING = 20


class _Reading(NamedTuple):
    lessons: list[Lesson]
    cursor: Cursor


class JunkFilter:
    """Does nothing for a source without a `junk_folder`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._db = workspace.db

    def learn(self, source: Source) -> None:
        """Call it before a poll. If a folder cannot be read it raises SourceError, and the last filter stays."""
        if not source.settings.junk_folder:
            return
        try:
            self._collect(source)
        except SourceError as error:
            with self._db.write():  # the next reading's cursors replace it
                spam.put_cursors(self._db, source.id, spam.cursors(self._db, source.id) | {"error": str(error)})
            raise
        self._train(source)

    def spam_positions(self, source: Source, items: Sequence[Item]) -> set[int]:
        model = self._model(source) if source.settings.junk_folder and items else None
        if model is None:
            return set()
        rescued, mails = spam.rescued_keys(self._db, source.id), list(_by_mail(items))
        features = mail_features([_joined([items[at] for at in positions]) for positions in mails])
        return {
            position
            for positions, words in zip(mails, features, strict=True)
            if model.score(words) > 0 and rescued.isdisjoint(items[at].guid for at in positions)
            for position in positions
        }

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
        lessons = [*junk.lessons, *self._with_suspects(source, own.lessons)]
        with db.write():
            if not last:
                spam.forget_junk_uids(db, source.id)
            spam.add_examples(db, source.id, lessons)
            spam.withdraw_junk(db, source.id, picked_out)
            spam.keep_newest(db, source.id, MAX_EXAMPLES)
            spam.put_cursors(db, source.id, after)

    def _read(self, source: Source, folder: Folder, uids: list[int], last: int, label: Label) -> _Reading:
        lessons, end = [], time.monotonic() + READING_SECONDS
        for mail in folder.mails([uid for uid in uids if uid > last]):
            if items := read_mail(mail.raw, split=source.settings.split):
                features = mail_features([_joined(items)])[0].astype("<u4").tobytes()
                lessons.append(Lesson(items[0].guid, label, mail.uid if label == "junk" else None, features))
            last = mail.uid
            if time.monotonic() > end or self._workspace.stopping.is_set():
                break
        return _Reading(lessons, folder.cursor_at(last))

    def _with_suspects(self, source: Source, lessons: list[Lesson]) -> list[Lesson]:
        """Spam that reached the inbox must not teach the filter to let it through."""
        model = self._model(source)
        return [
            lesson._replace(label="suspect") if model and model.score(_example(lesson).features) > 0 else lesson
            for lesson in lessons
        ]

    def _train(self, source: Source) -> None:
        db = self._db
        voted = spam.voted_back(db, source.id, MAX_EXAMPLES)
        junk, rescued = spam.example_ids(db, source.id, "junk"), spam.example_ids(db, source.id, "rescued")
        own = max(spam.example_ids(db, source.id, "own"), default=0) // OWN_MAILS_PER_TRAINING
        lessons = hashlib.sha256(repr((voted, junk, rescued, own)).encode()).hexdigest()
        if lessons == spam.trained_on(db, source.id):
            return
        wanted = [stored.item for stored in stored_items.by_ids(db, voted).values()]
        corrections = [Example(features, spam=False, corrected=True) for features in mail_features(wanted)]
        if model := train([*map(_example, spam.examples(db, source.id)), *corrections]):
            with db.write():
                spam.put_model(db, source.id, model.to_bytes(), lessons)


def _example(lesson: Lesson) -> Example:
    return Example(np.frombuffer(lesson.features, "<u4"), lesson.label == "junk", lesson.label == "rescued")


def _by_mail(items: Sequence[Item]) -> Iterator[list[int]]:
    """A newsletter is judged whole. Its stories follow each other, and have its subject as their tag."""

    def mail(position: int) -> object:
        item = items[position]
        return (item.author, item.published, item.tags) if item.tags else position

    return (list(positions) for _, positions in groupby(range(len(items)), mail))


def _joined(items: Sequence[Item]) -> Item:
    first = items[0]
    if not first.tags:
        return first
    return replace(first, title=first.tags[0], text="\n".join(f"{item.title}\n{item.text}" for item in items))
