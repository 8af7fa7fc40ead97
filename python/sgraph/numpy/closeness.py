"""Whether arrays are equal, or nearly. The answers are traced bools, not Python's."""

from sgraph.core import dtypes
from sgraph.core.errors import ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.values import as_tracer, convert
from sgraph.numpy.dtype_functions import shape
from sgraph.numpy.logic import equal, isfinite, isnan
from sgraph.numpy.reductions import all
from sgraph.numpy.shapes import broadcast_shapes
from sgraph.ops import elementwise as ops
from sgraph.ops.operands import ArrayLike, broadcast_together, promote_without_rounding
from sgraph.primitives.reductions import accumulator


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Tracer:
    """Whether `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself."""
    pair = broadcast_together("isclose", promote_without_rounding("isclose", (a, b))[0], (a, b))
    x, y = (accumulator(v) if v.dtype in dtypes.INEXACT else convert(v, dtypes.F64) for v in pair)
    within = ops.abs(x - y) <= ops.add(atol, ops.mul(rtol, ops.abs(y)))
    close = (within & isfinite(y)) | equal(x, y)
    return close | (isnan(x) & isnan(y)) if equal_nan else close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Tracer:
    """Whether `isclose` holds everywhere."""
    return all(isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Tracer:
    """Whether two arrays have the same shape and equal elements."""
    if shape(a1) != shape(a2):
        return as_tracer(False)
    same = equal(a1, a2)
    return all(same | (isnan(a1) & isnan(a2)) if equal_nan else same)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Tracer:
    """Whether two arrays broadcast together and then have equal elements."""
    shapes = shape(a1), shape(a2)
    try:
        broadcast_shapes(*shapes)
    except ShapeError:
        return as_tracer(False)
    return all(equal(a1, a2))
