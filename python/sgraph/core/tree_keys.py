"""What a dict or an object has besides its children, and how it is rebuilt with that."""

import collections
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

from sgraph.core.errors import TypeMismatchError
from sgraph.core.static_values import Attributes, SameAsItem, attributes_of, exact_key, unshared

_NUMBERS = (bool, numbers.Integral, numbers.Real, numbers.Complex)


def _number_kinds(key: Any) -> Any:
    if isinstance(key, tuple):
        return [_number_kinds(item) for item in key]
    return None if type(key) is str else [isinstance(key, kind) for kind in _NUMBERS]


class Keys(tuple[Any, ...]):
    """A node's keys or field names, in the order of its leaves, and details of the original.

    The details do not count where trees are matched. A plain tuple stands for strings without any.
    The C++ call path (tree_plan.h) reads `order` and `is_plain`.
    """

    order: tuple[int, ...] = ()
    """The position of each key of a dict, in insertion order; empty if that is the leaves'."""
    subclass: Any = None
    """Of dict."""
    attributes: Attributes | None = ()
    """Those that are no children; None if they are not known."""
    is_plain = True
    """Whether it has no subclass and no attributes, nor slots for any."""

    @staticmethod
    def of(
        keys: Iterable[Any],
        order: Iterable[int] = (),
        subclass: Any = None,
        attributes: Attributes | None = (),
    ) -> "Keys":
        made = Keys(keys)
        made.order, made.subclass, made.attributes = tuple(order), subclass, attributes
        made.is_plain = not subclass and not attributes
        return made

    def __eq__(self, other: object) -> bool:
        """1, 1.0 and True are different keys."""
        return (
            isinstance(other, tuple)
            and tuple(self) == tuple(other)
            and _number_kinds(self) == _number_kinds(other)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def details(keys: Any) -> Any:
    """Tells apart all that a function could tell apart in nodes with equal keys."""
    if type(keys) is not Keys:
        return None
    return keys.order, keys.subclass, keys.attributes, exact_key(keys)


def attributes(keys: Any) -> Attributes | None:
    return keys.attributes if type(keys) is Keys else ()


def in_insertion_order(keys: Any, items: Sequence[Any]) -> Sequence[Any]:
    """`items`, of which there is one for each key."""
    return [items[index] for index in keys.order] if type(keys) is Keys and keys.order else items


def dict_keys(value: dict[Any, Any]) -> tuple[Any, ...]:
    """Sorted, unless `value` is exactly an OrderedDict."""
    cls, inserted = type(value), tuple(value)
    try:
        keys = inserted if cls is collections.OrderedDict else tuple(sorted(inserted))
    except TypeError:
        raise TypeMismatchError(
            f"expected dict keys that can be sorted, got {list(value)}. Use keys of one type."
        ) from None
    order = () if keys == inserted else map(dict(zip(keys, range(len(keys)))).get, inserted)
    found = () if cls is dict else attributes_of(value, ())
    subclass = None if cls in (dict, collections.OrderedDict) else cls
    if order or subclass or found or not {str}.issuperset(map(type, keys)):
        return Keys.of(keys, order, subclass, found)  # type: ignore[arg-type]
    return keys


def build_dict(cls: Any, keys: Any, children: Sequence[Any]) -> Any:
    items = in_insertion_order(keys, list(zip(keys, children)))
    if type(keys) is not Keys or not keys.subclass:
        return with_attributes(cls(items), keys)
    # Not through its own methods, whose checks and conversions expect the user's values.
    base: Any = next(base for base in keys.subclass.__mro__ if base in _BUILT_IN_DICTS)
    try:
        made = base.__new__(keys.subclass)
    except TypeError:  # An extension's class.
        return dict(items)
    for key, child in items:
        base.__setitem__(made, key, child)
    return with_attributes(made, keys)


_BUILT_IN_DICTS = (dict, collections.OrderedDict, collections.defaultdict)


def with_attributes(instance: Any, keys: Any) -> Any:
    """`instance`, once it has been given the attributes that go with `keys`."""
    for name, static in attributes(keys) or ():
        value = dict.get(instance, name) if static.value is SameAsItem else unshared(static.value)
        if isinstance(name, str):
            object.__setattr__(instance, name, value)
    return instance
