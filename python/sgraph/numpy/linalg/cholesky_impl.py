"""The Cholesky factorisation of positive definite matrices."""

import math
from collections.abc import Sequence

from sgraph.control.loop_api import fori_loop
from sgraph.core import registry
from sgraph.core.errors import TypeMismatchError
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.numpy.diagonals import tril
from sgraph.numpy.linalg.matrices import (
    adjoint,
    check_matrices,
    counting,
    define_expansion,
    define_stacked,
    hermitian_part,
    in_common_stack,
    main_diagonal,
    matrices,
    on_diagonal,
    system,
)
from sgraph.numpy.linalg.triangular import divide_by_upper, substitute
from sgraph.numpy.logic import where
from sgraph.ops import elementwise as ops
from sgraph.ops.gather_scatter import dynamic_slice_in_dim, dynamic_update_slice_in_dim
from sgraph.ops.operands import ArrayLike
from sgraph.primitives.creation import like

cholesky_p = builtin("cholesky")
"""The lower factor, from the lower triangle."""


@registry.abstract_eval.register(cholesky_p)
def _cholesky_type(a: TensorType) -> TensorType:
    check_matrices("cholesky", a, square=True)
    return a


def _factor(a: Tracer) -> Tracer:
    """A column at a time."""
    index, columns = counting(a.shape[-1]), a.mT

    def step(j: Tracer, found: Tracer) -> Tracer:
        weights = adjoint(dynamic_slice_in_dim(found, j, 1, -1, mode="clip"))
        rest = dynamic_slice_in_dim(columns, j, 1, -2, mode="clip") - weights @ found
        root = ops.sqrt(dynamic_slice_in_dim(rest, j, 1, -1, mode="clip").real)
        column = where(index > j, rest / root, where(index == j, root, 0))
        return dynamic_update_slice_in_dim(found, column, j, -2, mode="clip")

    factor = fori_loop(0, len(index), step, like(a, 0)).mT
    succeeded = (main_diagonal(factor).real > 0).all(-1)[..., None, None]
    return tril(where(succeeded, factor, math.nan))


@registry.jvp.register(cholesky_p)
def _jvp(primals: Sequence[Tracer], tangents: Sequence[Tracer]) -> tuple[Tracer, Tracer]:
    factor = cholesky_p(*primals)
    half = substitute(factor, hermitian_part(tangents[0]), lower=True)
    inner = divide_by_upper(half, adjoint(factor))
    return factor, factor @ where(on_diagonal(inner), inner * 0.5, tril(inner))


define_expansion(cholesky_p, _factor)
define_stacked(cholesky_p)


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Tracer:
    """The lower triangular L with `a = L @ L.mT.conj()`, or with `upper`, `L.mT.conj()`.

    As in NumPy, only that triangle of `a` is read. As in PyTorch, derivatives assume that `a` stays
    Hermitian, so gradients are Hermitian. If `a` is not positive definite, the triangle is NaN.
    """
    x, restore = matrices("cholesky", a, square=True)
    return restore(cholesky_p(x.mT).mT if upper else cholesky_p(x))


def cho_solve(c_and_lower: tuple[ArrayLike, bool], b: ArrayLike) -> Tracer:
    """Solves `a @ x = b`, given a Cholesky factor of `a` and whether it is the lower one."""
    if not isinstance(c_and_lower, tuple | list) or len(c_and_lower) != 2:
        raise TypeMismatchError(
            f"cho_solve: expected a pair such as (cholesky(a), True), got "
            f"{type(c_and_lower).__name__}"
        )
    factor, right, restore = system("cho_solve", c_and_lower[0], b)

    def solve(factor: Tracer, b: Tracer) -> Tracer:
        return substitute(adjoint(factor), substitute(factor, b, lower=True), lower=False)

    return restore(in_common_stack(solve, [factor if c_and_lower[1] else adjoint(factor)], right))
