"""A record of the Python values that a trace may have read, and whether they still hold."""

import dataclasses
import enum
import functools
import itertools
import types
import weakref
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from sgraph.core.static_values import exact_key
from sgraph.runtime import _pjrt, array_guards

MISSING: Any = object()
"""The value of a place that is empty."""
ATOMS = frozenset({
    type(None), bool, int, float, complex, str, bytes, range, type(...), type(NotImplemented),
})  # fmt: skip
_BY_CONTENTS = frozenset({list, tuple, dict, set, types.SimpleNamespace})
_SHOWN_LETTERS = 40


class Kind(enum.IntEnum):
    """How to read a place. The C++ call path (guards.h) relies on these numbers."""

    CELL = 0
    ITEM = 1
    INDEX = 2
    ATTRIBUTE = 3
    CLASS_ATTRIBUTE = 4
    CODE = 5
    LENGTH = 6
    LIST = 7
    DICT = 8
    ARRAY = 9
    PREDICATE = 10


class Place(NamedTuple):
    """Where a value is held."""

    kind: Kind
    holder: int
    """Its id."""
    key: Hashable = None


class Change(NamedTuple):
    place: Place
    holder: Any
    label: str


class _Same:
    """Equal only for the same object, whatever that object's `==` does."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


class _Fact(NamedTuple):
    label: str
    value: Any
    """Equal for values that a trace cannot tell apart, given the facts that follow."""
    shown: str | None = None
    """The text of a number or a string."""


def is_atom(value: object) -> bool:
    """Whether `value` has no parts that could change, and is known by its value."""
    return type(value) in ATOMS or (
        issubclass(type(value), numpy.generic | numpy.dtype) and type(value) is not numpy.void
    )


def _shown(value: object) -> str:
    if type(value) is int and value.bit_length() > 128:
        return "a large integer"
    return text if len(text := repr(value)) <= _SHOWN_LETTERS else f"{text[:_SHOWN_LETTERS]}..."


class Snapshot:
    """Guards, which C++ checks by identity, and facts, which Python compares by value.

    It refers to no NumPy array. `ignored` has the places that the function keeps notes in.
    """

    def __init__(self, ignored: Collection[Place] = ()) -> None:
        self._ignored = ignored
        self._pending: list[tuple[Kind, Any, Any, Any]] = []
        self._guarded: dict[Place, Change] = {}
        self._facts: dict[Hashable, _Fact] = {}
        self._numbers: dict[int, int] = {}
        self._locks: list[array_guards.Lock | None] = []
        self._dicts: dict[int, dict[Any, int]] = {}
        self._writable = array_guards.WritableArrays()
        self._streams: dict[Place, tuple[Change, Callable[[], Any], Any]] = {}
        self.guards: _pjrt.Guards
        self.is_provisional = False
        """Running the function may make more to look at, as a first import does."""

    def __len__(self) -> int:
        return len(self._facts)

    def _describe(self, value: Any, label: str) -> Any:
        cls = type(value)
        if is_atom(value):
            return exact_key(value)
        if issubclass(cls, numpy.ndarray):
            self._layout(value, label)
            return cls, value.dtype, value.shape, self._number(value)
        if cls is types.MethodType:
            return _Same(value.__func__), self._describe(value.__self__, label)
        if cls is functools.partial:
            return _Same(value.func), self._number(value)
        is_record = dataclasses.is_dataclass(cls) and cls.__eq__ is not object.__eq__
        return (cls, self._number(value)) if is_record or cls in _BY_CONTENTS else _Same(value)

    def _number(self, value: object) -> int:
        """Tells which places hold the same object."""
        return self._numbers.setdefault(id(value), len(self._numbers))

    def _guard(self, kind: Kind, holder: Any, key: Any, expected: Any, label: str) -> None:
        is_array = kind is Kind.ARRAY
        place = Place(kind, id(holder), (expected is None) if is_array else key)
        if place not in self._guarded:
            holder = weakref.ref(holder) if is_array else holder
            self._guarded[place] = Change(place, holder, label)
            self._pending.append((kind, holder, key, expected))

    def _layout(self, array: NDArray[Any], label: str) -> None:
        self._guard(Kind.ARRAY, array, None, None, label)

    def ignores(self, kind: Kind, holder: object, key: Hashable = None) -> bool:
        return bool(self._ignored) and Place(kind, id(holder), key) in self._ignored

    def note(self, holder: object, key: Hashable, value: Any, label: str) -> None:
        """Records a part of an object that cannot change, such as a tuple."""
        self._facts[id(holder), key] = _Fact(label, self._describe(value, label))

    def place(self, kind: Kind, holder: Any, key: Any, value: Any, label: str) -> Any:
        """Records that a place holds `value`. Gives that, or MISSING if the place is ignored."""
        if (place := Place(kind, id(holder), key)) in self._ignored:
            return MISSING
        if place not in self._guarded:
            self._guard(kind, holder, key, value, label)
            shown = _shown(value) if is_atom(value) else None
            self._facts[place] = _Fact(label, self._describe(value, label), shown)
        return value

    def items(self, holder: Any, items: list[Any], label: str) -> None:
        """Records all of a list, a tuple, or a dict's keys and values in turn."""
        is_dict = isinstance(holder, dict)
        kind = Kind.DICT if is_dict else Kind.LIST
        if not isinstance(holder, tuple):
            self._guard(kind, holder, None, items, label)
        if is_dict:
            self._dicts[id(holder)] = dict(zip(items[::2], map(id, items[1::2])))
        if len(classes := set(map(type, items))) == 1 and classes <= {int, str}:
            described: Any = (classes, items)
        else:
            described = [self._describe(item, label) for item in items]
        self._facts[Place(kind, id(holder))] = _Fact(label, described)

    def array(self, array: NDArray[Any], label: str) -> None:
        """Records the contents of `array`."""
        chain = array_guards.views_to_owner(array)
        self._layout(array, label)
        if chain[-1].nbytes < array.nbytes:  # It is broadcast.
            self._facts[id(array), "strides"] = _Fact(label, array.__array_interface__)
            chain, array = chain[-1:], chain[-1]
        contents: Any
        if array.nbytes <= array_guards.MOST_COMPARED_BYTES:
            contents = numpy.ndarray.tobytes(array)
            self._guard(Kind.ARRAY, array, None, contents, label)
        else:
            contents = self._large_array(chain, label)
        self._facts[id(array), "contents"] = _Fact(label, contents)

    def _large_array(self, chain: list[NDArray[Any]], label: str) -> Any:
        array, owner = chain[0], chain[-1]
        for view in chain:
            self._layout(view, label)  # With whether it is writable.
        if not array_guards.is_read_only(chain):
            self._locks.append(array_guards.lock_of(owner))  # A broken one is not made again.
            return self._writable.add(chain, label)
        if (lock := array_guards.lock_of(owner)) is None:
            return _Same(weakref.ref(array))
        self._locks.append(lock)
        return lock.digests.get(id(array)) or _pjrt.array_digest(array)

    def probe(self, holder: object, key: Hashable, read: Callable[[], Any], label: str) -> None:
        """Records the result of `read`, for an object that C++ cannot look into."""
        place = Place(Kind.PREDICATE, id(holder), key)
        if place not in self._ignored and place not in self._guarded:
            expected = read()
            self._guarded[place] = Change(place, holder, label)
            self._pending.append((Kind.PREDICATE, lambda: bool(read() == expected), None, None))
            self._facts[place] = _Fact(label, expected)

    def stream(self, holder: object, read: Callable[[], Any], label: str) -> None:
        """Records the state of a generator, which matters only if the function advances it."""
        place = Place(Kind.PREDICATE, id(holder), "state")
        if place not in self._ignored:
            self._streams[place] = Change(place, holder, label), read, read()

    def finish(self) -> None:
        if label := self._writable.label:
            self._guard(Kind.PREDICATE, self._writable.are_unchanged, "contents", None, label)
        # The dearest come last.
        order = sorted(range(len(self._pending)), key=lambda i: self._pending[i][0] >= Kind.ARRAY)
        changes = list(self._guarded.values())
        self._guarded = {changes[i].place: changes[i] for i in order}
        self.guards = _pjrt.Guards([self._pending[i] for i in order], MISSING, numpy.ndarray)
        self._pending.clear()

    def changes(self) -> Iterator[Change]:
        """The places that have changed since."""
        guarded = list(self._guarded.values())
        for change in (guarded[index] for index in self.guards.failing()):
            # An array may have only been locked, or dropped from a place that has its own guard.
            if change.place.kind is Kind.ARRAY and (change.place.key or change.holder() is None):
                continue
            yield change
        yield from self.advanced_streams()

    def advanced_streams(self) -> Iterator[Change]:
        yield from (change for change, read, state in self._streams.values() if read() != state)

    def changed_items(self, holder: dict[Any, Any]) -> list[Any]:
        """The keys of a recorded dict that now have other values."""
        before = self._dicts[id(holder)]
        return [key for key, value in dict.items(holder) if before.get(key) != id(value)]

    def value_at(self, place: Place) -> Any:
        """Compares equal for equal values; MISSING if the place is not recorded."""
        if place in self._streams:
            return self._streams[place][2]
        return self._facts[place].value if place in self._facts else MISSING

    def may_count(self, place: Place) -> bool:
        """Whether `place` has a number, a string, an array's contents or a generator's state."""
        if place in self._facts:
            return self._facts[place].shown is not None
        return place.kind in (Kind.ARRAY, Kind.PREDICATE)

    def _differing(self, other: "Snapshot") -> Iterator[tuple[_Fact, _Fact]]:
        absent = _Fact("what it reads", MISSING)
        pairs = itertools.zip_longest(self._facts.values(), other._facts.values(), fillvalue=absent)
        return ((old, new) for old, new in pairs if old[:2] != new[:2])

    def difference(self, newer: "Snapshot") -> str | None:
        """The first thing that a trace could tell apart, in words."""
        for old, new in self._differing(newer):
            if old.label == new.label and old.shown and new.shown:
                return f"{old.label} was {old.shown}, now {new.shown}"
            return f"{old.label} has changed"
        return None

    def differs_only_in_settings(self, other: "Snapshot") -> bool:
        """Whether just numbers and strings differ, which may well get their old values again."""
        return all(old.shown and new.shown for old, new in self._differing(other))
