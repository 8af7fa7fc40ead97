"""Makes a product that sums nothing an elementwise one, which fuses with its neighbours."""

from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.products import depth, spread_terms
from sgraph.primitives.arithmetic import mul_p
from sgraph.primitives.dot import dot_p

rules = Rewriter()


@rules.on(dot_p, when=lambda x, params: depth(x, params) == 1)
def _outer_product(product: Site) -> Tracer:
    return mul_p(*spread_terms(product)[0])
