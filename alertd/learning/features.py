"""An item as a sparse vector: its stems, and pieces of its opening words.

Columns are hashes and nothing depends on other items, so one vector serves every topic, now and in a year.
Each model folds its own inverse document frequencies into its weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from alertd.learning.recipe import RECIPE
from alertd.text.ragged import Ints, ranges
from alertd.text.tokens import Tokens
from alertd.text.words import is_unspaced

Floats = NDArray[np.float32]
Reals = NDArray[np.floating]
Flags = NDArray[np.bool_]

COLUMN_BITS = 20
WIDTH = 1 << COLUMN_BITS
MOST_WORDS = 400  # an article's opening says what it is about
MOST_CHARACTERS = 6000  # room for that many words
_OPENING_WORDS = 40
_PIECE_LETTERS = 4
_LONGEST_WORD = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class TermOccurrences(NamedTuple):
    rows: Ints
    columns: Ints
    places: Ints  # in `Tokens.word_ids`
    lengths: Ints  # in words: a term is one word, or two letters of a script without spaces


def vectorize(tokens: Tokens) -> csr_array:
    """Returns a row of unit length for each item. Counts are damped, and a word in the title counts twice."""
    terms, pieces = term_occurrences(tokens), _piece_occurrences(tokens)
    vectors = _damped_counts(tokens, terms) + _damped_counts(tokens, pieces) * np.float32(RECIPE.piece_weight)
    vectors.data **= np.float32(0.7)
    return unit_rows(vectors)


def unit_rows(vectors: csr_array) -> csr_array:
    lengths = np.sqrt(with_values(vectors, vectors.data**2).sum(axis=1))
    return with_values(vectors, vectors.data / np.maximum(lengths, 1e-12).repeat(np.diff(vectors.indptr)))


def with_values(vectors: csr_array, values: Floats) -> csr_array:
    return csr_array((values, vectors.indices, vectors.indptr), vectors.shape)


def scale_columns(vectors: csr_array, factors: Floats) -> csr_array:
    return with_values(vectors, vectors.data * factors.take(vectors.indices))


def select_columns(vectors: csr_array, columns: Ints) -> csr_array:
    """Returns `vectors[:, columns]` for sorted columns, and is quick for one item too."""
    if vectors.nnz < WIDTH // 200:
        places, kept = positions_in(columns, vectors.indices)
    else:
        numbers = np.zeros(WIDTH, np.int32)
        numbers[columns] = np.arange(1, len(columns) + 1)
        places = numbers.take(vectors.indices) - 1
        kept = places >= 0
    entries = np.flatnonzero(kept)
    bounds = entries.searchsorted(vectors.indptr).astype(np.int32)
    parts = vectors.data.take(entries), places.take(entries).astype(np.int32, copy=False), bounds
    return csr_array(parts, (vectors.shape[0], len(columns)))


def positions_in(columns: Ints, wanted: Ints) -> tuple[Ints, Flags]:
    """Finds where each wanted column stands among the sorted `columns`, and whether it is there at all."""
    if not len(columns):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(columns.searchsorted(wanted), len(columns) - 1)
    return places, columns[places] == wanted


def frequent_columns(vectors: csr_array, least: int) -> tuple[Ints, Ints]:
    """Returns the columns that at least so many rows hold, and how many hold each."""
    held = np.sort(vectors.indices)
    starts = np.flatnonzero(np.diff(held, prepend=-1))
    counts = np.diff(starts, append=len(held))
    return held[starts[counts >= least]], counts[counts >= least]


def term_occurrences(tokens: Tokens) -> TermOccurrences:
    rows, places = _first_words(tokens, MOST_WORDS)
    word_ids = tokens.word_ids[places]
    hashes = tokens.lexicon.stem_hashes[word_ids].astype(np.uint64)
    firsts = np.zeros(0, np.intp)
    if not all(item.title.isascii() and item.text.isascii() for item in tokens.items):
        words, which = _distinct_words(tokens, word_ids)
        unspaced = np.fromiter(map(is_unspaced, words), bool, len(words))[which]
        firsts = np.flatnonzero(unspaced[:-1] & unspaced[1:] & (rows[:-1] == rows[1:]))
    columns = np.concatenate([(hashes % WIDTH).astype(np.int64), _mixed([hashes[firsts], hashes[firsts + 1]])])
    lengths = np.repeat([1, 2], [len(rows), len(firsts)])
    return TermOccurrences(np.append(rows, rows[firsts]), columns, np.append(places, places[firsts]), lengths)


def _piece_occurrences(tokens: Tokens) -> TermOccurrences:
    """Runs of four letters tie "nephritis" to "nephrotic", where a headline has too few words to do it."""
    rows, places = _first_words(tokens, _OPENING_WORDS)
    words, which = _distinct_words(tokens, tokens.word_ids[places])
    marked = [f"<{word}>" if word.isalpha() and len(word) <= _LONGEST_WORD else "" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le"), np.uint32).astype(np.uint64)
    count = max(0, len(letters) - _PIECE_LETTERS + 1)
    columns = _mixed([letters[offset : offset + count] for offset in range(_PIECE_LETTERS)])
    sizes = np.fromiter(map(len, marked), np.int64, len(marked))
    owners, starts = ranges((sizes.cumsum() - sizes)[which], np.maximum(sizes - _PIECE_LETTERS + 1, 0)[which])
    return TermOccurrences(rows[owners], columns[starts], places[owners], np.ones(len(owners), np.int8))


def _first_words(tokens: Tokens, most: int) -> tuple[Ints, Ints]:
    starts = tokens.bounds[:-1:2]
    return ranges(starts, np.minimum(tokens.bounds[2::2] - starts, most))


def _distinct_words(tokens: Tokens, word_ids: Ints) -> tuple[list[str], Ints]:
    distinct, which = np.unique(word_ids, return_inverse=True)
    return list(map(tokens.lexicon.words.__getitem__, distinct.tolist())), which


def _mixed(parts: list[NDArray[np.uint64]]) -> Ints:
    mixed = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        mixed = (mixed ^ part) * _MIXER
    return (mixed >> np.uint64(64 - COLUMN_BITS)).astype(np.int64)


def _damped_counts(tokens: Tokens, found: TermOccurrences) -> csr_array:
    cells = found.rows << COLUMN_BITS | found.columns
    cells = np.concatenate([cells, cells[found.places < tokens.bounds[1::2][found.rows]]])
    cells.sort()
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    counts, cells = np.diff(starts, append=len(cells)).astype(np.float32), cells[starts]
    bounds = cells.searchsorted(np.arange(len(tokens.items) + 1) << COLUMN_BITS).astype(np.int32)
    return csr_array((1 + np.log(counts), (cells % WIDTH).astype(np.int32), bounds), (len(tokens.items), WIDTH))
