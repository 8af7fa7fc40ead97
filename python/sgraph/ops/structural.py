"""The primitives that arrange, reduce and contract arrays, as functions."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from sgraph.core import dtypes
from sgraph.core.dtypes import DTypeLike
from sgraph.core.errors import ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.types import ShapeLike, TensorType, as_axes, as_axis, as_integers
from sgraph.core.values import widen
from sgraph.ops.operands import ArrayLike, as_sequence, finish, keeps_weak, operand, promote
from sgraph.primitives import broadcast, dot, layout, reductions, slicing
from sgraph.primitives.checked_sums import checked_product, checked_sum
from sgraph.primitives.creation import iota_p
from sgraph.primitives.precision import Precision, check_precision


def _groups(groups: Any, size: int, what: str) -> list[Any]:
    """Checks that `groups` is a sequence of sequences of `size` items each."""
    if not isinstance(groups, Iterable) or not all(
        isinstance(g, Sequence) and len(g) == size for g in groups
    ):
        raise ShapeError(f"expected {what}, got {groups!r}")
    return list(groups)


def iota(dtype: DTypeLike, shape: ShapeLike, axis: int = 0) -> Tracer:
    """An array whose elements are their own index along `axis`."""
    type = TensorType(dtype, shape)
    return iota_p(type=type, axis=as_axis(axis, type.ndim))


@keeps_weak
def broadcast_in_dim(x: Tracer, shape: ShapeLike, axes: Sequence[int]) -> Tracer:
    """Spreads `x` over `shape`. Its axis i becomes `axes[i]`, and may stretch from size 1."""
    target = TensorType(x.dtype, shape)
    places = as_axes(axes, target.ndim)
    if len(places) != x.ndim:
        raise ShapeError(
            f"broadcast_in_dim: expected a place in {target} for each axis of {x.type}, got "
            f"{places}"
        )
    sizes = dict(zip(places, x.shape))
    x = layout.transpose(x, layout.inverse_permutation(places))
    return layout.broadcast_to(
        layout.reshape(x, [sizes.get(a, 1) for a in range(target.ndim)]), target.shape
    )


@keeps_weak
def reshape(x: Tracer, shape: ShapeLike) -> Tracer:
    """The elements of `x`, in row-major order, in another shape."""
    return layout.reshape(x, as_integers(shape, "a shape"))


@keeps_weak
def transpose(x: Tracer, permutation: Sequence[int]) -> Tracer:
    """Axis i of the result is axis `permutation[i]` of `x`."""
    return layout.transpose(x, as_axes(permutation, x.ndim))


@keeps_weak
def rev(x: Tracer, axes: Sequence[int]) -> Tracer:
    """Reverses `x` along `axes`."""
    return layout.rev(x, as_axes(axes, x.ndim))


@keeps_weak
def slice(
    x: Tracer, start: Sequence[int], stop: Sequence[int], step: Sequence[int] | None = None
) -> Tracer:
    """A box of `x`. Each list has an entry for every axis, and none may be negative."""
    steps = None if step is None else as_integers(step, "a step")
    return slicing.slice_array(x, as_integers(start, "a start"), as_integers(stop, "a stop"), steps)


def pad(x: ArrayLike, value: ArrayLike, padding: Sequence[tuple[int, int, int]]) -> Tracer:
    """Surrounds `x` with `value`. `padding` has (before, after, between) for each axis.

    A negative `before` or `after` removes elements.
    """
    (x, value), weak = promote("pad", (x, value))
    triples: list[Any] = [
        as_integers(p, "padding")
        for p in _groups(padding, 3, "(before, after, between) for each axis")
    ]
    return finish(slicing.pad(x, value, triples), weak)


def concatenate(arrays: Sequence[ArrayLike], axis: int = 0) -> Tracer:
    """Joins arrays along an axis that they have."""
    parts, weak = promote("concatenate", as_sequence(arrays, "concatenate"))
    return finish(slicing.concatenate(parts, as_axis(axis, parts[0].ndim)), weak)


@keeps_weak
def reduce_sum(x: Tracer, axes: Sequence[int]) -> Tracer:
    """Sums over `axes`, in the dtype of `x`. A sum of integers that does not fit is an error."""
    summed = as_axes(axes, x.ndim)
    count = math.prod(x.shape[axis] for axis in summed)
    return checked_sum("reduce_sum", lambda terms: broadcast.reduce_sum(terms, summed), count, x)


@keeps_weak
def reduce_prod(x: Tracer, axes: Sequence[int]) -> Tracer:
    """Multiplies over `axes`, in the dtype of `x`. Integers overflow as in `reduce_sum`."""
    along = as_axes(axes, x.ndim)
    return checked_product(
        "reduce_prod",
        lambda factors: reductions.reduce(reductions.reduce_prod_p, factors, along),
        x,
    )


@keeps_weak
def reduce_max(x: Tracer, axes: Sequence[int]) -> Tracer:
    """The maximum over `axes`; of no elements, the least value of the dtype."""
    return reductions.reduce(reductions.reduce_max_p, x, as_axes(axes, x.ndim))


@keeps_weak
def reduce_min(x: Tracer, axes: Sequence[int]) -> Tracer:
    """The minimum over `axes`; of no elements, the greatest value of the dtype."""
    return reductions.reduce(reductions.reduce_min_p, x, as_axes(axes, x.ndim))


def argmax(x: ArrayLike, axis: int, dtype: DTypeLike = dtypes.I32) -> Tracer:
    """The index of the first maximum, or of the first NaN, along `axis`."""
    x = widen(operand(x, "argmax"))
    return reductions.argmax_p(x, axis=as_axis(axis, x.ndim), dtype=dtypes.canonical(dtype))


def argmin(x: ArrayLike, axis: int, dtype: DTypeLike = dtypes.I32) -> Tracer:
    """The index of the first minimum, or of the first NaN, along `axis`."""
    x = widen(operand(x, "argmin"))
    return reductions.argmin_p(x, axis=as_axis(axis, x.ndim), dtype=dtypes.canonical(dtype))


def dot_general(
    x: ArrayLike,
    y: ArrayLike,
    dimension_numbers: Sequence[Sequence[Sequence[int]]],
    precision: Precision = "highest",
) -> Tracer:
    """A contraction. `dimension_numbers` is `((x_contracted, y_contracted), (x_batch, y_batch))`.

    The result has the batch axes, then the other axes of `x`, then those of `y`.
    `precision="fast"` lets a GPU round float32 operands to TF32, here and in the derivatives.
    """
    check_precision("dot_general", precision)
    (x, y), weak = promote("dot_general", (x, y))
    what = "((x_contracted, y_contracted), (x_batch, y_batch))"
    ((contracting, batch),) = _groups([_groups(dimension_numbers, 2, what)], 2, what)
    summed, shared = [
        (as_axes(left, x.ndim), as_axes(right, y.ndim)) for left, right in (contracting, batch)
    ]
    return finish(dot.dot_general(x, y, summed, shared, precision), weak)
