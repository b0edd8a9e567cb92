"""An item as a sparse vector: its stems, and pieces of its opening words.

Columns are hashes and nothing depends on other items, so one vector serves every topic, now and in a year.
Each model folds its own inverse document frequencies into its weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from alertd.learning.columns import COLUMN_BITS, WIDTH
from alertd.learning.recipe import RECIPE
from alertd.text.ragged import Ints, ranges, run_bounds
from alertd.text.tokens import Tokens
from alertd.text.words import is_unspaced

Floats = NDArray[np.float32]
Reals = NDArray[np.floating]
Flags = NDArray[np.bool_]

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


def vectorize(tokens: Tokens, terms: TermOccurrences | None = None) -> csr_array:
    """Returns a row of unit length for each item. Counts are damped, and a word in the title counts twice."""
    # The lowest bit tells a piece from a term that has the same column.
    cells = np.concatenate(
        [_cells(tokens, terms or term_occurrences(tokens)) << 1, _cells(tokens, _piece_occurrences(tokens)) << 1 | 1]
    )
    cells.sort()
    bounds = run_bounds(cells)
    cells, counts = cells[bounds[:-1]], (bounds[1:] - bounds[:-1]).astype(np.float32)
    damped = (1 + np.log(counts)) * np.array([1, RECIPE.piece_weight], np.float32).take(cells & 1)
    starts = run_bounds(cells >> 1)[:-1]
    cells, values = cells[starts] >> 1, np.add.reduceat(damped, starts) ** np.float32(0.7)
    rows = cells.searchsorted(np.arange(len(tokens.items) + 1) << COLUMN_BITS).astype(np.int32)
    return csr_array((unit_values(values, rows), (cells & WIDTH - 1).astype(np.int32), rows), (len(rows) - 1, WIDTH))


def unit_rows(vectors: csr_array) -> csr_array:
    return with_values(vectors, unit_values(vectors.data, vectors.indptr))


def unit_values(values: Floats, bounds: Ints) -> Floats:
    """Scales the values between each two bounds to unit length."""
    sizes = bounds[1:] - bounds[:-1]
    filled = sizes.nonzero()[0]
    lengths = np.sqrt(np.add.reduceat(values**2, bounds[filled]))
    return np.divide(values, np.maximum(lengths, 1e-12).repeat(sizes[filled]), dtype=np.float32)


def with_values(vectors: csr_array, values: Floats) -> csr_array:
    return csr_array((values, vectors.indices, vectors.indptr), vectors.shape)


def scale_columns(vectors: csr_array, factors: Floats) -> csr_array:
    return with_values(vectors, vectors.data * factors.take(vectors.indices))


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


def _cells(tokens: Tokens, found: TermOccurrences) -> Ints:
    cells = found.rows << COLUMN_BITS | found.columns
    return np.concatenate([cells, cells[found.places < tokens.bounds[1::2][found.rows]]])
