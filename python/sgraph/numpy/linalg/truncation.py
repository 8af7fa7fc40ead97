"""A matrix without its smallest singular values, and the derivative of that."""

from collections.abc import Sequence

from sgraph.control.custom import custom_jvp
from sgraph.core.tracer import Tracer
from sgraph.numpy.linalg.matrices import adjoint, reciprocal_or_zero
from sgraph.numpy.linalg.singular_values import SVDResult
from sgraph.numpy.logic import where
from sgraph.primitives.layout import broadcast_to


@custom_jvp
def _tail(a: Tracer, u: Tracer, s: Tracer, vh: Tracer, dropped: Tracer) -> Tracer:
    """What the `dropped` values make up of `a`. Its derivative allows ties on each side."""
    return (u * where(dropped, s, 0)[..., None, :]) @ vh


@_tail.defjvp
def _tail_jvp(primals: Sequence[Tracer], tangents: Sequence[Tracer]) -> tuple[Tracer, Tracer]:
    (_, u, s, vh, dropped), da = primals, tangents[0]
    left, right = adjoint(u) @ da, da @ adjoint(vh)
    inner = left @ adjoint(vh)
    row, column = s[..., None, :], s[..., :, None]
    in_row, in_column = dropped[..., None, :], dropped[..., :, None]
    # Between a kept value and a dropped one, in terms of the ratio of the second to the first.
    low, high = where(in_row, row, column), where(in_row, column, row)
    ratio = low * reciprocal_or_zero(high, in_row == in_column)
    across = (ratio * inner + adjoint(inner)) * (ratio / (ratio * ratio - 1))
    tangent = u @ where(in_row & in_column, inner, across) @ vh
    if u.shape[-2] > s.shape[-1]:
        tangent = tangent + where(in_row, right - u @ inner, 0) @ vh
    if vh.shape[-1] > s.shape[-1]:
        tangent = tangent + u @ where(in_column, left - inner @ vh, 0)
    return _tail(*primals), tangent


def truncated(a: Tracer, svd: SVDResult, dropped: Tracer, is_noise: Tracer) -> Tracer:
    """`a`, which `svd` factors, less the `dropped` values; as it is if they are all noise."""
    loses = (dropped & ~is_noise).any(-1, keepdims=True)
    # Only then may a second derivative need the vectors, which have none at ties.
    u, vh = (where(loses[..., None], x, 0) for x in (svd.U, svd.Vh))
    a = broadcast_to(a, dropped.shape[:-1] + a.shape[-2:])
    tail: Tracer = _tail(a, u, where(loses, svd.S, 0), vh, dropped & loses)
    return a - tail
