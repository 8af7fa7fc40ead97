"""Jacobi's iterations, which find eigenvalues and singular values by plane rotations.

A sweep has n rounds. Round r pairs each row i with row `(r - i) % n` and rotates all the pairs at
once.

The matrices must be finite, and scaled so that their largest elements are near 1.
"""

import math
from collections.abc import Callable

from sgraph.control.loop_api import fori_loop, while_loop
from sgraph.core.tracer import Tracer
from sgraph.core.types import i32
from sgraph.core.values import zeros
from sgraph.numpy.dtype_functions import finfo
from sgraph.numpy.elementary import hypot
from sgraph.numpy.linalg.matrices import (
    adjoint,
    counting,
    main_diagonal,
    on_diagonal,
    take_elements,
    take_rows,
)
from sgraph.numpy.linalg.scaling import epsilon, squared
from sgraph.numpy.logic import where
from sgraph.ops import elementwise as ops
from sgraph.primitives.complex_numbers import conj

# Convergence is quadratic, and takes about 10 sweeps.
_MAX_SWEEPS = 60
_State = list[Tracer]


def _matters(coupling: Tracer, own: Tracer, other: Tracer, tolerance: float) -> Tracer:
    """Whether an element is large beside the two on the diagonal, however small all three are."""
    # Below this, a row's sum of squares has lost terms to underflow.
    floor = float(finfo(own.dtype).tiny) / epsilon(own)
    return abs(coupling) > tolerance * ops.sqrt(abs(own) + floor) * ops.sqrt(abs(other) + floor)


class _Rotation:
    """Diagonalises the 2 by 2 blocks of a Hermitian matrix in which each row meets its partner."""

    def __init__(self, partner: Tracer, diagonal: Tracer, coupling: Tracer) -> None:
        index = counting(len(partner))
        # Both rows of a pair must see the very same numbers.
        coupling = where(index < partner, coupling, conj(take_elements(coupling, partner)))
        other = take_elements(diagonal, partner)
        turns = (index != partner) & _matters(coupling, diagonal, other, epsilon(diagonal) / 2)
        gap = (other - diagonal) * 0.5
        reach = abs(gap) + hypot(gap, abs(coupling))
        is_lesser = where(gap == 0, index < partner, gap > 0)
        tangent = where(turns, coupling / where(is_lesser, reach, -reach), 0)
        secant = ops.sqrt(1 + squared(tangent))
        self._partner = partner
        self._sine = (tangent / secant)[..., None]
        # 1 - cos. A cosine that is rounded to 1 would lengthen the rows a little in every round.
        self._versine = (squared(tangent) / (secant * (1 + secant)))[..., None]
        self.diagonal = diagonal - (tangent * conj(coupling)).real

    def __call__(self, rows: Tracer) -> Tracer:
        return rows - (self._versine * rows + self._sine * take_rows(rows, self._partner))


def _iterate(
    rotate: Callable[[Tracer, _State], _State],
    hermitian: Callable[[Tracer], Tracer],
    tolerance: float,
    state: _State,
) -> _State:
    """Sweeps with `rotate(partner, state)` until `hermitian(state[0])` is diagonal."""
    n = state[0].shape[-2]

    def goes_on(carry: tuple[Tracer, _State]) -> Tracer:
        a = hermitian(carry[1][0])
        diagonal = main_diagonal(a).real
        left = _matters(a, diagonal[..., :, None], diagonal[..., None, :], tolerance)
        return (left & ~on_diagonal(a)).any() & (carry[0] < _MAX_SWEEPS)

    def one_round(number: Tracer, state: _State) -> _State:
        partner = number - counting(n)
        return rotate(where(partner < 0, partner + n, partner), state)

    def sweep(carry: tuple[Tracer, _State]) -> tuple[Tracer, _State]:
        return carry[0] + 1, fori_loop(0, n, one_round, carry[1])

    result: _State = while_loop(goes_on, sweep, (zeros(i32[()]), state))[1]
    return result


def diagonalize(a: Tracer, *followers: Tracer) -> _State:
    """The diagonal `J @ a @ J^H` for a unitary J, then `J @ x` for each x of the `followers`."""
    index = counting(a.shape[-1])

    def rotate(partner: Tracer, state: _State) -> _State:
        a, *rest = state
        rotation = _Rotation(partner, a[..., index, index].real, a[..., index, partner])
        a = where(partner[:, None] == index, 0, rotation(adjoint(rotation(a))))
        return [where(on_diagonal(a), rotation.diagonal[..., None], a), *map(rotation, rest)]

    return _iterate(rotate, lambda a: a, epsilon(a), [a, *followers])


def orthogonalize(a: Tracer, *followers: Tracer) -> _State:
    """`J @ a` with orthogonal rows for a unitary J, then `J @ x` for each x of the `followers`.

    The rows' products are formed anew in each round, so short rows keep their relative accuracy.
    """

    def rotate(partner: Tracer, state: _State) -> _State:
        a = state[0]
        rotation = _Rotation(partner, squared(a).sum(-1), (a * conj(take_rows(a, partner))).sum(-1))
        return list(map(rotation, state))

    # The products themselves are no more exact than this.
    tolerance = (2 + math.sqrt(a.shape[-1])) * epsilon(a)
    return _iterate(rotate, lambda a: a @ adjoint(a), tolerance, [a, *followers])
