"""The eigenvalues and eigenvectors of Hermitian matrices."""

from collections.abc import Sequence
from typing import NamedTuple

from sgraph.core import dtypes, registry
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.numpy.linalg.jacobi import diagonalize
from sgraph.numpy.linalg.matrices import (
    adjoint,
    check_matrices,
    define_expansion,
    define_stacked,
    from_lower,
    hermitian_part,
    identities,
    main_diagonal,
    matrices,
    stacked_type,
    take_elements,
    take_rows,
)
from sgraph.numpy.linalg.scaling import inverse_gaps, normalized
from sgraph.numpy.linalg.ties import rounding_scales, tied_pairs
from sgraph.numpy.logic import isnan, where
from sgraph.numpy.options import check_choice
from sgraph.numpy.sorting import argsort
from sgraph.ops.operands import ArrayLike
from sgraph.primitives.complex_numbers import conj
from sgraph.primitives.tied_vectors import tied_tangent_p
from sgraph.transforms.whole_derivatives import DECOMPOSITIONS

eigh_p = builtin("eigh", multiple_results=True)
"""From the lower triangle, gives the ascending eigenvalues, then the eigenvectors if `vectors`."""


class EighResult(NamedTuple):
    """Column i of `eigenvectors` goes with element i of `eigenvalues`."""

    eigenvalues: Tracer
    eigenvectors: Tracer


@registry.abstract_eval.register(eigh_p)
def _eigh_type(a: TensorType, *, vectors: bool) -> list[TensorType]:
    check_matrices("eigh", a, square=True)
    values = stacked_type(a, a.shape[-1], dtype=dtypes.real_dtype(a.dtype))
    return [values, a] if vectors else [values]


def _decompose(a: Tracer, *, vectors: bool) -> list[Tracer]:
    a, scale = normalized(from_lower(a))
    a, *bases = diagonalize(a, *[identities(a)] * vectors)
    values = main_diagonal(a).real
    order = argsort(values)
    return [
        take_elements(values, order) * scale[..., 0],
        *(where(isnan(scale), scale, adjoint(take_rows(basis, order))) for basis in bases),
    ]


@registry.jvp.register(eigh_p)
def _jvp(
    primals: Sequence[Tracer], tangents: Sequence[Tracer], *, vectors: bool
) -> tuple[list[Tracer], list[Tracer]]:
    w, v = eigh_p.bind_all(*primals, vectors=True)
    moved = hermitian_part(tangents[0]) @ v
    dw = (conj(v) * moved).real.sum(-2)
    if not vectors:
        return [w], [dw]
    inner, ties = adjoint(v) @ moved, tied_pairs(w, rounding_scales(from_lower(primals[0]), w, v))
    dv, n = v @ (inverse_gaps(w, ties) * inner), v.shape[-1]
    if n > 1 and v.size:
        dv = tied_tangent_p(dv, inner, ties, v, rows=(0, n), by_pairs=True, spans=False)
    return [w, v], [dw, dv]


define_expansion(eigh_p, _decompose)
define_stacked(eigh_p)
DECOMPOSITIONS.add(eigh_p)


def _eigh(name: str, a: ArrayLike, triangle: str, vectors: bool) -> list[Tracer]:
    x, restore = matrices(name, a, square=True)
    check_choice(name, "UPLO", triangle, ("L", "U", "l", "u"))
    return list(
        map(restore, eigh_p.bind_all(x if triangle in "Ll" else adjoint(x), vectors=vectors))
    )


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of each Hermitian matrix, and its orthonormal eigenvectors.

    As in NumPy, only the lower ("L") or upper ("U") triangle is read, but the vectors' signs may
    differ. As in PyTorch, derivatives assume that `a` stays Hermitian. A derivative that needs the
    vectors of a repeated eigenvalue is NaN, unless the result depends on `a` through the vectors
    alone and uses only their span. Inf or NaN in `a` gives NaN.
    """
    return EighResult(*_eigh("eigh", a, UPLO, True))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Tracer:
    """The eigenvalues of `eigh`.

    Where some repeat, a function that is symmetric in them has the right first derivative, and a
    second one that is right or NaN. Any other has a corner there, and gets a subgradient.
    """
    return _eigh("eigvalsh", a, UPLO, False)[0]
