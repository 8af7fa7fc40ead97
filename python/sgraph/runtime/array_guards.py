"""Notices that a large NumPy array has changed, without reading all of it on every call.

It is compared by checksum. Once that has long found nothing, the array is made read-only,
provided that no other view could still write to it. It is writable again when no guard needs it.
"""

import contextlib
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from sgraph.core.constant import locked_arrays
from sgraph.runtime import _pjrt
from sgraph.runtime.recompiles import warn
from sgraph.runtime.references import without_other_views

MOST_COMPARED_BYTES = 1 << 18
"""An array up to this size is simply compared with a copy."""
_CHECKS_BEFORE_LOCKING = 3
_BYTES_BEFORE_LOCKING = 1 << 26  # Until then, the checksums cost less than a search for views.
_BYTES_BEFORE_WARNING = 1 << 32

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
        self.digests = {id(x): digests[id(x)] for x in arrays if id(x) in digests}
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


class WritableArrays:
    """The large writable arrays that one trace read."""

    def __init__(self) -> None:
        self._views: dict[int, dict[int, weakref.ref[NDArray[Any]]]] = {}
        """By the id of an owner, it and then its views, by theirs."""
        self._digests: dict[int, tuple[weakref.ref[NDArray[Any]], str]] = {}
        self._locks: list[Lock] = []
        self.label = ""
        """Names them all."""
        self._checks = self._bytes = 0
        self._next_attempt = _CHECKS_BEFORE_LOCKING

    def add(self, chain: Sequence[NDArray[Any]], label: str) -> str:
        """Watches the first of `chain`, and gives its checksum."""
        array, views = chain[0], self._views.setdefault(id(chain[-1]), {})
        views |= {id(view): weakref.ref(view) for view in reversed(chain)}
        digest = _pjrt.array_digest(array)
        self._digests[id(array)] = weakref.ref(array), digest
        self.label += f" and {label}" if self.label else label
        self._bytes += array.nbytes
        return digest

    def are_unchanged(self) -> bool:
        for held, digest in self._digests.values():
            if (array := held()) is None:
                return False
            if _pjrt.array_digest(array) != digest:
                owner = views_to_owner(array)[-1]
                _changing[id(owner)] = owner
                return False
        self._checks += 1
        del array  # It would count as a view.
        if self._checks >= max(self._next_attempt, _BYTES_BEFORE_LOCKING / self._bytes):
            self._next_attempt = 8 * self._checks
            self._lock()
        if self._checks == max(_CHECKS_BEFORE_LOCKING, _BYTES_BEFORE_WARNING // self._bytes) + 1:
            warn(
                f"jit reads all of {self.label} on each call, to see whether it has changed. Pass "
                "it as an argument, capture sg.put of it, or make it read-only.",
                UserWarning,
            )
        return True

    def _lock(self) -> None:
        groups = [
            [view for view in [held() for held in views.values()] if view is not None]
            for key, views in self._views.items()
            if key not in _changing
        ]
        groups = [x for x in groups if x and x[0].flags.owndata and not lock_of(x[0])]
        alone = without_other_views([view for group in groups for view in group]) if groups else ()
        digests = {key: digest for key, (_, digest) in self._digests.items()}
        self._locks += [Lock(x, digests) for x in groups if all(id(view) in alone for view in x)]
