"""Reductions other than the sum, which is in broadcast.py."""

import math
from collections.abc import Callable, Iterable, Sequence

from sgraph.core import dtypes, registry
from sgraph.core.dtypes import DType, Kind, Scalar
from sgraph.core.errors import ShapeError
from sgraph.core.primitive import Primitive, builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, TensorType, tensor_type
from sgraph.core.values import convert, full
from sgraph.primitives.arithmetic import add_p, div_p, mul_p
from sgraph.primitives.bitwise import and_p, or_p, xor_p
from sgraph.primitives.broadcast import (
    broadcast,
    lower_reduction,
    other_axes,
    reduce_sum,
    reduced_type,
    shifted,
)
from sgraph.primitives.creation import iota_p, like
from sgraph.primitives.derivatives import Tangent, define_partials
from sgraph.primitives.layout import reshape, transpose
from sgraph.primitives.selection import eq_p, gt_p, lt_p, ne_p, select_p
from sgraph.primitives.slicing import pad, slice_axis
from sgraph.primitives.type_checks import INTEGERS, NUMBERS, ORDERED, Domain
from sgraph.stablehlo.builder import Builder, Value
from sgraph.stablehlo.text import i64_array


def extremes(dtype: DType) -> tuple[Scalar, Scalar]:
    """The least and the greatest value of an ordered dtype."""
    if dtypes.KINDS[dtype] is Kind.INT:
        return dtypes.integer_range(dtype)
    return (False, True) if dtype == dtypes.BOOL else (-math.inf, math.inf)


def ordered_bits(bits: Tracer) -> Tracer:
    """Signed integers in the order of the floats that have these bits. It is its own inverse."""
    greatest = dtypes.integer_range(bits.dtype)[1]
    return select_p(lt_p(bits, like(bits, 0)), xor_p(bits, like(bits, greatest)), bits)


def _reduction(
    name: str, op: str, domain: Domain, identity: Callable[[DType], Scalar]
) -> Primitive:
    primitive = builtin(name, makes_nan=op == "multiply")

    @registry.abstract_eval.register(primitive)
    def result_type(x: TensorType, *, axes: Shape) -> TensorType:
        domain.check(name, x)
        return reduced_type(name, x, axes)

    @registry.lowering.register(primitive)
    def lower(builder: Builder, out: TensorType, x: Value, *, axes: Shape) -> Value:
        return lower_reduction(builder, out, x, axes, op, identity(out.dtype))

    registry.batching[primitive] = lambda operands, batched, *, axes: primitive(
        operands[0], axes=shifted(axes)
    )
    return primitive


reduce_prod_p = _reduction("reduce_prod", "multiply", NUMBERS, lambda dtype: 1)
reduce_max_p = _reduction("reduce_max", "maximum", ORDERED, lambda dtype: extremes(dtype)[0])
reduce_min_p = _reduction("reduce_min", "minimum", ORDERED, lambda dtype: extremes(dtype)[1])


def reduce(primitive: Primitive, x: Tracer, axes: Iterable[int]) -> Tracer:
    axes = tuple(sorted(axes))
    return primitive(x, axes=axes) if axes else x


def accumulator(x: Tracer) -> Tracer:
    """`x` in a dtype that is fit for long sums."""
    return convert(x, dtypes.F32) if x.dtype in dtypes.HALF else x


def _product_partial(dx: Tracer, out: Tracer, x: Tracer, *, axes: Shape) -> Tangent:
    """The product rule over a tree of pairs. It never divides, so zeros are fine at any order."""
    count = math.prod(x.shape[axis] for axis in axes)
    if not count:
        return None
    order = (*axes, *other_axes(axes, x.ndim))
    x, dx = (reshape(transpose(accumulator(v), order), (count, *out.shape)) for v in (x, dx))

    def halves(v: Tracer, filler: int) -> tuple[Tracer, Tracer]:
        padding = [(0, len(v) % 2, 0), *[(0, 0, 0)] * out.ndim]
        v = pad(v, full(filler, tensor_type(v.dtype, ())), padding)
        return slice_axis(v, 0, 0, len(v) // 2), slice_axis(v, 0, len(v) // 2, len(v))

    while len(x) > 1:
        (a, b), (da, db) = halves(x, 1), halves(dx, 0)
        x, dx = mul_p(a, b), add_p(mul_p(da, b), mul_p(a, db))
    return convert(reshape(dx, out.shape), out.dtype)


def _extremum_partial(dx: Tracer, out: Tracer, x: Tracer, *, axes: Shape) -> Tangent:
    """Ties share evenly. Where the result is NaN, the NaNs are the winners."""
    if not x.size:
        return None
    wins = or_p(eq_p(x, broadcast(out, x.shape, other_axes(axes, x.ndim))), ne_p(x, x))
    dx = accumulator(dx)
    total = reduce_sum(select_p(wins, dx, like(dx, 0)), axes)
    return convert(div_p(total, reduce_sum(convert(wins, dx.dtype), axes)), out.dtype)


define_partials(reduce_prod_p, _product_partial)
define_partials(reduce_max_p, _extremum_partial)
define_partials(reduce_min_p, _extremum_partial)


def _index_reduction(name: str, beats: Primitive, worst: int) -> Primitive:
    """The index of the first extreme value along an axis. A NaN beats every number."""
    primitive = builtin(name)

    @registry.abstract_eval.register(primitive)
    def result_type(x: TensorType, *, axis: int, dtype: DType) -> TensorType:
        ORDERED.check(name, x)
        result = tensor_type(dtype, reduced_type(name, x, [axis]).shape)
        INTEGERS.check(name, result)
        if not 0 < x.shape[axis] <= dtypes.integer_range(dtype)[1]:
            raise ShapeError(
                f"{name}: expected an axis that is not empty and that {dtype.name} can index, got "
                f"axis {axis} of {x}"
            )
        return result

    def choose(a: Tracer, i: Tracer, b: Tracer, j: Tracer) -> Sequence[Tracer]:
        a_is_nan = ne_p(a, a)
        tied = or_p(eq_p(a, b), and_p(a_is_nan, ne_p(b, b)))
        a_wins = select_p(tied, lt_p(i, j), or_p(beats(a, b), a_is_nan))
        return select_p(a_wins, a, b), select_p(a_wins, i, j)

    @registry.lowering.register(primitive)
    def lower(builder: Builder, out: TensorType, x: Value, *, axis: int, dtype: DType) -> Value:
        value, index = tensor_type(x.type.dtype, ()), tensor_type(dtype, ())
        (indices,) = builder.expand(
            lambda: iota_p(type=tensor_type(dtype, x.type.shape), axis=axis)
        )
        initial = [
            builder.identity(extremes(value.dtype)[worst], value),
            builder.identity(extremes(dtype)[1], index),
        ]
        region = builder.region(
            [value, index] * 2, lambda inner, *pairs: inner.expand(choose, *pairs)
        )
        types = [tensor_type(value.dtype, out.shape), out]
        return builder.op_all(
            "stablehlo.reduce",
            [x, indices, *initial],
            types,
            f"dimensions = {i64_array([axis])}",
            [region],
        )[1]

    registry.batching[primitive] = lambda operands, batched, *, axis, dtype: primitive(
        operands[0], axis=axis + 1, dtype=dtype
    )
    return primitive


argmax_p = _index_reduction("argmax", gt_p, worst=0)
argmin_p = _index_reduction("argmin", lt_p, worst=1)
