"""XLA's top-k puts -0.0 below 0.0, and a NaN above or below all numbers by its sign."""

import math

from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.legalize.fault import EVERYWHERE, Fault
from sgraph.primitives.creation import like
from sgraph.primitives.reductions import accumulator
from sgraph.primitives.selection import eq_p, ne_p, select_p
from sgraph.primitives.sorting import arg_top_k_p
from sgraph.primitives.type_checks import FLOATS

_rules = Rewriter()


def _total_order_key(x: Tracer) -> Tracer:
    """Floats in at least 32 bits, with one zero and one NaN, so that IEEE's total order is ours."""
    x = accumulator(x)
    x = select_p(eq_p(x, like(x, 0)), like(x, 0), x)
    return select_p(ne_p(x, x), like(x, math.nan), x)


@_rules.on(arg_top_k_p)
def _canonical_keys(indices: Site) -> Tracer | None:
    (x,) = indices.operands
    return arg_top_k_p(_total_order_key(x), **indices.params) if x.dtype in FLOATS else None


FAULT = Fault("top_k_order", EVERYWHERE, _rules)
