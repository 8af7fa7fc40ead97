"""cond and switch."""

from collections.abc import Callable, Sequence
from typing import Any

from sgraph.control import cond_rules  # noqa: F401 - registers them.
from sgraph.control.cond_primitive import choose
from sgraph.control.type_unification import agree, check_takes, conform, scalar
from sgraph.core import dtypes, tree
from sgraph.core.dtypes import Kind
from sgraph.core.errors import ArgumentError, OutOfRangeError
from sgraph.core.kept_checks import keeping_checks
from sgraph.core.trace import (
    argument_names,
    close_together,
    name_of,
    rewrap,
    run_body,
)
from sgraph.core.tracer import Tracer
from sgraph.core.values import as_tracer, convert, full_p, widen
from sgraph.primitives.arithmetic import add_p
from sgraph.primitives.creation import like
from sgraph.primitives.index_windows import clamped
from sgraph.primitives.preconditions import require_range
from sgraph.primitives.selection import lt_p, select_p

_OPERANDS = (
    "Each branch is a function of the operands that follow the branches. To choose between values, "
    "use np.where."
)


def _branch(
    name: str, index: Tracer, branches: dict[str, Callable[..., Any]], operands: Sequence[Any]
) -> Any:
    leaves, structure = tree.flatten(tuple(operands))
    leaves = list(map(as_tracer, leaves, tree.paths(structure, f"{name}: operands")))
    bodies = []
    for function in branches.values():
        check_takes(function, name, [f"operands[{i}]" for i in range(len(operands))], _OPERANDS)
        bodies.append(
            run_body(
                function,
                tree.unflatten(structure, leaves),
                name_of(function),
                argument_names(function, len(operands)),
            )
        )
    sides = [
        (f"in {label}", body.signature.out_tree, body.outputs)
        for label, body in zip(branches, bodies)
    ]
    types = agree(name, "the result", "result", sides)
    graphs, captures = close_together([(body, conform(body.outputs, types)) for body in bodies])
    results = choose(index, graphs, [*captures, *map(widen, leaves)])
    result = tree.unflatten(
        bodies[0].signature.out_tree, rewrap(results, [weak for _, weak in types])
    )
    return keeping_checks(result, bodies[0].start, name)


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fn(*operands) if pred else false_fn(*operands)`, decided at run time.

    Both functions are traced, may capture outer values, and must give the same types. Only the
    chosen one runs. Under `vmap`, a branch runs if any lane takes it, and affects only those lanes.
    """
    is_true = convert(scalar(pred, "cond", "the predicate", Kind.BOOL, Kind.INT), dtypes.BOOL)
    return _branch(
        "cond", convert(is_true, dtypes.I32), {"false_fn": false_fn, "true_fn": true_fn}, operands
    )


def _checked_index(index: Tracer, count: int) -> Tracer:
    """`index` into a list of `count` items, counted from the start."""
    message = (
        f"switch: the index is out of range for {count} functions: expected -{count} <= index < "
        f'{count}. To clamp it on purpose, pass mode="clip".'
    )
    if index.primitive is full_p and not -count <= index.params["value"] < count:
        raise OutOfRangeError(message.replace("the index", f"the index {index.params['value']}"))
    index = require_range(index, -count, count - 1, message)
    return select_p(lt_p(index, like(index, 0)), add_p(index, like(index, count)), index)


def switch(
    index: Any, fns: Sequence[Callable[..., Any]], *operands: Any, mode: str | None = None
) -> Any:
    """`fns[index](*operands)`, as in `cond`. A negative index counts from the end.

    An index that is out of range is an error. With `mode="clip"` it is clamped as in JAX, so that
    any negative one chooses the first function.
    """
    if not isinstance(fns, Sequence) or not fns:
        raise ArgumentError(f"switch: expected a list of at least one function, got {fns!r}")
    if mode is not None and not (isinstance(mode, str) and mode in ("raise", "clip")):
        raise ArgumentError(f'switch: expected the mode None, "raise" or "clip", got {mode!r}')
    wide = widen(scalar(index, "switch", "the index", Kind.BOOL, Kind.INT))
    wide = wide if wide.dtype.itemsize >= 4 else convert(wide, dtypes.I32)
    wide = wide if mode == "clip" else _checked_index(wide, len(fns))
    return _branch(
        "switch",
        convert(clamped(wide, len(fns) - 1), dtypes.I32),
        {f"fns[{i}]": fn for i, fn in enumerate(fns)},
        operands,
    )
