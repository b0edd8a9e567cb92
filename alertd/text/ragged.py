"""Keeps lists of integers, of any lengths, in flat arrays, so that many can be looked up in one step."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]

_COUNTING = np.arange(1 << 17)
_MANY = 1000
_HALF = 32
_SIZE_MASK = np.array((1 << _HALF) - 1)  # NumPy would convert a Python number anew for each call
_SHIFT = np.array(_HALF)


def ranges(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Returns all numbers of the ranges `start` to `start + size`, each after the index of its range."""
    return _ranges_to(starts + sizes, sizes)


def _ranges_to(stops: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    ends = np.add.accumulate(sizes)
    # For many ranges of mixed sizes, counting their ends beats `repeat`, whose branches cannot be predicted.
    owners = np.bincount(ends)[:-1].cumsum() if len(sizes) > _MANY else _COUNTING[: len(sizes)].repeat(sizes)
    numbers = (stops - ends).take(owners)
    numbers += _COUNTING[: len(owners)] if len(owners) <= len(_COUNTING) else np.arange(len(owners))
    return owners, numbers


def distinct(values: Ints) -> Ints:
    """Does what `np.unique` does, at a fraction of its cost. It sorts `values` in place."""
    values.sort()
    first = np.empty(len(values), bool)
    first[:1] = True
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return values.compress(first)


def run_bounds(values: Ints) -> Ints:
    """Returns where each run of equal values starts, and then where the last one ends."""
    edges = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    return edges.nonzero()[0]


def with_room(array: NDArray[Any], size: int, fill: int = 0) -> NDArray[Any]:
    """Returns `array`, or a longer copy of it that holds `size` values."""
    if size <= len(array):
        return array
    return np.concatenate([array, np.full(max(size, 2 * len(array)) - len(array), fill, array.dtype)])


def extent(stop: Any, size: Any) -> Any:
    """Packs a list's end and size into one number, so that looking them up touches memory once."""
    return stop << _HALF | size


class Ragged(NamedTuple):
    extents: Ints  # by key
    values: Ints

    @classmethod
    def grouping(cls, keys: Ints, values: Ints, count: int) -> Self:
        """Groups the values by their keys, which are below `count`."""
        sizes = np.bincount(keys, minlength=count)
        return cls(extent(sizes.cumsum(), sizes), values[keys.argsort(kind="stable")])

    def places(self, keys: Ints) -> tuple[Ints, Ints]:
        """Returns where the values of all `keys` stand, each after the index of its key."""
        extents = self.extents.take(keys)
        return _ranges_to(extents >> _SHIFT, extents & _SIZE_MASK)

    def every(self) -> tuple[Ints, Ints]:
        """Gives all values, each after its key."""
        keys, places = _ranges_to(self.extents >> _SHIFT, self.extents & _SIZE_MASK)
        return keys, self.values.take(places)

    def lookup(self, keys: Ints) -> tuple[Ints, Ints]:
        owners, places = self.places(keys)
        return owners, self.values.take(places)
