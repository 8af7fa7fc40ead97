"""Ranks, pseudo-inverses and least squares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sgraph.core import registry
from sgraph.core.errors import ArgumentError, TypeMismatchError
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, TensorType
from sgraph.numpy.arithmetic import minimum
from sgraph.numpy.linalg.matrices import (
    adjoint,
    check_matrices,
    define_stacked,
    in_double,
    matrices,
    reciprocal_or_zero,
    stacked_type,
    system,
    with_value,
    working,
)
from sgraph.numpy.linalg.scaling import epsilon, euclidean, squared
from sgraph.numpy.linalg.singular_values import (
    SVDResult,
    as_declared,
    decomposition,
    singular_values,
)
from sgraph.numpy.linalg.truncation import truncated
from sgraph.numpy.logic import where
from sgraph.ops.argument_checks import checked
from sgraph.ops.operands import ArrayLike, broadcast_shape, cast, operand
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.derivatives import Tangent
from sgraph.primitives.layout import broadcast_to
from sgraph.primitives.type_checks import REALS

_DOUBLE_EPSILON = 2.0**-52

as_pinv_p = builtin("as_pinv")
"""Of `(a, x)`: x, which must be the pseudo-inverse of a, with the derivative at a constant rank.

That exists where singular values repeat or vanish, unlike the derivative of the singular vectors.
"""


class LstsqResult(NamedTuple):
    """What `lstsq` gives."""

    solution: Tracer
    residuals: Tracer
    rank: Tracer
    singular_values: Tracer


@registry.abstract_eval.register(as_pinv_p)
def _pinv_type(a: TensorType, x: TensorType) -> TensorType:
    check_matrices("as_pinv", a)
    if x is not stacked_type(a, a.shape[-1], a.shape[-2]):
        raise TypeMismatchError(f"as_pinv: expected the pseudo-inverse of {a}, got {x}")
    return x


def _tall_tangent(a: Tracer, x: Tracer, da: Tracer) -> Tracer:
    """Golub and Pereyra's formula, in an order that forms no matrix larger than `a`."""
    inner = x @ da
    outside = adjoint(da - a @ inner)
    back = adjoint(inner) @ x
    return x @ adjoint(x) @ outside + (back - x @ a @ back) - inner @ x


@registry.jvp.register(as_pinv_p)
def _jvp(primals: Sequence[Tracer], tangents: Sequence[Tangent]) -> tuple[Tracer, Tangent]:
    x, a, da = as_pinv_p(*primals), primals[0], tangents[0]
    if da is None:
        return x, None
    is_wide = a.shape[-2] < a.shape[-1]
    return x, _tall_tangent(a.mT, x.mT, da.mT).mT if is_wide else _tall_tangent(a, x, da)


registry.expansion[as_pinv_p] = lambda a, x: x
define_stacked(as_pinv_p)


def _tolerance(name: str, value: ArrayLike, s: Tracer) -> Tracer:
    """One tolerance, or one for each matrix, in a shape that compares with the singular values."""
    given = operand(value, name)
    REALS.check(name, given.type)
    broadcast_shape(name, [given.shape, s.shape[:-1]])
    return stop_gradient_p(cast(given, s.dtype, name))[..., None]


def default_rtol(shape: Shape, data_epsilon: float) -> float:
    """The relative size below which a singular value may be noise.

    Rounding the data gives noise that does not grow with the long side. Factoring does, but it
    runs in double precision.
    """
    short, long = sorted(shape[-2:])
    return max(min(long, 2 * short) * data_epsilon, long * _DOUBLE_EPSILON)


def _is_noise(a: Tracer, svd: SVDResult, data_epsilon: float) -> Tracer:
    """Which singular values are no more than the rounding errors of the columns that make them up.

    Measured against the largest one, a column of ones would be lost beside one of large numbers.
    """
    u, s, vh = map(stop_gradient_p, svd)
    tall, mix = (a.mT, u) if a.shape[-2] < a.shape[-1] else (a, vh.mT)
    scales = (euclidean(stop_gradient_p(tall), [-2]) @ abs(mix))[..., 0, :]
    largest = s[..., :1]
    vanishes = scales <= 2 * s.shape[-1] * _DOUBLE_EPSILON * largest
    return vanishes | (s <= default_rtol(a.shape, data_epsilon) * minimum(scales, largest))


def _is_below(name: str, s: Tracer, rtol: ArrayLike) -> Tracer:
    return s <= _tolerance(name, rtol, s) * s[..., :1]


def _one_of(name: str, **options: ArrayLike | None) -> None:
    if all(value is not None for value in options.values()):
        raise ArgumentError(f"{name}: expected {' or '.join(options)}, got both")


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Tracer:
    """The number of singular values above `tol`, or above `rtol` times the largest, as an int32.

    By default `rtol` is NumPy's, `max(m, n)` epsilons, but in single precision at most
    `2 * min(m, n)` of them: more rows do not lower the rank.
    """
    (a,), _ = working("matrix_rank", A)
    _one_of("matrix_rank", tol=tol, rtol=rtol)
    a = checked(
        stop_gradient_p(a),
        lambda a: abs(a) < math.inf,
        a,
        expected="matrix_rank: expected a matrix without NaN or inf",
        advice="To count them as 0, pass np.nan_to_num(a, posinf=0, neginf=0).",
    )
    if a.ndim < 2:
        return (a != 0).any().sum()
    s = singular_values(as_declared("matrix_rank", in_double(a), hermitian))
    if tol is None:
        rtol = default_rtol(a.shape, epsilon(a)) if rtol is None else rtol
        return (~_is_below("matrix_rank", s, rtol) & (s > 0)).sum(-1)
    return (s > _tolerance("matrix_rank", tol, s)).sum(-1)


def _with_derivative(a: Tracer, inverse: Tracer) -> Tracer:
    return as_pinv_p(broadcast_to(a, inverse.mT.shape), stop_gradient_p(inverse))


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Tracer:
    """The Moore-Penrose pseudo-inverse of each matrix. Derivatives assume that the rank stays.

    Singular values up to `rtol`, or `rcond`, times the largest count as zero. By default, those do
    that are within the rounding error of the columns that they come from, or of the rows of a wide
    matrix. As in NumPy, it is computed in double precision.
    """
    x, restore = matrices("pinv", a)
    _one_of("pinv", rcond=rcond, rtol=rtol)
    x, data_epsilon = as_declared("pinv", in_double(x), hermitian), epsilon(x)
    rtol = rcond if rtol is None else rtol
    u, s, vh = svd = decomposition(stop_gradient_p(x) if rtol is None else x)
    dropped = is_noise = _is_noise(x, svd, data_epsilon)
    if rtol is not None:
        dropped = _is_below("pinv", s, rtol)
        x = truncated(x, svd, dropped, is_noise)
    weights = reciprocal_or_zero(s, dropped)
    return restore(_with_derivative(x, adjoint(vh) @ (weights[..., None] * adjoint(u))))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: ArrayLike | None = None) -> LstsqResult:
    """The shortest x that minimises `norm(a @ x - b)`, with residuals, rank and singular values.

    The residuals are the sums of squares for each column of `b`, or none unless `a` has more rows
    than columns. Unlike in NumPy, they are there whatever the rank, and leading axes broadcast.
    `rcond` is as in `pinv`; a negative one stands for epsilon.
    """
    matrix, right, restore_solution = system("lstsq", a, b, square=False)
    _, restore = working("lstsq", a, b)
    matrix, right, data_epsilon = in_double(matrix), in_double(right), epsilon(matrix)
    u, s, vh = svd = decomposition(matrix)
    kept, dropped = matrix, _is_noise(matrix, svd, data_epsilon)
    if rcond is not None:
        given = _tolerance("lstsq", rcond, s)[..., 0]
        is_noise, dropped = dropped, _is_below("lstsq", s, where(given < 0, data_epsilon, given))
        kept = truncated(matrix, svd, dropped, is_noise)
    v = adjoint(vh) * reciprocal_or_zero(s, dropped)[..., None, :]
    # Applying the factors in turn leaves a smaller residual than applying their product does.
    x = with_value(v @ (adjoint(u) @ right), _with_derivative(kept, v @ adjoint(u)) @ right)
    residuals = squared(right - matrix @ x).sum(-2)
    if matrix.shape[-2] <= matrix.shape[-1]:
        residuals = residuals[..., :0]
    return LstsqResult(restore_solution(x), restore(residuals), (~dropped).sum(-1), restore(s))
