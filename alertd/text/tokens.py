"""Turns a batch of items into arrays of word ids, made once and shared by all that read it."""

import struct
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alertd.domain.item import Item
from alertd.text.chunk_table import ChunkTable
from alertd.text.ragged import with_room
from alertd.text.stemming import Forms, analyser
from alertd.text.words import Word, chunk_words, spaced

# The lexicons of all languages together start afresh at about this size, so that years of new words cost no memory.
LEXICON_BYTES = 80_000_000
_BYTES_PER_CHUNK, _BYTES_PER_WORD, _BYTES_PER_LETTER = 140, 380, 4

# Less text is looked up chunk by chunk. More is taken in groups that fit into the processor's cache.
_WORTH_THE_TABLE, _BYTES_AT_ONCE = 8000, 100_000

_ID = struct.Struct("=i")


def stem_hash(stem: str) -> int:
    return zlib.crc32(stem.encode())


class _WordIds(dict[Word, bytes]):
    """Numbers words as they are met. Ids are packed int32, which need only be joined to become an array."""

    __slots__ = ("_analyse", "forms", "spellings", "stems", "words")

    def __init__(self, language: str) -> None:
        self._analyse = analyser(language).forms
        self.spellings: list[Word] = []
        self.forms: list[Forms] = []
        self.words: list[str] = []
        self.stems: list[str] = []

    def __missing__(self, word: Word) -> bytes:
        forms = self._analyse(word[0])
        packed = self[word] = _ID.pack(len(self.spellings))
        self.forms.append(forms)
        self.words.append(forms[0])
        self.stems.append(forms[1])
        self.spellings.append(word)
        return packed


class _ChunkIds(dict[bytes, bytes]):
    """Fills itself, so that `map` can look chunks up without a Python loop."""

    __slots__ = ("_word_id", "letters")

    def __init__(self, word_ids: _WordIds) -> None:
        self._word_id = word_ids.__getitem__
        self.letters = 0

    def __missing__(self, chunk: bytes) -> bytes:
        self.letters += len(chunk)
        packed = self[chunk] = b"".join(map(self._word_id, chunk_words(chunk)))
        return packed


class Lexicon:
    """The words met so far, by word id. Each spelling (Oil, oil) has an id of its own, and ids never change."""

    def __init__(self, language: str) -> None:
        known = _WordIds(language)
        self.spellings, self.forms, self.words, self.stems = known.spellings, known.forms, known.words, known.stems
        self._chunk_ids = _ChunkIds(known)
        self._hashes: NDArray[np.uint32] = np.zeros(0, np.uint32)
        self._hashed = 0
        self._lock = threading.Lock()

    @cached_property
    def _table(self) -> ChunkTable:
        return ChunkTable(self._chunk_ids.__getitem__)

    @property
    def size_in_bytes(self) -> int:
        of_chunks = _BYTES_PER_CHUNK * len(self._chunk_ids) + _BYTES_PER_LETTER * self._chunk_ids.letters
        return of_chunks + _BYTES_PER_WORD * len(self.spellings)

    @property
    def stem_hashes(self) -> NDArray[np.uint32]:
        with self._lock:
            if self._hashed < (count := len(self.stems)):
                self._hashes = with_room(self._hashes, count)
                self._hashes[self._hashed : count] = list(map(stem_hash, self.stems[self._hashed :]))
                self._hashed = count
            return self._hashes[:count]

    def encode(self, texts: Iterable[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Gives the word ids of all texts in a row, and the offsets between the texts."""
        packed, bounds = bytearray(), [0]
        with self._lock:
            for group, size in _groups(map(spaced, texts)):
                if size >= _WORTH_THE_TABLE:
                    ids, ends = self._table.encode(group)
                    bounds += (ends + bounds[-1]).tolist()
                    packed += ids.data
                    continue
                for text in group:
                    packed += b"".join(map(self._chunk_ids.__getitem__, text.split()))
                    bounds.append(len(packed) // _ID.size)
        return np.frombuffer(packed, np.int32), np.array(bounds, np.int64)


def _groups(texts: Iterable[bytes]) -> Iterator[tuple[list[bytes], int]]:
    """Yields the texts in groups, each with its size."""
    group, size = [], 0
    for text in texts:
        group.append(text)
        if (size := size + len(text)) >= _BYTES_AT_ONCE:
            yield group, size
            group, size = [], 0
    yield group, size


@dataclass(frozen=True, slots=True)
class Tokens:
    items: Sequence[Item]
    language: str
    word_ids: NDArray[np.int32]  # item 0's title, item 0's text, item 1's title, ...
    bounds: NDArray[np.int64]  # title i is bounds[2i]:bounds[2i+1], and its text runs to bounds[2i+2]
    lexicon: Lexicon


_lexicons: dict[str, Lexicon] = {}
_choosing = threading.Lock()


def current_lexicon(language: str) -> Lexicon:
    with _choosing:
        if sum(lexicon.size_in_bytes for lexicon in _lexicons.values()) > LEXICON_BYTES:
            _lexicons.clear()
        if language not in _lexicons:
            _lexicons[language] = Lexicon(language)
        return _lexicons[language]


def forget_words() -> None:
    """Lets every language start a new lexicon, which gives back the memory of words that no longer come."""
    with _choosing:
        _lexicons.clear()


def tokenize(items: Sequence[Item], language: str) -> Tokens:
    """Word ids are comparable only between batches that have the same `lexicon`; stem hashes always are."""
    lexicon = current_lexicon(language)
    word_ids, bounds = lexicon.encode([text for item in items for text in (item.title, item.text)])
    return Tokens(items, language, word_ids, bounds, lexicon)
