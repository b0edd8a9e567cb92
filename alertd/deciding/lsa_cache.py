"""Keeps the current LSA components of each language, learned only from what every user may see."""

from weakref import WeakValueDictionary

from scipy.sparse import csr_array, vstack

from alertd.deciding.streams import Stream, is_outgrown
from alertd.learning.features import MOST_CHARACTERS, vectorize
from alertd.learning.lsa import Lsa, fit_lsa
from alertd.store import models, samples
from alertd.store.models import Provenance
from alertd.text.tokens import tokenize
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace

_FEWEST_ITEMS = 200
_ITEMS_AT_ONCE = 500


class LsaCache:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loaded: WeakValueDictionary[int, Lsa] = WeakValueDictionary()
        self._failed: dict[str, int] = {}  # by language: the last item when the stream had no components

    def get(self, lsa_id: int) -> Lsa | None:
        if (lsa := self._loaded.get(lsa_id) or models.lsa(self._workspace.db, lsa_id)) is None:
            return None
        return self._loaded.setdefault(lsa_id, lsa)

    def current(self, topic: Topic, last_id: int, now: float) -> tuple[int, Provenance] | None:
        """Fits a new one if need be, which takes about a second."""
        newest = models.newest_lsa(self._workspace.db, topic.language)
        if newest and not newest[1].avoids(topic.hidden_sources):
            newest = None
        if (newest is None or is_outgrown(newest[1], last_id, now)) and last_id != self._failed.get(topic.language):
            newest = self._fit(topic.language, last_id, now) or newest
        return newest if newest and newest[1].avoids(topic.hidden_sources) else None

    def _fit(self, language: str, last_id: int, now: float) -> tuple[int, Provenance] | None:
        db, users = self._workspace.db, self._workspace.roster.users.values()
        hidden = frozenset[int]().union(*(user.hidden_sources for user in users))
        stream = Stream.read(db, last_id, hidden, None)
        lsa = fit_lsa(self._vectors(stream.ids.tolist(), language)) if len(stream.ids) >= _FEWEST_ITEMS else None
        if lsa is None:
            self._failed[language] = last_id
            return None
        provenance = Provenance(frozenset(stream.source_ids.tolist()), last_id, now)
        return models.add_lsa(db, language, lsa, provenance), provenance

    def _vectors(self, item_ids: list[int], language: str) -> csr_array:
        pieces = []
        for start in range(0, len(item_ids), _ITEMS_AT_ONCE):
            openings = samples.openings(self._workspace.db, item_ids[start : start + _ITEMS_AT_ONCE], MOST_CHARACTERS)
            pieces.append(vectorize(tokenize(list(openings.values()), language)))
        return vstack(pieces, format="csr")
