"""Triangular systems."""

from collections.abc import Callable, Sequence

from sgraph.control.loop_api import fori_loop
from sgraph.core import registry
from sgraph.core.errors import ArgumentError
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.numpy.arithmetic import minimum
from sgraph.numpy.diagonals import tril, triu
from sgraph.numpy.linalg.matrices import (
    adjoint,
    counting,
    define_expansion,
    define_solver,
    in_common_stack,
    solution_type,
    system,
)
from sgraph.numpy.logic import where
from sgraph.numpy.shapes import matrix_transpose
from sgraph.ops.gather_scatter import dynamic_slice_in_dim, dynamic_update_slice_in_dim
from sgraph.ops.operands import ArrayLike
from sgraph.primitives.creation import like
from sgraph.primitives.derivatives import Operand, Tangent, known

triangular_solve_p = builtin("triangular_solve", linear=True)
"""The x of `a @ x = b`. It reads the `lower` or the upper triangle, and no diagonal if `unit`."""


_BLOCK = 32


def substitute(a: Tracer, b: Tracer, *, lower: bool, unit: bool = False) -> Tracer:
    """`inv(a) @ b`"""
    return triangular_solve_p(a, b, lower=lower, unit=unit)


def divide_by_upper(b: Tracer, a: Tracer) -> Tracer:
    """`b @ inv(a)`"""
    return matrix_transpose(substitute(a.mT, b.mT, lower=True))


def less_product(db: Tangent, da: Tangent, x: Tracer) -> Tangent:
    """`db - da @ x`: the right side that the tangent of a solution solves for."""
    if da is None:
        return db
    return -(da @ x) if db is None else db - da @ x


def _forward(
    below: Tracer, b: Tracer, size: int, solve: Callable[[Tracer, Tracer, Tracer], Tracer]
) -> Tracer:
    """Finds x from the top, `size` rows at a time, with `solve(start, rows, right side)`."""
    n = below.shape[-1]

    def step(number: Tracer, x: Tracer) -> Tracer:
        start = minimum(number * size, n - size)  # The last block may overlap the one before.
        band, right = (dynamic_slice_in_dim(y, start, size, -2, mode="clip") for y in (below, b))
        right = right - where(counting(n) < start, band, 0) @ x
        return dynamic_update_slice_in_dim(x, solve(start, band, right), start, -2, mode="clip")

    x: Tracer = fori_loop(0, -(-n // size), step, like(b, 0))
    return x


def _by_substitution(a: Tracer, b: Tracer, *, lower: bool, unit: bool) -> Tracer:
    """Even blocks are solved row by row: multiplying by their inverses leaves large residuals."""
    if not lower:
        flipped = _by_substitution(a[..., ::-1, ::-1], b[..., ::-1, :], lower=True, unit=unit)
        return flipped[..., ::-1, :]

    def one_row(start: Tracer, band: Tracer, right: Tracer) -> Tracer:
        return right if unit else right / dynamic_slice_in_dim(band, start, 1, -1, mode="clip")

    def one_block(start: Tracer, band: Tracer, right: Tracer) -> Tracer:
        return _forward(
            dynamic_slice_in_dim(band, start, _BLOCK, -1, mode="clip"), right, 1, one_row
        )

    if a.shape[-1] > _BLOCK and b.shape[-1] > 1:
        return _forward(a, b, _BLOCK, one_block)
    return _forward(a, b, 1, one_row)


@registry.jvp.register(triangular_solve_p)
def _jvp(
    primals: Sequence[Tracer], tangents: Sequence[Tangent], *, lower: bool, unit: bool
) -> tuple[Tracer, Tracer]:
    (a, b), (da, db) = primals, tangents
    x = substitute(a, b, lower=lower, unit=unit)
    if da is not None:
        da = tril(da, -int(unit)) if lower else triu(da, int(unit))
    return x, triangular_solve_p(a, less_product(db, da, x), lower=lower, unit=unit)


@registry.transpose.register(triangular_solve_p)
def _transpose(ct: Tracer, a: Operand, b: Operand, *, lower: bool, unit: bool) -> list[Tangent]:
    return [None, substitute(known(a).mT, ct, lower=not lower, unit=unit)]


registry.abstract_eval[triangular_solve_p] = lambda a, b, *, lower, unit: solution_type(
    "triangular_solve", a, b
)
registry.zeros[triangular_solve_p] = lambda a, b, *, lower, unit: b
define_expansion(triangular_solve_p, _by_substitution)
define_solver(triangular_solve_p)


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> Tracer:
    """Solves `a @ x = b` for a triangular `a`, as in SciPy. A singular one gives inf or NaN.

    Args:
      a: square matrices, of which only one triangle is read.
      b: a vector, or matrices whose leading axes broadcast with those of `a`.
      trans: 1 or "T" solves with the transpose of `a`, and 2 or "C" with its conjugate transpose.
      lower: whether to read the lower triangle.
      unit_diagonal: whether to take the diagonal for ones.
    """
    matrix, right, restore = system("solve_triangular", a, b)
    if not isinstance(trans, int | str) or trans not in (0, 1, 2, "N", "T", "C"):
        raise ArgumentError(
            f"solve_triangular: expected 0, 1, 2, 'N', 'T' or 'C' for trans, got {trans!r}"
        )
    if trans not in (0, "N"):
        matrix, lower = matrix.mT if trans in (1, "T") else adjoint(matrix), not lower

    def solve(a: Tracer, b: Tracer) -> Tracer:
        return substitute(a, b, lower=bool(lower), unit=bool(unit_diagonal))

    return restore(in_common_stack(solve, [matrix], right))
