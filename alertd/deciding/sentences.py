"""Provides the sentence vectors of items, and computes each of them only once."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from alertd.base.errors import AlertdError, SourceError
from alertd.deciding.sentence_models import SentenceModels
from alertd.domain.item import Item
from alertd.store import samples, sentence_vectors
from alertd.workspace.workspace import Workspace

SentenceVectors = dict[int, NDArray[np.float16]]  # by item id

_MOST_CHARACTERS = 400
_REMEMBERED = 4000  # This covers a turn of the intake, in about 4 MB.


class Sentences:
    """Computes and remembers sentence vectors. Any thread may call it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.models = SentenceModels(workspace)
        self._recent: OrderedDict[int, NDArray[np.float16]] = OrderedDict()  # by the hash of model and text
        self._remembering = threading.Lock()

    def compute(self, model: str, items: Mapping[int, Item]) -> SentenceVectors:
        """Returns a vector for each item, under any keys, or none at all if the model fails.

        Recent texts are remembered, so a call before the intake's turn makes the one during it free.
        """
        if not model or not items:
            return {}
        texts = {key: opening(item) for key, item in items.items()}
        hashes = {text: hash((model, text)) for text in texts.values()}
        with self._remembering:
            known = {text: self._recent[name] for text, name in hashes.items() if name in self._recent}
        if missing := [text for text in hashes if text not in known]:
            try:
                known |= self.embed(model, missing)
            except SourceError:
                return {}
        with self._remembering:
            for text, name in hashes.items():
                self._recent[name] = known[text]
                self._recent.move_to_end(name)
            while len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return {key: known[text] for key, text in texts.items()}

    def prepare(self, model: str, items: Iterable[Item]) -> None:
        """Computes ahead as many vectors as can be remembered."""
        self.compute(model, dict(enumerate(islice(items, _REMEMBERED))))

    def of_stored(self, model: str, items: Mapping[int, Item]) -> SentenceVectors:
        """Returns the vectors of stored items by their ids. Those that are missing are computed and stored."""
        db = self._workspace.db
        known = sentence_vectors.get(db, model, items) if model else {}
        if new := self.compute(model, {id: item for id, item in items.items() if id not in known}):
            with db.write():
                # An item may have been edited while the model ran.
                current = self._unchanged({id: items[id] for id in new})
                sentence_vectors.put(db, model, {id: new[id] for id in current})
        return known | new

    def of_versions(self, model: str, versions: Mapping[int, Item]) -> SentenceVectors:
        """Returns vectors by item id, for texts that these items once had, such as those that were voted on.

        An item whose opening is unchanged lends its stored vector, so a new process need not run the model on it.
        """
        same = self._unchanged(versions) if model else {}
        lent = self.of_stored(model, same)
        if len(lent) < len(same):
            return lent  # The model has failed, and is not tried twice.
        return lent | self.compute(model, {id: text for id, text in versions.items() if id not in same})

    def _unchanged(self, texts: Mapping[int, Item]) -> dict[int, Item]:
        """Keeps the texts whose stored items still open in the same way."""
        stored = samples.openings(self._workspace.db, texts, _MOST_CHARACTERS)
        return {id: texts[id] for id, now in stored.items() if opening(now) == opening(texts[id])}

    def embed(self, model: str, texts: list[str]) -> dict[str, NDArray[np.float16]]:
        """Runs the model, fetching it first if need be, and records how that went. Raises SourceError."""
        from alertd.deciding.vectors import embed_with_jobs
        from alertd.jobs.embedding import embed

        location, on_workers = self.models.location(model), self.models.on_workers
        try:
            vectors = embed_with_jobs(self._workspace, location, texts) if on_workers else embed(location, texts)
        except AlertdError as error:
            self.models.report(model, error)
            raise SourceError(str(error)) from None
        self.models.report(model, None)
        return {text: vector.copy() for text, vector in zip(texts, vectors, strict=True)}


def opening(item: Item) -> str:
    """Returns what the model reads. It is the same for an item as it arrives and as it is stored."""
    words = f"{item.title[:_MOST_CHARACTERS]} {item.text[:_MOST_CHARACTERS]}".replace("\0", "").split()
    return " ".join(words).encode(errors="replace").decode()
