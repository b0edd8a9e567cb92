"""Finds where all of a circuit's words and phrases stand in a run of words."""

import weakref
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from alertd.query.compiler import Circuit
from alertd.query.keys import Demand
from alertd.query.tree import TEXT_FIELDS
from alertd.text.ragged import Ints, Ragged, distinct, extent, with_room
from alertd.text.tokens import Lexicon

_UNKNOWN = -1
_SHORT_PHRASE = 3
_NO_KEYS = np.zeros(1, np.int64)
_EDGE_SPREAD = np.array(0x9E3779B1)  # This is above every key, and scatters the low bits of an edge's number.
_SIEVE_PER_EDGE = 8


class Run(NamedTuple):
    """The words of some items, in sections: a title, a text, an author or a tag."""

    word_ids: Ints
    bounds: Ints  # between sections
    rows: Ints  # by section: its item
    fields: Ints  # by section: its place in TEXT_FIELDS

    def section_numbers(self) -> Ints:
        """Gives the section of each word."""
        return np.arange(len(self.rows)).repeat(self.bounds[1:] - self.bounds[:-1])


class Occurrences(NamedTuple):
    """Holds each place where a term stands. One *find* in the trie may be the occurrence of several terms."""

    signals: Ints
    sections: Ints
    finds: Ints
    find_starts: Ints
    finds_by_length: list[int]  # how many there are of one word, of two, and so on; they come in this order

    def spans(self, chosen: Ints) -> tuple[Ints, Ints]:
        """Gives where some of the occurrences start and end."""
        finds = self.finds[chosen]
        starts = self.find_starts[finds]
        return starts, starts + 1 + np.cumsum(self.finds_by_length).searchsorted(finds, "right")


class _WordKeys:
    """Knows which of a circuit's keys each word of a lexicon has, and works that out once a word."""

    def __init__(self, lexicon: Lexicon, keys: dict[str, int], demand: Demand) -> None:
        self.lexicon = weakref.ref(lexicon)
        self.keys = np.zeros(0, np.int64)
        self._extents = np.zeros(0, np.int64)  # by word id, in `keys`
        self._numbers, self._demand = keys, demand
        self._used = 0

    def extents(self, word_ids: Ints, lexicon: Lexicon) -> Ints:
        self._extents = with_room(self._extents, len(lexicon.spellings), _UNKNOWN)
        extents: Ints = self._extents.take(word_ids)
        if len(places := (extents < 0).nonzero()[0]):
            unknown = word_ids.take(places)
            self._learn(set(unknown.tolist()), lexicon)
            extents[places] = self._extents.take(unknown)
        return extents

    def _learn(self, word_ids: Iterable[int], lexicon: Lexicon) -> None:
        spellings, forms, numbers, offered = lexicon.spellings, lexicon.forms, self._numbers, self._demand.offered_keys
        extents, used = self._extents.data, self._used
        found: list[int] = []
        for word_id in word_ids:
            start = len(found)
            for key in offered(spellings[word_id], forms[word_id]):
                if key in numbers:
                    found.append(numbers[key])
            extents[word_id] = extent(used + len(found), len(found) - start)
        self._used += len(found)
        self.keys = with_room(self.keys, self._used)
        self.keys[used : self._used] = found


class TermFinder:
    def __init__(self, circuit: Circuit) -> None:
        self._keys = circuit.keys
        self._demand = Demand.of(circuit.keys, circuit.language)
        self._node_count = size = len(circuit.keys) + len(circuit.edges)
        nodes, fields, signals = np.array(circuit.endings, np.int64).reshape(-1, 3).T
        self.fields = [TEXT_FIELDS[field] for field in distinct(fields.copy())]
        self._signals = Ragged.grouping(fields * size + nodes, signals, len(TEXT_FIELDS) * size)
        parents, later_keys = np.array(list(circuit.edges), np.int64).reshape(-1, 2).T
        edges = parents * _EDGE_SPREAD + later_keys
        order = edges.argsort()
        self._edges, self._children = edges[order], np.fromiter(circuit.edges.values(), np.int64)[order]
        # Most pairs of words are no edge, and the sieve says so sooner than a search would.
        self._sieve = np.zeros(1 << (_SIEVE_PER_EDGE * len(edges)).bit_length(), bool)
        self._sieve_mask = np.array(len(self._sieve) - 1)
        self._sieve[edges & self._sieve_mask] = True
        self._goes_on, self._ends_pattern = (np.bincount(each, minlength=size) > 0 for each in (parents, nodes))
        self._word_keys: _WordKeys | None = None

    def find(self, run: Run, lexicon: Lexicon) -> Occurrences:
        """Walks the trie from every word at once, one word deeper in each round."""
        if self._word_keys is None or self._word_keys.lexicon() is not lexicon:
            self._word_keys = _WordKeys(lexicon, self._keys, self._demand)
        extents = self._word_keys.extents(run.word_ids, lexicon)
        starts, nodes = Ragged(extents, self._word_keys.keys).every()
        found = [(starts, nodes)]
        if len(self._edges):
            # A word that opens a section follows no other.
            following = np.concatenate([extents, _NO_KEYS])
            following[run.bounds] = 0
            found += self._phrases(starts, nodes, Ragged(following, self._word_keys.keys))
        starts, nodes = map(np.concatenate, zip(*found, strict=True)) if len(found) > 1 else found[0]
        sections = run.section_numbers().take(starts)
        owners, signals = self._signals.lookup((run.fields * self._node_count).take(sections) + nodes)
        return Occurrences(signals, sections.take(owners), owners, starts, [len(each) for each, _ in found])

    def _phrases(self, starts: Ints, nodes: Ints, keys_at: Ragged) -> Iterator[tuple[Ints, Ints]]:
        """Yields the starts and nodes of the patterns of two words, then of three, and so on."""
        for length in count(1):
            if not len(going := self._goes_on.take(nodes).nonzero()[0]):
                return
            starts = starts.take(going)
            owners, wanted = keys_at.lookup(starts + length)
            wanted += (nodes.take(going) * _EDGE_SPREAD).take(owners)
            if not len(likely := self._sieve.take(wanted & self._sieve_mask).nonzero()[0]):
                return
            wanted = wanted.take(likely)
            places = self._edges.searchsorted(wanted)
            hits = (self._edges.take(places, mode="clip") == wanted).nonzero()[0]
            starts, nodes = starts.take(owners.take(likely.take(hits))), self._children.take(places.take(hits))
            # Most steps of a long phrase end nothing, and keeping them all would cost its length times the text's.
            ending = self._ends_pattern[nodes] if length > _SHORT_PHRASE else None
            yield (starts, nodes) if ending is None else (starts[ending], nodes[ending])
