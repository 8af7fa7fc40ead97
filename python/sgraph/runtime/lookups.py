"""Looks up an attribute or an item as Python would, running no user code, and guards it."""

import builtins
import collections
import functools
import itertools
import sys
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy

from sgraph.core.static_values import slot_names
from sgraph.runtime import opaque_state
from sgraph.runtime.code_reads import EVERY_ATTRIBUTE, Access, Read, Step
from sgraph.runtime.guards import MISSING, Kind, Snapshot
from sgraph.runtime.user_code import is_user_class, is_user_module

UNKNOWN: Any = object()
"""A value that is known only while the function runs."""
WHOLE: Any = object()
"""What a lookup gives if its result may depend on any part of the object."""
ANY_ATTRIBUTE: Any = object()
"""Likewise, and on attributes that no code names."""

_LAYOUT = frozenset({"shape", "dtype", "ndim", "size", "itemsize", "nbytes"})
_CONTAINERS = (list, dict, set, collections.deque)
_WRITERS = frozenset({"append", "appendleft", "extend", "insert", "add", "update", "clear"})
_TUPLE_GETTER = type(vars(collections.namedtuple("_TUPLE_GETTER", "x"))["x"])
# Getting these from an instance runs no Python code, and gives the same each time.
_PURE_DESCRIPTORS = (
    types.FunctionType, types.MemberDescriptorType, _TUPLE_GETTER, classmethod, staticmethod,
)  # fmt: skip
_PLAIN_LOOKUP = vars(object)["__getattribute__"]
_NEUTRAL_BASES = frozenset({"builtins", "abc", "typing", "enum", "types"})


class Computed(NamedTuple):
    """The result of calling `function` on the object."""

    function: Any


def attribute_step(name: str) -> Step:
    return Step(Access.ATTRIBUTE, name)


def label_of(label: str, step: Step) -> str:
    return f"{label}.{step.key}" if step.access is Access.ATTRIBUTE else f"{label}[{step.key!r}]"


def cell_contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _plain_attribute(value: object, name: str) -> Any:
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return MISSING


def own_attributes(value: object) -> dict[str, Any]:
    found = _plain_attribute(value, "__dict__")
    return found if isinstance(found, dict) else {}


def flat_items(holder: dict[Any, Any]) -> list[Any]:
    return list(itertools.chain.from_iterable(dict.items(holder)))


def class_attribute(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), MISSING)


def guarded_class_attribute(snapshot: Snapshot, cls: type, name: str, label: str) -> Any:
    return snapshot.place(Kind.CLASS_ATTRIBUTE, cls, name, class_attribute(cls, name), label)


def class_names(cls: type) -> set[str]:
    """What the user's classes among `cls` and its bases define, without Python's own entries."""
    return {
        name
        for base in cls.__mro__
        if is_user_class(base)
        for name, value in vars(base).items()
        if not name.startswith("_abc_")
        and (not name.startswith("__") or (callable(value) and name != "__class__"))
    }


def has_library_base(cls: type) -> bool:
    return any(
        not is_user_class(base) and base.__module__ not in _NEUTRAL_BASES for base in cls.__mro__
    )


def has_names(value: object) -> bool:
    """Whether `attribute_names` lists all that `getattr` could be meant to find.

    In `getattr(value(...), name)` and `getattr(value[i], name)`, the object is another.
    """
    return not callable(value) and not issubclass(type(value), list | tuple | dict)


def attribute_names(value: Any) -> set[str]:
    cls: Any = type(value)
    if issubclass(cls, type):
        return class_names(value)
    own = {x for x in own_attributes(value) if isinstance(x, str) and not x.startswith("__")}
    if issubclass(cls, types.ModuleType):
        return own if is_user_module(own_attributes(value)) else set()
    names = own.union(class_names(cls), slot_names(cls) if is_user_class(cls) else ())
    return {name for name in names if not name.startswith("__")}


def item(snapshot: Snapshot, holder: dict[Any, Any], key: Any, label: str) -> Any:
    value = dict.get(holder, key, MISSING)
    return snapshot.place(Kind.ITEM, holder, key, value, label)


def defaults(snapshot: Snapshot, function: types.FunctionType) -> dict[str, Any]:
    """The default of each parameter that has one."""
    code, label = function.__code__, f"a default of {function.__name__}"
    found: dict[str, Any] = {}
    if values := function.__defaults__:
        snapshot.place(Kind.ATTRIBUTE, function, "__defaults__", values, label)
        snapshot.items(values, list(values), label)
        found |= dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(values)))
    if named := function.__kwdefaults__:
        snapshot.place(Kind.ATTRIBUTE, function, "__kwdefaults__", named, label)
        snapshot.items(named, flat_items(named), label)
        found |= named
    return found


def only_shows(callee: Read, function: types.FunctionType, given: Mapping[str, Any]) -> bool:
    """Whether `callee`, in `function`, is `print` or logs. Its arguments then affect no result."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
    if callee.is_global:
        value = function.__globals__.get(callee.name, vars(builtins).get(callee.name))
    else:
        value = (
            cell_contents(cells[callee.name]) if callee.name in cells else given.get(callee.name)
        )
    for step in callee.steps[:-1]:
        value = own_attributes(value).get(step.key)
    if not callee.steps:
        return value is print
    logging: Any = sys.modules.get("logging")
    return logging is not None and (value is logging or issubclass(type(value), logging.Logger))


def look_up(snapshot: Snapshot, value: Any, step: Step, label: str) -> Any:
    """The part of `value` at `step`. MISSING if there is nothing more to watch."""
    cls, (access, key) = type(value), step
    if getattr(cls, "_is_tensor", False):
        return UNKNOWN
    if issubclass(cls, numpy.ndarray):
        is_layout = access is Access.LENGTH or (access is Access.ATTRIBUTE and key in _LAYOUT)
        return MISSING if is_layout else WHOLE
    if access is Access.ATTRIBUTE:
        return _attribute(snapshot, value, key, label_of(label, step))
    if access is Access.LENGTH:
        if cls not in (list, tuple, dict):
            return WHOLE
        snapshot.place(Kind.LENGTH, value, None, len(value), f"len({label})")
        return MISSING
    getter = class_attribute(cls, "get" if access is Access.GET else "__getitem__")
    label = label_of(label, step)
    if getter is dict.__getitem__ or getter is dict.get:
        found = item(snapshot, value, key, label)
        return WHOLE if found is MISSING and hasattr(cls, "__missing__") else found
    if getter in (list.__getitem__, tuple.__getitem__) and type(key) is int:
        if not -len(value) <= key < len(value):
            return WHOLE
        if isinstance(value, list):
            return snapshot.place(Kind.INDEX, value, key, value[key], label)
        snapshot.note(value, key % len(value), value[key], label)
        return value[key]
    return MISSING if opaque_state.environment_variable(snapshot, value, key, label) else WHOLE


def _attribute(snapshot: Snapshot, value: Any, name: str, label: str) -> Any:
    cls, own = type(value), own_attributes(value)
    if name == EVERY_ATTRIBUTE:
        return ANY_ATTRIBUTE
    if issubclass(cls, types.ModuleType):
        if not is_user_module(own):
            return own.get(name, UNKNOWN)
        found = item(snapshot, own, name, label)
        return Computed(own["__getattr__"]) if found is MISSING and "__getattr__" in own else found
    if issubclass(cls, type):
        if not is_user_class(value):
            return UNKNOWN
        found = guarded_class_attribute(snapshot, value, name, label)
        if isinstance(found, classmethod):
            return types.MethodType(found.__func__, value)
        return WHOLE if found is MISSING else found
    descriptor = class_attribute(cls, name)
    if name in _WRITERS and issubclass(cls, _CONTAINERS) and not is_user_class(cls):
        return MISSING
    if isinstance(class_attribute(cls, "__getattribute__"), types.FunctionType):
        return ANY_ATTRIBUTE
    kind = type(descriptor)
    is_plain = not hasattr(kind, "__get__") or (name in own and not hasattr(kind, "__set__"))
    if is_plain or kind in _PURE_DESCRIPTORS or name in ("__dict__", "__class__"):
        found = _plain_attribute(value, name)
        if (
            found is MISSING
            and class_attribute(cls, "__getattribute__") is not _PLAIN_LOOKUP
            and not hasattr(cls, "__getattr__")
        ):
            # A class written in C, such as a proxy, may keep its attributes elsewhere.
            return opaque_state.attribute(snapshot, value, name, label)
        has_fallback = found is MISSING and hasattr(cls, "__getattr__")
        found = snapshot.place(Kind.ATTRIBUTE, value, name, found, label)
        return ANY_ATTRIBUTE if has_fallback else found
    if is_user_class(cls):
        guarded_class_attribute(snapshot, cls, name, label)
    if issubclass(kind, functools.cached_property):
        snapshot.is_provisional = True
        return Computed(descriptor.func)
    if issubclass(kind, property):
        return Computed(descriptor.fget)
    if kind is functools.partialmethod:
        return functools.partial(descriptor.func, value, *descriptor.args, **descriptor.keywords)
    if callable(descriptor) and hasattr(descriptor, "__wrapped__"):  # Such as a jit function.
        return Computed(descriptor)
    if is_user_class(kind):
        return functools.partial(kind.__get__, descriptor, value)
    return WHOLE
