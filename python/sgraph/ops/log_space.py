"""Sums of exponentials, without overflow. Half precision is computed in float32."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sgraph.core import dtypes
from sgraph.core.dtypes import DType, Kind
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, as_axes
from sgraph.core.values import convert
from sgraph.ops import elementwise as ops
from sgraph.ops.operands import ArrayLike, broadcast_together, cast, finish, promote
from sgraph.primitives.broadcast import broadcast, other_axes, reduce_sum
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.layout import broadcast_to, reshape
from sgraph.primitives.reductions import accumulator, reduce, reduce_max_p
from sgraph.primitives.type_checks import FLOATS

Axes: TypeAlias = int | Sequence[int] | None


class _Terms(NamedTuple):
    """Exponents, with -inf where there is no term, and what the result must look like."""

    x: Tracer
    weights: Tracer | None
    mask: Tracer | None
    axes: Shape
    dtype: DType
    weak: bool

    def largest(self) -> Tracer:
        """Subtracting it changes no result, so it needs no derivative."""
        return reduce(reduce_max_p, stop_gradient_p(self.x), self.axes)

    def spread(self, reduced: Tracer) -> Tracer:
        return broadcast(reduced, self.x.shape, other_axes(self.axes, self.x.ndim))

    def result(self, value: Tracer) -> Tracer:
        return finish(convert(value, self.dtype), self.weak)


def softmax_shift(x: Tracer) -> Tracer:
    """What to subtract before `exp`: each row's maximum, or 0 for a row of -inf.

    It cancels in a softmax, so it has no derivative.
    """
    largest = reduce(reduce_max_p, stop_gradient_p(x), [x.ndim - 1])
    return reshape(ops.select(ops.eq(largest, -math.inf), 0, largest), (*largest.shape, 1))


def _terms(name: str, values: Sequence[ArrayLike], axis: Axes, where: ArrayLike | None) -> _Terms:
    arrays, weak = promote(name, values, Kind.FLOAT)
    FLOATS.check(name, arrays[0].type)
    x, *weights = map(accumulator, broadcast_together(name, arrays, values))
    mask = None
    if where is not None:
        mask = broadcast_to(cast(where, dtypes.BOOL, name), x.shape)
        x, weights = ops.select(mask, x, -math.inf), [ops.select(mask, b, 0) for b in weights]
    axes = as_axes(axis, x.ndim)
    return _Terms(x, weights[0] if weights else None, mask, axes, arrays[0].dtype, weak)


def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Tracer:
    """log(sum(b * exp(a))) along `axis`, over the elements at which `where` holds.

    With no terms, or only -inf, it is -inf and its gradient is 0. A term whose `b` is 0 counts
    for nothing even if its `a` is infinite or NaN. A negative sum gives NaN.
    """
    terms = _terms("logsumexp", [a] if b is None else [a, b], axis, where)
    x, weights, axes = terms.x, terms.weights, terms.axes
    if weights is not None:
        absent = ops.eq(weights, 0)
        terms = terms._replace(x=ops.select(absent, -math.inf, x))
    largest = terms.largest()
    shift = ops.select(ops.is_finite(largest), largest, 0)
    gaps = ops.sub(x, terms.spread(shift))
    if weights is None:
        total = reduce_sum(ops.exp(gaps), axes)
    else:
        # An absent term still has a derivative in its weight, unless that overflows.
        fits = ops.is_finite(ops.exp(gaps))
        gaps = ops.select(ops.bitwise_and(absent, ops.bitwise_not(fits)), -math.inf, gaps)
        total = reduce_sum(ops.mul(weights, ops.exp(gaps)), axes)
    empty = ops.eq(total, 0)
    result = ops.select(empty, -math.inf, ops.add(ops.log(ops.select(empty, 1, total)), shift))
    if keepdims:
        result = reshape(result, [1 if i in axes else size for i, size in enumerate(x.shape)])
    return terms.result(result)


def _normalised(terms: _Terms) -> tuple[Tracer, Tracer, Tracer]:
    """The exponents less the largest, their exponentials, and the sums of those."""
    largest = terms.largest()
    if terms.mask is not None:
        largest = ops.select(ops.eq(largest, -math.inf), 0, largest)
    gaps = ops.sub(terms.x, terms.spread(largest))
    powers = ops.exp(gaps)
    total = reduce_sum(powers, terms.axes)
    return gaps, powers, total if terms.mask is None else ops.select(ops.eq(total, 0), 1, total)


def softmax(x: ArrayLike, axis: Axes = -1, where: ArrayLike | None = None) -> Tracer:
    """exp(x) / sum(exp(x)) along `axis`.

    Elements at which `where` is false count for nothing and give 0, even if they fill a row.
    """
    terms = _terms("softmax", [x], axis, where)
    _, powers, total = _normalised(terms)
    return terms.result(ops.div(powers, terms.spread(total)))


def log_softmax(x: ArrayLike, axis: Axes = -1, where: ArrayLike | None = None) -> Tracer:
    """log(softmax(x)), without underflow. Elements at which `where` is false give -inf."""
    terms = _terms("log_softmax", [x], axis, where)
    gaps, _, total = _normalised(terms)
    result = ops.sub(gaps, terms.spread(ops.log(total)))
    return terms.result(result if terms.mask is None else ops.select(terms.mask, result, -math.inf))
