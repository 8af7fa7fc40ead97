"""The distinct elements of an array. Their number depends on the data, so each takes `size`."""

import itertools
import math
from typing import Any, NamedTuple

from sgraph.core import dtypes
from sgraph.core.tracer import Tracer
from sgraph.core.types import tensor_type
from sgraph.core.values import convert, full, widen
from sgraph.numpy import logic, reductions
from sgraph.numpy.compaction import true_positions
from sgraph.numpy.sizes import result_size
from sgraph.numpy.taking import along
from sgraph.numpy.updates import as_update
from sgraph.ops import elementwise as ops
from sgraph.ops.operands import ArrayLike, finish, operand
from sgraph.ops.sort_scan import cumsum
from sgraph.primitives.broadcast import broadcast
from sgraph.primitives.creation import like
from sgraph.primitives.gather import gather
from sgraph.primitives.index_windows import positions
from sgraph.primitives.layout import broadcast_to, move_axis, reshape
from sgraph.primitives.scatter import scatter
from sgraph.primitives.slicing import concatenate
from sgraph.primitives.sorting import sort_with_order


class UniqueAllResult(NamedTuple):
    """What `unique_all` gives."""

    values: Tracer
    indices: Tracer
    inverse_indices: Tracer
    counts: Tracer


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` gives."""

    values: Tracer
    counts: Tracer


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` gives."""

    values: Tracer
    inverse_indices: Tracer


def _group(rows: Tracer, equal_nan: bool) -> tuple[Tracer, Tracer]:
    """The order that sorts `rows`, and whether each sorted row differs from the one before."""
    order = positions(rows.shape[:1])
    if rows.size:
        *columns, order = sort_with_order(list(rows.T), 0, rows.shape[1])
        rows = concatenate([column[:, None] for column in columns], 1)
    same = ops.eq(rows[1:], rows[:-1])
    if equal_nan:
        same |= logic.isnan(rows[1:]) & logic.isnan(rows[:-1])
    first = full(True, tensor_type(dtypes.BOOL, (min(len(rows), 1),)))
    return order, concatenate([first, ~reductions.all(same, 1)], 0)


def _unique(
    name: str,
    ar: ArrayLike,
    size: int | None,
    fill_value: ArrayLike | None,
    truncate: bool,
    axis: int | None = None,
    equal_nan: bool = False,
) -> UniqueAllResult:
    """Results that go unused never enter the graph."""
    array = operand(ar, name)
    x, place = along(widen(array), axis)
    x = move_axis(x, place, 0)
    length = len(x)
    wanted = result_size(name, size, fill_value, truncate).limited(length)
    order, is_new = _group(reshape(x, (length, math.prod(x.shape[1:]))), equal_nan)
    count = reductions.sum(is_new, dtype=order.dtype)
    starts = wanted.checked(true_positions(is_new, wanted.length + 1), count)
    present = starts[:-1] < length
    indices = gather(order, [ops.select(present, starts[:-1], 0)], [0], clamp=False)
    values = gather(x, [indices], [0], clamp=False)
    if fill_value is not None:
        fill = broadcast_to(as_update(fill_value, x.dtype, name), values.shape)
        values = ops.select(broadcast(present, values.shape, [0]), values, fill)
    groups = cumsum(convert(is_new, order.dtype)) - 1
    inverse = scatter(like(order, 0), groups, [order], [0], unique=True)
    return UniqueAllResult(
        finish(move_axis(values, 0, place), array.weak),
        indices,
        reshape(inverse, array.shape) if axis is None else inverse,
        starts[1:] - starts[:-1],
    )


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
    sorted: bool = True,
) -> Any:
    """The `size` distinct elements in order, or the distinct slices along `axis`.

    Another number of them is an error, unless `truncate` keeps the least, or `fill_value` pads
    them. The indices are then padded with the first index, and the counts with 0. The inverse does
    not depend on `size`.
    """
    values, *others = _unique("unique", ar, size, fill_value, truncate, axis, equal_nan)
    wanted = list(itertools.compress(others, (return_index, return_inverse, return_counts)))
    return (values, *wanted) if wanted else values


def unique_all(
    x: ArrayLike,
    /,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
) -> UniqueAllResult:
    """`unique` with all its results. Each NaN is distinct."""
    return _unique("unique_all", x, size, fill_value, truncate)


def unique_counts(
    x: ArrayLike,
    /,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
) -> UniqueCountsResult:
    """The values and counts of `unique_all`."""
    result = _unique("unique_counts", x, size, fill_value, truncate)
    return UniqueCountsResult(result.values, result.counts)


def unique_inverse(
    x: ArrayLike,
    /,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
) -> UniqueInverseResult:
    """The values and inverse indices of `unique_all`."""
    result = _unique("unique_inverse", x, size, fill_value, truncate)
    return UniqueInverseResult(result.values, result.inverse_indices)


def unique_values(
    x: ArrayLike,
    /,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    truncate: bool = False,
) -> Tracer:
    """The values of `unique_all`."""
    return _unique("unique_values", x, size, fill_value, truncate).values
