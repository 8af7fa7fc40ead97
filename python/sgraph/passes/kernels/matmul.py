"""Selects the kernel for products of real matrices."""

from sgraph.core import dtypes
from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.kernels import stacked_factors
from sgraph.passes.kernels.product_rules import rules_for
from sgraph.passes.products import factors, multiply_and_sum, multiply_unrolled
from sgraph.primitives.dot import dot_p

_FEWEST_MULTIPLICATIONS = 1 << 12
_REAL = {dtypes.F32, dtypes.F64, *dtypes.HALF}
_TINY, _NARROW = 8, 4

_elementwise = Rewriter()


def _is_large(product: Tracer) -> bool:
    return product.size * factors(product)[0].depth >= _FEWEST_MULTIPLICATIONS


@_elementwise.on(dot_p, when=lambda x, _: x.dtype in dtypes.INEXACT)
def _without_matrices(product: Site) -> Tracer | None:
    """Vectors and tiny matrices use each element few times, so it is better to fuse with others."""
    left, right = factors(product)
    if not _is_large(product):
        return None
    narrow, wide = sorted((left.width, right.width))
    if left.depth <= _TINY and (wide <= _TINY or narrow <= _NARROW):
        return multiply_unrolled(product)
    return multiply_and_sum(product) if wide == 1 else None


REWRITERS = (
    _elementwise,
    stacked_factors.rules,
    rules_for("sgraph.matmul", lambda product: product.dtype in _REAL and _is_large(product)),
)
