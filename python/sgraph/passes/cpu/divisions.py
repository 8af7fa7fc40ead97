"""Divides integers as floats, since the CPU has no vector instruction that divides integers.

The float is wide enough that rounding never carries a quotient to the next whole number.
"""

from sgraph.core import dtypes
from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import convert, full_p
from sgraph.primitives.arithmetic import div_p, mul_p, neg_p, sub_p
from sgraph.primitives.bitwise import not_p
from sgraph.primitives.creation import like
from sgraph.primitives.piecewise import rem_p
from sgraph.primitives.selection import eq_p, select_p

_LEAST_SIZE = 1024

rules = Rewriter()


def _is_worthwhile(x: TensorType, _: Params) -> bool:
    return x.dtype.kind in "iu" and x.dtype.itemsize <= 4 and x.size >= _LEAST_SIZE


@rules.on(div_p, rem_p, when=_is_worthwhile)
def _as_floats(site: Site) -> Tracer | None:
    x, y = site.operands
    if y.primitive is full_p:
        return None  # LLVM multiplies instead.
    wide, zero = dtypes.F64 if x.dtype.itemsize == 4 else dtypes.F32, like(x, 0)
    quotient = convert(div_p(convert(x, wide), convert(y, wide)), x.dtype)
    # As StableHLO's: the least integer over -1 wraps around, and anything over 0 has all bits set.
    if x.dtype.kind == "i":
        quotient = select_p(eq_p(y, like(y, -1)), neg_p(x), quotient)
    quotient = select_p(eq_p(y, zero), not_p(zero), quotient)
    return quotient if site.primitive is div_p else sub_p(x, mul_p(quotient, y))
