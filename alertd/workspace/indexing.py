"""Keeps the search index in step with the stored items."""

from collections.abc import Callable
from functools import lru_cache, partial

from alertd.query.entries import Speller, differing_keys, token
from alertd.store import items, vocabulary
from alertd.store import search as index
from alertd.store.database import Database
from alertd.text.batch import Batch
from alertd.text.tokens import Lexicon
from alertd.workspace.workspace import Workspace

WORDS_AT_ONCE = 2000
_SHRINK_AT = 0.1  # of the items


class Indexer:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._spellers: dict[str, tuple[Lexicon, int, Speller]] = {}

    def prepare(self, batch: Batch) -> Callable[[], None]:
        """Does the slow work outside the transaction. Call the result inside it, once the items are stored.

        The caller holds the intake lock throughout.
        """
        db, in_use = self._db, batch.languages
        language = in_use[0] if in_use else "en"
        tokens = batch.tokens(language)
        new_entries, words = self._speller(language, tokens.lexicon).entries(tokens, partial(vocabulary.unknown, db))
        new_words = [(word, token(word)) for word in sorted(words)]
        # Earlier batches' words get their keys now, so that no stemming happens in the transaction.
        limit = WORDS_AT_ONCE + len(new_words)
        keys = {language: pending_keys(db, language, limit) for language in {*in_use, *vocabulary.languages(db)}}

        def write() -> None:
            index.put(db, batch.stored, new_entries)
            vocabulary.add(db, new_words)
            for language, (rows, word_ids) in keys.items():
                if word_ids:
                    vocabulary.add_keys(db, language, rows, word_ids[-1])

        return write

    def _speller(self, language: str, lexicon: Lexicon) -> Speller:
        """Gives a fresh one for a new lexicon, and whenever some process has dropped words from the vocabulary."""
        sweeps = vocabulary.sweeps(self._db)
        if self._spellers.get(language, ())[:2] != (lexicon, sweeps):
            self._spellers[language] = lexicon, sweeps, Speller()
        return self._spellers[language][2]


def shrink_index(workspace: Workspace, thoroughly: bool = False) -> None:
    """Wins back the space of deleted items, in short steps, once there are many; or leaves no word of them at all."""
    db = workspace.db
    waste = index.waste(db)
    if waste <= (0 if thoroughly else _SHRINK_AT * items.count(db)):
        return
    merging = index.merge_some(db, starting=True)
    while merging and not workspace.stopping.is_set():
        merging = index.merge_some(db, starting=False)
    position: int | None = 0
    while position is not None and not workspace.stopping.is_set():
        # A batch on its way in counts on the words that it has seen here.
        with workspace.lock("intake").for_one_step():
            position = vocabulary.drop_unused(db, position, WORDS_AT_ONCE)
    if position is None:
        index.reduce_waste(db, waste)


def pending_keys(db: Database, language: str, limit: int) -> tuple[list[vocabulary.KeyRow], list[int]]:
    words = vocabulary.without_keys(db, language, limit)
    return _key_rows(tuple(words), language), [word_id for word_id, _, _ in words]


@lru_cache(2)
def _key_rows(words: tuple[tuple[int, str, str], ...], language: str) -> list[vocabulary.KeyRow]:
    """Remembers its answer, since every search until the next batch asks about the same words."""
    return sorted({(key, token) for _, written, token in words for key in differing_keys(written, language)})
