"""Fitting polynomials to points."""

from typing import Any

from sgraph.core.errors import ArgumentError, ShapeError
from sgraph.numpy.linalg.least_squares import default_rtol, lstsq, pinv
from sgraph.numpy.linalg.matrices import in_double, working
from sgraph.numpy.linalg.scaling import epsilon, euclidean
from sgraph.numpy.logic import where
from sgraph.numpy.options import as_count, check_rank
from sgraph.numpy.polynomials import vander
from sgraph.ops.argument_checks import checked
from sgraph.ops.operands import ArrayLike, cast
from sgraph.primitives.type_checks import listed


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The coefficients, highest power first, of the polynomial that fits `y` at `x` best.

    Unlike NumPy, it does not warn of a fit that lacks full rank.

    Args:
      x: a vector of points.
      y: the values there: a vector, or a column for each fit.
      deg: the degree.
      rcond: as in `linalg.lstsq`; by default, as in `linalg.matrix_rank`.
      full: whether to give the residuals, rank, singular values and `rcond` too.
      w: a weight for each point's error, before it is squared.
      cov: whether to give the coefficients' covariance too. It is scaled by the residuals'
        variance, unless this is "unscaled".
    """
    (points, values, *weights), restore = working("polyfit", x, y, *([] if w is None else [w]))
    count = as_count(deg, "polyfit", "deg") + 1
    check_rank("polyfit", values, 1, 2)
    if not len(values) or any(v.shape != values.shape[:1] for v in (points, *weights)):
        raise ShapeError(
            "polyfit: expected one or more points, with a value and any weight for each, got "
            f"{listed(v.type for v in (points, values, *weights))}"
        )
    rcond = default_rtol((len(points), count), epsilon(points)) if rcond is None else rcond
    points, values, *weights = map(in_double, (points, values, *weights))
    a, b = vander(points, count), values if values.ndim == 2 else values[:, None]
    for given in weights:
        expected = "polyfit: expected a weight in w that is not 0"
        weight = checked(given, lambda w: (w != 0).any(), given, expected=expected)
        a, b = a * weight[:, None], b * weight[:, None]
    # Columns of one length make the problem far better conditioned.
    lengths = euclidean(a, [0])
    lengths = where(lengths == 0, 1, lengths)
    a = a / lengths
    solution, residuals, rank, s = lstsq(a, b, rcond)
    coefficients = restore((solution / lengths.mT).reshape(count, *values.shape[1:]))
    if full:
        return (
            coefficients,
            restore(residuals),
            rank,
            restore(s),
            restore(cast(rcond, s.dtype, "polyfit")),
        )
    if not cov:
        return coefficients
    spread = pinv(a, rcond) / lengths.mT
    covariance = (spread @ spread.mT).reshape(count, count, *[1] * (values.ndim - 1))
    if cov != "unscaled":
        if len(a) <= count:
            raise ArgumentError(
                f"polyfit: expected more than {count} points to scale the covariance, got {len(a)}"
            )
        covariance = covariance * residuals / (len(a) - count)
    return coefficients, restore(covariance)
