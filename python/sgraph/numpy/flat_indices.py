"""Converting between flat indices and an index for each axis."""

import math
from collections.abc import Sequence
from typing import Any

from sgraph.core import dtypes
from sgraph.core.dtypes import DType
from sgraph.core.errors import ArgumentError, OutOfRangeError, ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, ShapeLike, TensorType
from sgraph.core.values import convert
from sgraph.numpy.taking import by_mode
from sgraph.ops import elementwise as ops
from sgraph.ops.argument_checks import checked_range
from sgraph.ops.index_operands import from_start, integers, limited
from sgraph.ops.operands import ArrayLike, as_sequence, broadcast_together, operand
from sgraph.primitives.index_windows import index_dtype


def _fastest_first(shape: Shape, order: str, name: str) -> range:
    if order not in ("C", "F"):
        raise ArgumentError(f'{name}: expected the order "C" or "F", got {order!r}')
    return range(len(shape))[:: -1 if order == "C" else 1]


def _flat_dtype(shape: Shape, given: Sequence[Tracer]) -> DType:
    wide = any(x.dtype.itemsize == 8 and not x.weak and x.size for x in given)
    return dtypes.I64 if wide else index_dtype(math.prod(shape))


def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: ShapeLike, mode: Any = "raise", order: str = "C"
) -> Tracer:
    """The flat indices into an array of the shape `dims`, from one index array for each axis.

    `mode`, one for all axes or for each, is for an index out of range: "raise", "wrap" or "clip".
    """
    name, shape = "ravel_multi_index", TensorType(bool, dims).shape
    items = as_sequence(multi_index, name)
    modes = list(mode) if isinstance(mode, list | tuple) else [mode] * len(shape)
    if not len(items) == len(modes) == len(shape):
        raise ShapeError(
            f"{name}: expected an index and a mode for each axis of {shape}, got {len(items)} and "
            f"{len(modes)}"
        )
    dtype = _flat_dtype(shape, [operand(item, name) for item in items])
    indices = broadcast_together(name, [by_mode(*row, name) for row in zip(items, shape, modes)])
    if 0 in shape and indices[0].size:
        raise OutOfRangeError(f"{name}: every index is out of range for the shape {shape}")
    flat: Any = 0
    for axis in reversed(_fastest_first(shape, order, name)):
        flat = ops.add(flat * shape[axis], convert(indices[axis], dtype))
    return convert(flat, dtype)


def unravel(flat: Tracer, shape: Shape, order: str = "C") -> tuple[Tracer, ...]:
    """`unravel_index`, for indices that are from 0 to the last."""
    results = {}
    for axis in _fastest_first(shape, order, "unravel_index"):
        results[axis], flat = ops.rem(flat, shape[axis]), ops.div(flat, shape[axis])
    return tuple(results[axis] for axis in range(len(shape)))


def unravel_index(indices: ArrayLike, shape: ShapeLike, order: str = "C") -> tuple[Tracer, ...]:
    """One index array for each axis of `shape`, from flat indices.

    Unlike in NumPy, negative indices count from the end.
    """
    name, sizes = "unravel_index", TensorType(bool, shape).shape
    size, flat = math.prod(sizes), integers(indices, name)
    if flat.size and not size:
        raise OutOfRangeError(f"{name}: every index is out of range for the shape {sizes}")
    flat = checked_range(
        flat,
        -size,
        size - 1,
        expected=f"{name}: expected -{size} <= index < {size} for the shape {sizes}",
        advice="To clamp it on purpose, use np.clip.",
    )
    flat = limited(from_start(flat, size), max(size - 1, 0))
    return unravel(convert(flat, _flat_dtype(sizes, [operand(indices, name)])), sizes, order)
