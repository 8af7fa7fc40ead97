"""Selects the kernel for products of real matrices."""

from typing import TYPE_CHECKING

from sgraph.core import dtypes
from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.kernels import stacked_factors
from sgraph.passes.kernels.product_rules import rules_for
from sgraph.passes.products import factors, multiply_and_sum, multiply_unrolled
from sgraph.primitives.dot import dot_p

if TYPE_CHECKING:
    from sgraph.passes.kernels.product_plans import Plan

# Of multiplications.
_FEWEST, _FEWEST_TO_UNROLL, _FEWEST_FOR_A_VECTOR = 1 << 10, 1 << 12, 1 << 18
_LONGEST_FUSED_SUM, _LONGEST_INLINE_SUM = 32, 1 << 12
_FULL_PRECISION = {dtypes.F32, dtypes.F64}
_REAL = {*_FULL_PRECISION, *dtypes.HALF}
_TINY, _NARROW = 8, 4

_elementwise = Rewriter()


def _is_large_and_real(product: Tracer) -> bool:
    return product.dtype in _REAL and product.size * factors(product)[0].depth >= _FEWEST


@_elementwise.on(dot_p, when=lambda x, _: x.dtype in dtypes.INEXACT)
def _without_matrices(product: Site) -> Tracer | None:
    """For vectors, and for tiny matrices, where a fused loop is faster than any call."""
    left, right = factors(product)
    if 0 < product.size * left.depth < _FEWEST and left.depth <= _LONGEST_FUSED_SUM:
        return multiply_and_sum(product)
    if product.size * left.depth < _FEWEST_TO_UNROLL:
        return None
    narrow, wide = sorted((left.width, right.width))
    is_tiny = left.depth <= _TINY and (wide <= _TINY or narrow <= _NARROW)
    if is_tiny and (
        narrow == 1 or max(wide, left.depth) == 2 or product.dtype not in _FULL_PRECISION
    ):
        return multiply_unrolled(product)
    return multiply_and_sum(product) if wide == 1 else None


def _beats_xla(plan: "Plan") -> bool:
    """XLA compiles a small matrix times a vector inline, which is as fast and saves a call."""
    sizes = [plan.depth.size * side.size for side in (plan.rows, plan.columns)]
    is_plain = all(
        view.base.size == size and view.base.dtype in _FULL_PRECISION
        for view, size in zip((plan.left, plan.right), sizes)
    )
    is_vector = min(sizes) == plan.depth.size <= _LONGEST_INLINE_SUM
    return not (is_plain and is_vector and max(sizes) < _FEWEST_FOR_A_VECTOR)


REWRITERS = (
    _elementwise,
    stacked_factors.rules,
    rules_for("sgraph.matmul", _is_large_and_real, _beats_xla),
)
