"""Determinants."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sgraph.control.loop_api import scan
from sgraph.core import dtypes, registry
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import convert
from sgraph.numpy.arithmetic import sign as unit
from sgraph.numpy.cumulative import cumsum
from sgraph.numpy.diagonals import triu
from sgraph.numpy.differences import diff
from sgraph.numpy.elementary import rint
from sgraph.numpy.floats import ldexp
from sgraph.numpy.linalg.lu_impl import lu_p
from sgraph.numpy.linalg.matrices import (
    check_matrices,
    counting,
    define_expansion,
    define_stacked,
    identities,
    main_diagonal,
    matrices,
    stacked_type,
    take_rows,
)
from sgraph.numpy.linalg.systems import solution
from sgraph.numpy.logic import isfinite, where
from sgraph.numpy.products import cross
from sgraph.numpy.sorting import argsort
from sgraph.ops import elementwise as ops
from sgraph.ops.operands import ArrayLike
from sgraph.primitives.complex_numbers import complex_p
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.creation import like
from sgraph.primitives.derivatives import Tangent
from sgraph.primitives.type_checks import COMPLEX
from sgraph.transforms.autodiff import jvp, vjp

det_p = builtin("det")
cofactors_p = builtin("cofactors")
slogdet_p = builtin("slogdet", multiple_results=True)

# The largest matrix whose determinant `_polynomial` writes out.
_CORNER = 3


class SlogdetResult(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: Tracer
    logabsdet: Tracer


def _parity(order: Tracer) -> Tracer:
    """The sign of each permutation."""
    inversions = triu(order[..., :, None] > order[..., None, :]).sum((-2, -1), dtypes.I32)
    return 1 - 2 * (inversions & 1)


def _pivots(a: Tracer) -> tuple[Tracer, Tracer]:
    """A sign and a vector whose product is the determinant."""
    lu, rows = lu_p.bind_all(a)
    return convert(_parity(rows), a.dtype), main_diagonal(lu)


def _shifted(x: Tracer, exponent: Tracer) -> Tracer:
    if x.dtype in COMPLEX:
        return complex_p(ldexp(x.real, exponent), ldexp(x.imag, exponent))
    return ldexp(x, exponent)


def _by_elimination(a: Tracer) -> Tracer:
    sign, pivots = _pivots(a)
    # Large pivots may overflow a partial product before small ones bring it back, or the reverse.
    # So each is scaled by the power of two that keeps the running product near 1.
    sizes = ops.log(abs(stop_gradient_p(pivots))) / math.log(2)
    sizes = where(isfinite(sizes), sizes, 0)
    shifts = diff(convert(rint(cumsum(sizes, -1)), dtypes.I32), axis=-1, prepend=0)
    return _shifted(sign * _shifted(pivots, -shifts).prod(-1), shifts.sum(-1, dtypes.I32))


def _polynomial(a: Tracer) -> Tracer:
    if a.shape[-1] == _CORNER:
        return (a[..., 0, :] * cross(a[..., 1, :], a[..., 2, :])).sum(-1)
    if a.shape[-1] == 2:
        return a[..., 0, 0] * a[..., 1, 1] - a[..., 0, 1] * a[..., 1, 0]
    return a.sum((-2, -1))


def _complete_pivoting(a: Tracer, steps: int) -> list[Tracer]:
    """The orders of rows and columns that make each of the first pivots the largest one left."""
    n = a.shape[-1]

    def step(state: list[Tracer], number: Tracer) -> tuple[list[Tracer], None]:
        a, row_turns, column_turns = state
        is_free = (row_turns == n)[..., :, None] & (column_turns == n)[..., None, :]
        sizes = where(is_free, abs(a), -1)
        i = sizes.max(-1).argmax(-1, keepdims=True)
        j = take_rows(sizes, i)[..., 0, :].argmax(-1, keepdims=True)
        row, column = take_rows(a, i), take_rows(a.mT, j).mT
        pivot = take_rows(column, i)
        return [
            a - column / where(pivot == 0, 1, pivot) * row,
            where(counting(n) == i, number, row_turns),
            where(counting(n) == j, number, column_turns),
        ], None

    unused = like(stacked_type(a.type, n, dtype=dtypes.I32), n)
    (_, *turns), _ = scan(step, [a, unused, unused], counting(steps))
    return [argsort(turn) for turn in turns]


def _smooth(a: Tracer) -> Tracer:
    """The determinant, in a form whose derivatives hold at singular matrices too.

    Complete pivoting leaves any loss of rank to the last corner, which needs no division. If more
    rank is lost than that holds, the derivatives up to the order `_CORNER` are zero, and a
    fractional power of zero keeps the higher ones from being finite.
    """
    k = a.shape[-1] - _CORNER
    if k <= 0:
        return _polynomial(a)
    rows, columns = _complete_pivoting(stop_gradient_p(a), k)
    a = take_rows(take_rows(a, rows).mT, columns).mT
    lead = a[..., :k, :k]
    is_flat = (_pivots(stop_gradient_p(lead))[1] == 0).any(-1)
    lead = where(is_flat[..., None, None], identities(lead), lead)
    corner = a[..., k:, k:] - a[..., k:, :k] @ solution(lead, a[..., :k, k:])
    sign = convert(_parity(rows) * _parity(columns), a.dtype)
    corner = where(is_flat[..., None, None], 0, corner)
    change = (a - stop_gradient_p(a)).real.sum((-2, -1))
    unknown = where(is_flat, change ** (_CORNER + 0.5), 0)
    return sign * _by_elimination(lead) * _polynomial(corner) + unknown


@registry.abstract_eval.register(det_p)
def _det_type(a: TensorType) -> TensorType:
    check_matrices("det", a, square=True)
    return stacked_type(a)


@registry.jvp.register(det_p)
def _jvp(primals: Sequence[Tracer], tangents: Sequence[Tracer]) -> tuple[Tracer, Tracer]:
    (a,), (change,) = primals, tangents
    if a.shape[-1] <= _CORNER:
        return det_p(a), jvp(_polynomial)((a,), (change,))[1]
    return det_p(a), (cofactors_p(a) * change).sum((-2, -1))


define_expansion(det_p, _by_elimination)
define_stacked(det_p)


@registry.abstract_eval.register(cofactors_p)
def _cofactors_type(a: TensorType) -> TensorType:
    check_matrices("cofactors", a, square=True)
    return a


def _cofactors(a: Tracer) -> Tracer:
    """The derivative of each determinant by each element."""
    cofactors: Tracer = vjp(_smooth)((a,), like(stacked_type(a.type), 1))[1][0]
    return cofactors


@registry.jvp.register(cofactors_p)
def _cofactors_jvp(primals: Sequence[Tracer], tangents: Sequence[Tracer]) -> tuple[Tracer, Tracer]:
    return cofactors_p(*primals), jvp(_cofactors)(tuple(primals), tuple(tangents))[1]


define_expansion(cofactors_p, _cofactors)
define_stacked(cofactors_p)


@registry.abstract_eval.register(slogdet_p)
def _slogdet_type(a: TensorType) -> list[TensorType]:
    check_matrices("slogdet", a, square=True)
    return [stacked_type(a), stacked_type(a, dtype=dtypes.real_dtype(a.dtype))]


def _sign_and_logarithm(a: Tracer) -> list[Tracer]:
    sign, pivots = _pivots(a)
    sign = sign * unit(pivots).prod(-1)
    return [where(sign == 0, 0, sign), ops.log(abs(pivots)).sum(-1)]


@registry.jvp.register(slogdet_p)
def _slogdet_jvp(
    primals: Sequence[Tracer], tangents: Sequence[Tracer]
) -> tuple[list[Tracer], list[Tangent]]:
    """Jacobi's formula."""
    (a,), (sign, logarithm) = primals, slogdet_p.bind_all(*primals)
    change = (solution(a.mT, identities(a)) * tangents[0]).sum((-2, -1))
    turn = sign * 1j * change.imag if a.dtype in COMPLEX else None
    return [sign, logarithm], [turn, change.real]


define_expansion(slogdet_p, _sign_and_logarithm)
define_stacked(slogdet_p)


def det(a: ArrayLike, /) -> Tracer:
    """The determinant of each matrix. Its first three derivatives hold at any singular one too."""
    x, restore = matrices("det", a, square=True)
    return restore(det_p(x))


def slogdet(a: ArrayLike, /) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its magnitude: 0 and -inf if it is 0."""
    x, restore = matrices("slogdet", a, square=True)
    return SlogdetResult(*map(restore, slogdet_p.bind_all(x)))
