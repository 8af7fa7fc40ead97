"""The tangent of eigenvectors or singular vectors whose values may be tied.

Tied vectors are determined only as a span, and a decomposition's rule gives the tangent of that
span. It is the whole derivative of a result that does not use them, or that uses only their span.
`tied_tangent` makes any other derivative NaN.
"""

from collections.abc import Sequence
from typing import Any

import numpy

from sgraph.core import dtypes, registry
from sgraph.core.errors import ShapeError
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import convert
from sgraph.primitives.arithmetic import add_p, mul_p, sub_p
from sgraph.primitives.bitwise import and_p
from sgraph.primitives.broadcast import batch_all, broadcast, other_axes
from sgraph.primitives.complex_numbers import complex_p, conj
from sgraph.primitives.creation import iota_p, like
from sgraph.primitives.derivatives import Operand, Tangent, instantiate, is_linear, known
from sgraph.primitives.dot import dot_general
from sgraph.primitives.layout import move_axis, reshape
from sgraph.primitives.piecewise import abs_p
from sgraph.primitives.reductions import reduce, reduce_max_p
from sgraph.primitives.selection import gt_p, ne_p, select_p
from sgraph.primitives.slicing import concatenate, slice_axis
from sgraph.primitives.supports import support_p
from sgraph.primitives.trigonometric import cos_p, sin_p

tied_tangent_p = builtin("tied_tangent", linear=True)
"""Of stacks of matrices `(tangent, change, ties, vectors)`: the tangent of the columns `vectors`.

`ties[i, j]` says that columns i and j may turn into each other, in the range `rows`. They do if the
`change` of the matrix, in some basis, is nonzero at (i, j); or without `by_pairs`, in column j.

Unless `spans`, forward mode gives NaN in a column that turns, and reverse mode gives NaN if a tied
column is used. With `spans`, forward mode gives `tangent`, and reverse mode gives NaN if a turn
would change the result. transforms/spans.py sets it where it is False; None stays.
"""


def _greatest(x: Tracer, axes: Sequence[int], model: Tracer | TensorType) -> Tracer:
    """The greatest of `x` along `axes`, repeated along them to the shape of `model`."""
    axes = [axis % x.ndim for axis in axes]
    return broadcast(reduce(reduce_max_p, x, axes), model.shape, other_axes(axes, x.ndim))


def _rows(x: Tracer, start: int, stop: int) -> Tracer:
    return slice_axis(x, x.ndim - 2, start, stop)


def _mirrored(x: Tracer) -> Tracer:
    return move_axis(x, x.ndim - 1, x.ndim - 2)


def _epsilon(x: Tracer) -> float:
    return float(numpy.finfo(x.dtype).eps)


def not_a_number(x: Tracer | TensorType) -> Tracer:
    return like(x, complex("nan+nanj") if x.dtype.kind == "c" else float("nan"))


def probe(type: TensorType, seed: int = 0) -> Tracer:
    """Numbers with no pattern, which a linear function that is not zero does not map to zero."""
    index = iota_p(type=tensor_type(dtypes.F64, (type.size,)), axis=0)
    phase = mul_p(add_p(index, like(index, 1)), add_p(index, like(index, 1.3 + seed)))
    parts = sin_p(phase), cos_p(mul_p(phase, like(phase, 0.7)))
    numbers = complex_p(*parts) if type.dtype.kind == "c" else parts[0]
    return reshape(convert(numbers, type.dtype), type.shape)


def _splitting(ties: Tracer, change: Tracer | TensorType, by_pairs: bool) -> Tracer:
    """The elements of the change that would turn a column."""
    return ties if by_pairs else _greatest(ties, [-2], change)


@registry.abstract_eval.register(tied_tangent_p)
def _tangent_type(
    tangent: TensorType, change: TensorType, ties: TensorType, vectors: TensorType, **params: Any
) -> TensorType:
    *stack, _, n = tangent.shape
    if vectors is not tangent or ties.shape != (*stack, n, n) or ties.dtype != dtypes.BOOL:
        raise ShapeError(f"tied_tangent: {ties} and {vectors} do not fit the tangent {tangent}")
    return tangent


@registry.expansion.register(tied_tangent_p)
def _expand(
    tangent: Tracer,
    change: Tracer,
    ties: Tracer,
    vectors: Tracer,
    *,
    rows: tuple[int, int],
    by_pairs: bool,
    spans: bool | None,
) -> Tracer:
    if spans:
        return tangent
    size = abs_p(change)
    rounding = mul_p(_greatest(size, [-2, -1], size), like(size, 32 * _epsilon(size)))
    turns = and_p(_splitting(ties, change, by_pairs), gt_p(size, rounding))
    own = _rows(tangent, *rows)
    own = select_p(_greatest(turns, [-2], own), not_a_number(own), own)
    parts = [_rows(tangent, 0, rows[0]), own, _rows(tangent, rows[1], tangent.shape[-2])]
    return concatenate([part for part in parts if part.size], tangent.ndim - 2)


def _feels_a_turn(cotangent: Tracer, vectors: Tracer) -> Tracer:
    """For each pair of columns, whether turning them into each other would change the result."""
    stack, row_axis = range(vectors.ndim - 2), [vectors.ndim - 2]
    inner = dot_general(vectors, cotangent, (row_axis, row_axis), (stack, stack))
    skew = abs_p(sub_p(inner, conj(_mirrored(inner))))
    size = _greatest(abs_p(cotangent), [-2], skew)
    return gt_p(skew, mul_p(add_p(size, _mirrored(size)), like(size, _epsilon(size) ** 0.5)))


@registry.transpose.register(tied_tangent_p)
def _transpose(
    cotangent: Tracer,
    tangent: Operand,
    change: Operand,
    ties: Operand,
    vectors: Operand,
    *,
    rows: tuple[int, int],
    by_pairs: bool,
    spans: bool | None,
) -> list[Tangent]:
    if not is_linear(change):
        return [cotangent, None, None, None]
    own, ties = _rows(cotangent, *rows), known(ties)
    if spans:
        matters = _feels_a_turn(own, _rows(known(vectors), *rows))
    else:
        # A cotangent that is only the number zero may hide a term: log(w) is zero at w = 1.
        matters = _greatest(support_p(own), [-2], ties)
    is_lost = _splitting(and_p(ties, matters), change, by_pairs)
    return [cotangent, select_p(is_lost, not_a_number(change), like(change, 0)), None, None]


@registry.jvp.register(tied_tangent_p)
def _jvp(
    primals: Sequence[Tracer], tangents: Sequence[Tangent], *, spans: bool | None, **params: Any
) -> tuple[Tracer, Tracer]:
    result = tied_tangent_p(*primals, spans=spans, **params)
    dots = [instantiate(t, x.type) for t, x in zip(tangents[:2], primals)]
    dot = tied_tangent_p(*dots, *primals[2:], spans=spans or None, **params)
    # Where the first derivative does not exist, the second does not either.
    return result, mul_p(dot, select_p(ne_p(result, result), not_a_number(result), like(result, 1)))


registry.batching[tied_tangent_p] = lambda operands, batched, **params: tied_tangent_p(
    *batch_all(operands, batched), **params
)
registry.zeros[tied_tangent_p] = lambda tangent, change, *_, **params: tangent and change
