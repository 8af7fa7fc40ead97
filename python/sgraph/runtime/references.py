"""Proves that an array has no other view. NumPy lists none, but each refers to its base."""

import collections
import gc
import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

# The cycle collector does not track these while they hold only arrays and numbers.
_CONTAINERS = (dict, tuple)


def _exports_memory(holder: Any) -> bool:
    """Whether it holds an array for a memoryview, or for a view from `as_strided`."""
    if type(holder) is dict:
        return "__array_interface__" in holder
    return type(holder).__name__ in ("managedbuffer", "DummyArray")


def _count_plain_references(ids: set[int], holders: list[Any]) -> collections.Counter[int]:
    """By id, how many containers, cells and objects hold each object. It may miss some."""
    counts, seen = collections.Counter[int](), set[int]()
    values = gc.get_referents(*itertools.filterfalse(_exports_memory, holders))
    while values:
        counts.update(filter(ids.__contains__, map(id, values)))
        untracked = {id(x): x for x in values if type(x) in _CONTAINERS and not gc.is_tracked(x)}
        new = [x for key, x in untracked.items() if key not in seen and not _exports_memory(x)]
        seen.update(untracked)
        values = gc.get_referents(*new)
    return counts


def without_other_views(arrays: Sequence[NDArray[Any]]) -> set[int]:
    """The ids of those `arrays` that only containers, cells, objects and `arrays` refer to.

    A running function's local variable cannot be told from a view, so it counts as one.
    This reads the whole heap, so it takes some tens of milliseconds.
    """
    ids = list(map(id, arrays))
    # The quick search misses the containers that are not tracked.
    for is_quick in (True, False):
        # Kept, since some would die before the totals are taken.
        holders = gc.get_referrers(*arrays) if is_quick else gc.get_objects()
        counts = _count_plain_references(set(ids), holders)
        counts.update(id(array.base) for array in arrays)
        # The last one measures what counting itself adds.
        *totals, unreferenced = map(sys.getrefcount, [*arrays, numpy.empty(0)])
        alone = {key for key, total in zip(ids, totals) if total - unreferenced == counts[key]}
        if len(alone) == len(ids):
            break
    return alone
