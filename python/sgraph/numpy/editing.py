"""Repeating, rotating, removing and inserting slices along an axis."""

from collections.abc import Sequence
from typing import Any

import numpy

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, ShapeError, TracerError
from sgraph.core.tracer import Tracer
from sgraph.core.types import as_axis, as_integers, tensor_type
from sgraph.core.values import convert, full, zeros
from sgraph.numpy.compaction import true_positions
from sgraph.numpy.index_parsing import expand, is_mask, select, slice_range
from sgraph.numpy.sizes import result_size
from sgraph.numpy.taking import along, take
from sgraph.numpy.updates import Indexed, as_update, spread_update
from sgraph.ops import elementwise as ops
from sgraph.ops.argument_checks import checked_range
from sgraph.ops.index_operands import (
    from_start,
    index_operand,
    integers,
    known_extremes,
    known_values,
    limited,
    read_bounds,
    wrapped,
)
from sgraph.ops.operands import ArrayLike, keeps_weak, strong
from sgraph.primitives.broadcast import broadcast, other_axes, reduce_sum_p
from sgraph.primitives.creation import like
from sgraph.primitives.cumulative import cumsum_p
from sgraph.primitives.gather import gather
from sgraph.primitives.index_windows import index_dtype, positions, window_shape
from sgraph.primitives.layout import broadcast_to, move_axis, reshape
from sgraph.primitives.reductions import reduce
from sgraph.primitives.scatter import scatter
from sgraph.primitives.slicing import concatenate, slice_axis
from sgraph.primitives.sorting import sort_with_order


def _resized(a: Tracer, axis: int, length: int) -> tuple[int, ...]:
    return window_shape(a.shape, (axis,), (length,))


@keeps_weak
def repeat(
    a: Tracer,
    repeats: ArrayLike,
    axis: int | None = None,
    *,
    total_repeat_length: int | None = None,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
) -> Tracer:
    """Repeats each slice along `axis`; by default, each element of the flattened array.

    Traced `repeats` need `size`, or JAX's name for it, `total_repeat_length`. Another total is an
    error, unless `truncate` keeps the first slices, or `fill_value` pads them.
    """
    a, axis = along(a, axis)
    counts, length = index_operand(repeats, "repeat"), a.shape[axis]
    counts = (
        convert(counts, dtypes.I32) if is_mask(counts) else integers(counts, "repeat", "counts")
    )
    if counts.shape not in ((), (1,), (length,)):
        raise ShapeError(f"repeat: expected one count or {length}, got {counts.type}")
    if size is not None and total_repeat_length is not None:
        raise ArgumentError("repeat: expected `size` or `total_repeat_length`, but got both")
    size, known = total_repeat_length if size is None else size, known_values(counts)
    extremes = () if known is None else known_extremes(counts)
    counts = checked_range(
        counts,
        0,
        dtypes.integer_range(counts.dtype)[1],
        expected="repeat: expected no negative count",
        advice="To count one as 0, pass np.maximum(repeats, 0).",
    )
    if size is None and extremes and extremes[0] == extremes[1]:
        shape = (*a.shape[: axis + 1], extremes[0], *a.shape[axis + 1 :])
        copies = broadcast(a, shape, other_axes([axis + 1], len(shape)))
        return reshape(copies, _resized(a, axis, length * extremes[0]))
    total = None if known is None else sum(numpy.broadcast_to(known, length).tolist())
    wanted = result_size("repeat", total if size is None else size, fill_value, truncate)
    size = wanted.length
    counts = convert(limited(counts, size + 1), index_dtype(length * (size + 1)))
    counts = broadcast_to(counts, (length,))
    # The source moves on by one slice wherever a run ends, and past the last for the padding.
    steps = zeros(tensor_type(index_dtype(length), (size,)))
    ends = cumsum_p(counts, axis=0, reverse=False)
    steps = scatter(steps, like(positions((length,)), 1), [ends], [0], combine="add")
    source = cumsum_p(steps, axis=0, reverse=False)
    result = take(a, source, axis, mode="clip" if length else "fill")
    if fill_value is not None:
        fill = broadcast_to(as_update(fill_value, a.dtype, "repeat"), result.shape)
        result = ops.select(broadcast(source < length, result.shape, [axis]), result, fill)
    return wanted.checked(result, reduce(reduce_sum_p, counts, [0]) if total is None else total)


def _roll_axis(a: Tracer, shift: Tracer | int, axis: int) -> Tracer:
    length = a.shape[axis]
    if length < 2:
        return a
    if isinstance(shift, int):
        cut = -shift % length
        parts = [slice_axis(a, axis, cut, length), slice_axis(a, axis, 0, cut)]
        return concatenate(parts, axis) if cut else a
    start = ops.sub(length, wrapped(shift, length))
    return gather(concatenate([a, a], axis), [start], [axis], [length])


@keeps_weak
def roll(a: Tracer, shift: ArrayLike, axis: int | Sequence[int] | None = None) -> Tracer:
    """Rotates the elements along `axis`; by default, of the flattened array.

    `shift` may be traced.
    """
    x = reshape(a, [a.size]) if axis is None else a
    axes = [as_axis(i, x.ndim) for i in as_integers(0 if axis is None else axis, "an axis")]
    given = integers(shift, "roll", "shift")
    if given.ndim > 1 or (given.size != len(axes) and 1 not in (given.size, len(axes))):
        raise ShapeError(f"roll: expected one shift, or one for each of {axes}, got {given.type}")
    known = known_values(given)
    shifts = list(reshape(given, [given.size])) if known is None else known.ravel().tolist()
    for i in range(len(axes) if len(shifts) == 1 else len(shifts)):
        x = _roll_axis(x, shifts[i % len(shifts)], axes[i % len(axes)])
    return reshape(x, a.shape)


def _positions_within(index: Tracer, length: int, last: int, name: str) -> Tracer:
    expected = f"{name}: expected indices from {-length} to {last}"
    return checked_range(
        index, -length, last, expected=expected, advice="To clamp them, use np.clip."
    )


def _distinct(index: Tracer, length: int, assume_unique: bool) -> int:
    """How many different positions an index into one axis stands for."""
    known = known_values(index if is_mask(index) else integers(index, "delete"))
    if known is not None:
        return (
            int(known.sum())
            if is_mask(index)
            else len({i % (length or 1) for i in numpy.unique(known).tolist()})
        )
    if is_mask(index) or (index.size > 1 and not assume_unique):
        raise TracerError(
            f"delete: the result's length depends on the data in {index.describe()}. Pass "
            "assume_unique_indices=True with integers, or use np.compress with size=."
        )
    return index.size


@keeps_weak
def delete(
    arr: Tracer, obj: Any, axis: int | None = None, *, assume_unique_indices: bool = False
) -> Tracer:
    """`arr` without the slices along `axis` that the index `obj` stands for.

    Several traced indices need `assume_unique_indices`, since repeats would change the shape.
    """
    arr, axis = along(arr, axis)
    length = arr.shape[axis]
    keeps = full(True, tensor_type(dtypes.BOOL, (length,)))
    index = obj if isinstance(obj, slice) else index_operand(obj, "delete")
    if isinstance(index, slice) or not (
        index.shape or known_values(index) is None or is_mask(index)
    ):
        (gone,) = select(keeps.type, expand(keeps.type, index), read_bounds(None)).ranges
        if gone.step == 1:
            parts = [slice_axis(arr, axis, 0, gone.start), slice_axis(arr, axis, gone.stop, length)]
            return concatenate(parts, axis)
        count = len(gone)
    else:
        count = _distinct(index, length, assume_unique_indices)
        if not is_mask(index):
            index = _positions_within(index, length, length - 1, "delete")
    keeps = Indexed(keeps, index).set(False, mode="drop")
    return take(arr, true_positions(keeps, max(length - count, 0)), axis, mode="clip")


def _insertion_points(obj: Any, length: int) -> Tracer:
    if isinstance(obj, slice):
        taken = slice_range(obj, length)
        return convert(positions((len(taken),)), index_dtype(length)) * taken.step + taken.start
    points = index_operand(obj, "insert")
    if is_mask(points) and points.ndim == 1 and (known := known_values(points)) is not None:
        points = strong(numpy.flatnonzero(known), "insert")
    if integers(points, "insert").ndim > 1:
        raise ShapeError(f"insert: expected indices with at most one axis, got {points.type}")
    return _positions_within(points, length, length, "insert")


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Tracer:
    """`arr` with `values` before the positions `obj` along `axis`."""
    x, axis = along(strong(arr, "insert"), axis)
    length, new = x.shape[axis], as_update(values, x.dtype, "insert")
    points = _insertion_points(obj, length)
    if points.size == 1:
        # Any number of slices may go in at one point. For a scalar, their first axis counts them.
        new = reshape(new, (1,) * (x.ndim - new.ndim) + new.shape)
        new = new if points.shape else move_axis(new, 0, axis)
    count = new.shape[axis] if points.size == 1 else points.size
    new = spread_update(new, _resized(x, axis, count))
    if points.size == 1 and (known := known_extremes(points)):
        cut = known[0] + length * (known[0] < 0)
        return concatenate(
            [slice_axis(x, axis, 0, cut), new, slice_axis(x, axis, cut, length)], axis
        )
    points = broadcast_to(limited(from_start(points, length), length), (count,))
    order = sort_with_order([concatenate([points, positions((length,))], 0)], 0)[1]
    return take(concatenate([new, x], axis), order, axis, mode="clip")
