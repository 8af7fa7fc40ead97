"""Makes the results of branches, or a loop's carry before and after a step, agree in type."""

from collections.abc import Sequence
from typing import Any

from sgraph.core import dtypes, tree
from sgraph.core.dtypes import KINDS
from sgraph.core.errors import ShapeError, TypeMismatchError
from sgraph.core.trace import call_problem, name_of
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import as_tracer, convert, settle


def common_type(values: Sequence[Tracer]) -> tuple[TensorType, bool] | None:
    """The type that all can take, and whether it is weak; None if there is none.

    Only a weak value changes its dtype, and never to a lower kind.
    """
    strong = {x.dtype for x in values if not x.weak}
    kind = max(KINDS[x.dtype] for x in values)
    dtype = next(iter(strong), dtypes.WIDE[kind])
    if len(strong) > 1 or KINDS[dtype] < kind or len({x.shape for x in values}) > 1:
        return None
    return tensor_type(dtype, values[0].shape), not strong


def agree(
    name: str, what: str, root: str, sides: Sequence[tuple[str, tree.Structure, Sequence[Tracer]]]
) -> list[tuple[TensorType, bool]]:
    """The common type of each leaf of some trees, or an error that lists every mismatch.

    Args:
      name: the public function.
      what: what must agree.
      root: the start of the paths in the message.
      sides: for each tree, where it comes from, its structure and its leaves.
    """
    first, structure, _ = sides[0]
    for source, other, _ in sides:
        if other != structure:
            raise TypeMismatchError(
                f"{name}: {what} must have one structure. Going by what it is {first}, this is "
                "wrong "
                f"{source}: {tree.difference(structure, other, root)}"
            )
        if change := tree.changed_attribute(structure, other, root):
            raise TypeMismatchError(
                f"{name}: {change[0]} is {change[1]} {first} but {change[2]} {source}. An "
                "attribute that is no field cannot change at run time: declare it as a field."
            )
    columns = list(zip(*[leaves for _, _, leaves in sides]))
    types = list(map(common_type, columns))
    wrong = [
        (path, column)
        for path, column, type in zip(tree.paths(structure, root), columns, types)
        if not type
    ]
    if wrong:
        lines = [
            f"\n  {path} is "
            + " but ".join(f"{x.type} {side[0]}" for x, side in zip(column, sides))
            for path, column in wrong
        ]
        has_shapes = any(x.shape != column[0].shape for _, column in wrong for x in column)
        fix = (
            "Give them one shape, for example with np.broadcast_to."
            if has_shapes
            else "Convert one side with .astype."
        )
        raise (ShapeError if has_shapes else TypeMismatchError)(
            f"{name}: {what} must have one type:{''.join(lines)}\n{fix}"
        )
    return [type for type in types if type]


def conform(values: Sequence[Tracer], types: Sequence[tuple[TensorType, bool]]) -> list[Tracer]:
    """`values` in the types that `agree` gave; weak ones at 64 bits."""
    return [convert(x, type.dtype) for x, (type, _) in zip(values, types)]


def check_takes(function: Any, caller: str, arguments: Sequence[str], advice: str) -> None:
    """Raises unless `function` can be called with one value for each name in `arguments`."""
    if not callable(function):
        raise TypeMismatchError(
            f"{caller}: expected a function or a Graph, got {type(function).__name__}. {advice}"
        )
    if problem := call_problem(function, len(arguments)):
        name = name_of(function)
        raise TypeMismatchError(
            f"{caller} calls {name}({', '.join(arguments)}), but it {problem}. {advice}"
        )


def scalar(value: object, name: str, what: str, *kinds: dtypes.Kind) -> Tracer:
    """A predicate, an index or a bound."""
    x = as_tracer(value, f"{name}: {what}")
    if x.shape:
        raise ShapeError(
            f"{name}: expected a scalar for {what}, got {x.type}. Reduce it with np.any or np.all, "
            "select with np.where, or map with sg.vmap."
        )
    if KINDS[x.dtype] not in kinds:
        raise TypeMismatchError(
            f"{name}: expected {' or '.join(k.name.lower() for k in kinds)} for {what}, got "
            f"{settle(x).type}"
        )
    return x
