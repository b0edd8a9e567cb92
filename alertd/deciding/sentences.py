"""Items' sentence vectors, for as long as the configured model works."""

import logging
import time
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from alertd.base.errors import AlertdError
from alertd.domain.item import Item
from alertd.store import sentence_vectors
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

SentenceVectors = dict[int, NDArray[np.float16]]  # by item id

RETRY_SECONDS = 3600
_MOST_CHARACTERS = 1000


class Sentences:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._failed_at: dict[str, float] = {}

    @property
    def model(self) -> str:
        """Empty if none is configured, or it has lately failed."""
        name = self._workspace.roster.settings.learning.embeddings or ""
        failing = name in self._failed_at and time.monotonic() < self._failed_at[name] + RETRY_SECONDS
        return "" if failing else name

    def compute(self, model: str, items: Mapping[int, Item]) -> SentenceVectors:
        """Empty if the model fails."""
        if not model or not items:
            return {}
        from alertd.deciding.vectors import embed_with_jobs

        folder = self._workspace.roster.config.path.parent / model
        texts = [f"{item.title}\n{item.text[:_MOST_CHARACTERS]}".strip()[:_MOST_CHARACTERS] for item in items.values()]
        try:
            vectors = embed_with_jobs(self._workspace, str(folder) if folder.is_dir() else model, texts)
        except AlertdError as error:
            log.warning("learning.embeddings: %s. Going on with words alone.", error)
            self._failed_at[model] = time.monotonic()
            return {}
        return dict(zip(items, vectors, strict=True))

    def of_stored(self, model: str, items: Mapping[int, Item]) -> SentenceVectors:
        """Computes and stores those that are missing."""
        db = self._workspace.db
        known = sentence_vectors.get(db, model, items) if model else {}
        if new := self.compute(model, {id: item for id, item in items.items() if id not in known}):
            with db.write():
                sentence_vectors.put(db, model, new)
        return known | new
