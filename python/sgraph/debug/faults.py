"""Transforms that report the first NaN, index out of range or integer division by zero."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from sgraph.core import dtypes, tree
from sgraph.core.call import replay
from sgraph.core.constant import is_array
from sgraph.core.failure import Failure
from sgraph.core.graph import Equation
from sgraph.core.location import Location, user_location
from sgraph.core.primitive import input_p
from sgraph.core.trace import argument_names, name_of
from sgraph.core.tracer import Tracer
from sgraph.core.values import as_tracer, tie, widen
from sgraph.debug.instrumentation import Watcher, watched
from sgraph.debug.nans import NanWatcher, can_be_nan
from sgraph.primitives.arithmetic import div_p
from sgraph.primitives.bitwise import not_p
from sgraph.primitives.bounds import OUT_OF_RANGE
from sgraph.primitives.creation import like
from sgraph.primitives.piecewise import rem_p
from sgraph.primitives.runtime_check import check_at
from sgraph.primitives.selection import eq_p, ne_p
from sgraph.transforms.application import application, transformed

_F = TypeVar("_F", bound=Callable[..., Any])


class _IndexWatcher(Watcher):
    def checks(
        self, equation: Equation, operands: Sequence[Tracer], results: Sequence[Tracer]
    ) -> Iterator[tuple[Tracer, Failure]]:
        rule = OUT_OF_RANGE.get(equation.primitive)
        if rule and equation.params.get("checked", True):
            outside = rule(*operands, **equation.params)
            fault = f"got an index that is out of range for {operands[0].type}"
            yield not_p(outside), self.describe(equation, fault)


class _DivisionWatcher(Watcher):
    def checks(
        self, equation: Equation, operands: Sequence[Tracer], results: Sequence[Tracer]
    ) -> Iterator[tuple[Tracer, Failure]]:
        if equation.primitive in (div_p, rem_p) and results[0].dtype not in dtypes.INEXACT:
            nonzero = ne_p(operands[1], like(operands[1], 0))
            yield nonzero, self.describe(equation, "divided an integer by zero")


def _argument_checks(fn: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Tracer]:
    leaves, structure = tree.flatten((*args, *kwargs.values()))
    paths = tree.paths(structure, [*argument_names(fn, len(args)), *kwargs])
    return [
        effect
        for leaf, path in zip(leaves, paths)
        if isinstance(leaf, Tracer | float | complex)
        or (is_array(leaf) and leaf.dtype in dtypes.INEXACT)
        for effect in _refuse_nan(widen(as_tracer(leaf)), f"the argument {path} of {name_of(fn)}")
    ]


def _refuse_nan(x: Tracer, name: str, location: Location | None = None) -> list[Tracer]:
    if not can_be_nan(x.type):
        return []
    return [check_at(eq_p(x, x), f"{name} has a NaN: {x.type}", location or user_location())]


def _checked(transform: str, fn: Any, *kinds: type[Watcher]) -> Any:
    def function(*args: Any, **kwargs: Any) -> Any:
        # Arguments reach `fn` untouched, so it captures those that are traced.
        applied = application(fn, args, kwargs, ())
        effects = []
        if NanWatcher in kinds:
            effects = _argument_checks(fn, args, kwargs)
            given = {widen(x) for x in tree.leaves([args, kwargs]) if isinstance(x, Tracer)}
            for x in applied.operands:
                if x.depends and x not in given:
                    name = x.params["name"] if x.primitive is input_p else "the value made here"
                    effects += _refuse_nan(x, f"{name}, which {name_of(fn)} captured,", x.location)
        outputs = replay(watched(applied.graph, kinds), applied.operands)
        return applied.outputs.build(tie(outputs, effects))

    return transformed(transform, fn, function)


def check_nans(fn: _F) -> _F:
    """`fn`, a function or a Graph, with a check that names the first operation to make a NaN.

    A NaN in an argument fails too. NaN constants pass, as do the NaNs that a library function
    discards itself. Apply it after `sg.grad` to cover the backward pass.
    """
    return cast(_F, _checked("check_nans", fn, NanWatcher))


def check_indices(fn: _F) -> _F:
    """`fn`, a function or a Graph, with a check that no run-time index is out of range.

    Indexing that is given a `mode` clamps or drops on purpose, and passes.
    """
    return cast(_F, _checked("check_indices", fn, _IndexWatcher))


def check_division(fn: _F) -> _F:
    """`fn`, a function or a Graph, with a check against integer division or remainder by zero."""
    return cast(_F, _checked("check_division", fn, _DivisionWatcher))


def check_all(fn: _F) -> _F:
    """`check_nans`, `check_indices` and `check_division` together: it reports the first fault."""
    return cast(_F, _checked("check_all", fn, _IndexWatcher, _DivisionWatcher, NanWatcher))
