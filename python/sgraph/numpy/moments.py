"""Weighted means, covariance, and other summaries that are built on the reductions."""

from typing import Any

from sgraph.core import dtypes
from sgraph.core.dtypes import DType, DTypeLike, Kind
from sgraph.core.errors import ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.types import as_axes, as_integer
from sgraph.core.values import convert, known_range, widen
from sgraph.numpy import reductions
from sgraph.numpy.arithmetic import clip, conjugate, real, subtract
from sgraph.numpy.creation import full_like
from sgraph.numpy.diagonals import diagonal
from sgraph.numpy.dtype_functions import size
from sgraph.numpy.options import check_rank
from sgraph.numpy.products import contract
from sgraph.numpy.reductions import Axes
from sgraph.numpy.shapes import squeeze, with_rank
from sgraph.ops import elementwise as ops
from sgraph.ops.argument_checks import checked
from sgraph.ops.conversions import as_common_dtype
from sgraph.ops.operands import (
    ArrayLike,
    cast,
    finish,
    keeps_weak,
    operand,
    promote,
    promote_without_rounding,
    would_change,
)
from sgraph.ops.structural import broadcast_in_dim
from sgraph.primitives.checked_sums import overflow_message
from sgraph.primitives.layout import transpose
from sgraph.primitives.preconditions import require_range
from sgraph.primitives.reductions import accumulator
from sgraph.primitives.slicing import concatenate
from sgraph.primitives.type_checks import REALS


@keeps_weak
def ptp(a: Tracer, axis: Axes = None, *, keepdims: bool = False) -> Tracer:
    """The maximum minus the minimum along `axis`."""
    span = subtract(
        reductions.max(a, axis, keepdims=keepdims), reductions.min(a, axis, keepdims=keepdims)
    )
    if a.dtype.kind != "i":
        return span
    low, high = known_range(a)
    if dtypes.holds(a.dtype, 0, high - low):
        return span
    message = overflow_message("ptp", a.dtype, "To wrap around, write x.max() - x.min().")
    return require_range(span, 0, dtypes.integer_range(a.dtype)[1], message)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Tracer:
    """The int32 number of elements along `axis` that are not zero."""
    x = cast(a, dtypes.BOOL, "count_nonzero")
    dtype = dtypes.I32 if size(x, as_axes(axis, x.ndim)) < 2**31 else dtypes.I64
    return reductions.sum(x, axis, dtype, keepdims=keepdims)


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean along `axis`; with `returned`, the sum of the weights too.

    `weights` has the shape of `a`, or of its axes `axis`. It is an error if they sum to 0.
    """
    if weights is None:
        array = operand(a, "average")
        x, weak = widen(array), array.weak
        mean = reductions.mean(x, axis, keepdims=keepdims)
        dtype = mean.dtype
        total = full_like(mean, size(x, as_axes(axis, x.ndim)))
    else:
        (x, w), dtype, weak = promote_without_rounding("average", (a, weights), Kind.FLOAT)
        axes = as_axes(axis, x.ndim)
        given, summed = w, axes if w.shape == x.shape else None
        if w.shape != x.shape:
            if w.shape != tuple(x.shape[i] for i in axes):
                raise ShapeError(
                    f"average: expected weights with the shape of {x.type}, or of its axes {axes}; "
                    f"got {w.type}"
                )
            w = broadcast_in_dim(w, x.shape, axes)
        total = reductions.sum(accumulator(w), axes, keepdims=keepdims)
        mean = reductions.sum(accumulator(x) * accumulator(w), axes, keepdims=keepdims) / total
        mean = checked(
            mean,
            lambda w: (total if isinstance(w, Tracer) else w.astype(complex).sum(summed)) != 0,
            given,
            expected="average: expected weights whose sum is not 0",
            advice="To get NaN there, write np.sum(a * weights) / np.sum(weights).",
        )
    mean, total = (finish(convert(v, dtype), weak) for v in (mean, total))
    return (mean, total) if returned else mean


def _variables(
    name: str, m: ArrayLike, y: ArrayLike | None, rowvar: bool, dtype: DTypeLike | None
) -> tuple[Tracer, DType, bool]:
    """A matrix with a row for each variable; the result's dtype; whether that is weak."""
    given = [m] if y is None else [m, y]
    if dtype is not None:
        given = as_common_dtype(given, dtype, name)
    parts = [operand(x, name) for x in given]
    promoted, result_dtype, weak = promote_without_rounding(name, parts, Kind.FLOAT)
    rows = []
    for part, x in zip(map(widen, parts), promoted):
        check_rank(name, x, 0, 2)
        if would_change(part, x.dtype):
            observations = -1 if rowvar or x.ndim < 2 else 0
            x = convert(
                reductions.shifted_to_float(part, observations if x.ndim else None), x.dtype
            )
        rows.append(with_rank(x, 2) if rowvar or x.ndim < 2 else transpose(x, (1, 0)))
    if rows[0].shape[1] != rows[-1].shape[1]:
        raise ShapeError(
            f"{name}: expected as many observations in both arrays, got {parts[0].type} and "
            f"{parts[1].type}"
        )
    return accumulator(concatenate(rows, 0)), result_dtype, weak


def _observation_weights(weights: ArrayLike | None, x: Tracer, option: str) -> Tracer | None:
    if weights is None:
        return None
    (w,), _ = promote("cov", [weights], Kind.INT)
    REALS.check("cov", w.type)
    if w.shape != x.shape[1:]:
        raise ShapeError(
            f"cov: expected one of {option} for each of {x.shape[1]} observations, got {w.type}"
        )
    is_whole = option == "fweights" and w.dtype in dtypes.INEXACT
    return checked(
        convert(w, dtypes.real_dtype(x.dtype)),
        lambda w: (w >= 0) & (w % 1 == 0) if is_whole else w >= 0,
        w,
        expected=f"cov: expected {option} that are {'whole numbers, ' * is_whole}0 or more",
    )


def _scatter_matrix(x: Tracer, weights: Tracer | None) -> Tracer:
    """The sums of products of the deviations from the mean."""
    deviation = x - average(x, 1, weights, keepdims=True)
    weighted = deviation if weights is None else deviation * weights
    return contract("cov", deviation, conjugate(weighted), [1], [1])


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tracer:
    """The covariance matrix of the rows of `m` and `y`; of their columns, if not `rowvar`.

    `fweights` says how often each observation occurred, and `aweights` how much it counts.
    """
    x, result_dtype, weak = _variables("cov", m, y, rowvar, dtype)
    lost = int(not bias) if ddof is None else as_integer(ddof, "ddof")
    often = _observation_weights(fweights, x, "fweights")
    trust = _observation_weights(aweights, x, "aweights")
    weights = often if trust is None else trust if often is None else often * trust
    freedom: Tracer | int = max(x.shape[1] - lost, 0)
    if weights is not None:
        total = reductions.sum(weights)
        share = 1 if trust is None else reductions.sum(weights * trust) / total
        freedom = ops.max(total - lost * share, 0)
    return finish(convert(squeeze(_scatter_matrix(x, weights) / freedom), result_dtype), weak)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Tracer:
    """Pearson's correlation coefficients of the variables; see `cov`."""
    rows, result_dtype, weak = _variables("corrcoef", x, y, rowvar, dtype)
    products = _scatter_matrix(rows, None)
    spread = ops.sqrt(real(diagonal(products)))
    ratio = products / spread[:, None] / spread
    # Rounding may leave a coefficient just outside its range.
    if ratio.dtype.kind == "c":
        ratio = ops.complex(clip(ops.real(ratio), -1, 1), clip(ops.imag(ratio), -1, 1))
    else:
        ratio = clip(ratio, -1, 1)
    return finish(convert(squeeze(ratio), result_dtype), weak)
