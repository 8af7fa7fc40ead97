"""Notices that a large NumPy array has changed, without reading all of it on every call.

It is compared by checksum. Once that has found nothing a few times, the array is made read-only,
provided that no other view could still write to it. It is writable again when no guard needs it.
"""

import contextlib
import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from sgraph.core.constant import locked_arrays
from sgraph.runtime import _pjrt

MOST_COMPARED_BYTES = 1 << 18
"""An array up to this size is simply compared with a copy."""
_CHECKS_BEFORE_LOCKING = 3

_locks: weakref.WeakValueDictionary[int, "Lock"] = weakref.WeakValueDictionary()
# The user changes these on purpose.
_changing: weakref.WeakValueDictionary[int, NDArray[Any]] = weakref.WeakValueDictionary()


def views_to_owner(array: NDArray[Any]) -> list[NDArray[Any]]:
    """`array`, its base and so on."""
    chain = [array]
    while isinstance(chain[-1].base, numpy.ndarray):
        chain.append(chain[-1].base)
    return chain


class Lock:
    """Keeps an array and its views read-only for as long as it lives."""

    def __init__(self, arrays: Sequence[NDArray[Any]], digests: Mapping[int, str]) -> None:
        """The owner of the memory comes first."""
        self.digests = dict(digests)
        self.owner = weakref.ref(arrays[0])
        writable = [weakref.ref(array) for array in arrays if array.flags.writeable]
        key = id(arrays[0])
        _locks[key], locked_arrays[key] = self, arrays[0]
        weakref.finalize(self, _unlock, writable).atexit = False
        for array in arrays:
            array.flags.writeable = False


def _unlock(arrays: Sequence[weakref.ref[NDArray[Any]]]) -> None:
    for reference in arrays:
        if (array := reference()) is not None:
            with contextlib.suppress(ValueError):
                array.flags.writeable = True


def lock_of(owner: NDArray[Any]) -> Lock | None:
    """It may have been broken: the user can make the array writable."""
    lock = _locks.get(id(owner))
    return lock if lock is not None and lock.owner() is owner else None


def is_read_only(chain: Sequence[NDArray[Any]]) -> bool:
    """For the result of `views_to_owner`."""
    if any(array.flags.writeable for array in chain):
        return False
    try:
        return chain[-1].base is None or memoryview(chain[-1].base).readonly
    except (TypeError, ValueError):
        return False


class WritableMemory:
    """The large arrays that one trace read in the memory of one owner."""

    def __init__(self, owner: NDArray[Any], references: Mapping[int, set[Any]]) -> None:
        """`references` has, by an array's id, the places that are known to hold it."""
        self._arrays = {id(owner): weakref.ref(owner)}
        self._digests: dict[int, str] = {}
        self._references = references
        self._checks = 0
        self._lock = lock_of(owner)

    def add(self, chain: Sequence[NDArray[Any]]) -> str:
        """Watches the first of `chain`, and gives its checksum."""
        self._arrays |= {id(array): weakref.ref(array) for array in reversed(chain)}
        self._digests[id(chain[0])] = digest = _pjrt.array_digest(chain[0])
        return digest

    def is_unchanged(self) -> bool:
        arrays = [array for held in self._arrays.values() if (array := held()) is not None]
        array = None  # It would count as a reference.
        if len(arrays) < len(self._arrays):
            return False
        if any(
            _pjrt.array_digest(self._arrays[key]()) != digest
            for key, digest in self._digests.items()
        ):
            _changing[id(arrays[0])] = arrays[0]
            return False
        self._checks += 1
        if self._checks >= _CHECKS_BEFORE_LOCKING and self._can_lock(arrays):
            self._lock = Lock(arrays, self._digests)
        return True

    def _can_lock(self, arrays: list[NDArray[Any]]) -> bool:
        if not arrays[0].flags.owndata or id(arrays[0]) in _changing or lock_of(arrays[0]):
            return False
        # NumPy does not list an array's views, but each holds a reference to it.
        bases = [id(array.base) for array in arrays]
        arrays = [*arrays, numpy.empty(0)]
        *counts, unreferenced = map(sys.getrefcount, arrays)
        return all(
            count - unreferenced - 1 == len(self._references.get(key, ())) + bases.count(key)
            for key, count in zip(self._arrays, counts)
        )
