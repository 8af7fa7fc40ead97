"""Keeps arrays that are made of Python ints, such as `np.arange(n)`, from wrapping around.

Nobody chose their 32 bits, and NumPy would give them 64. They carry bounds through arithmetic with
each other and with literals, so only what may not fit gets a check.
"""

import itertools
import operator
from collections.abc import Callable

from sgraph.core import dtypes
from sgraph.core.primitive import Primitive
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert, convert_p, full_p, known_range
from sgraph.primitives import checked_arithmetic
from sgraph.primitives.arithmetic import add_p, integer_pow_p, mul_p, neg_p, sub_p
from sgraph.primitives.bitwise import shift_left_p
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.layout import reshape_p, rev_p, transpose_p
from sgraph.primitives.preconditions import require_range
from sgraph.primitives.slicing import slice_p

_Bounds = tuple[int, int]
_WHOLE = dtypes.integer_range(dtypes.I32)
_VIEWS = frozenset({broadcast_p, reshape_p, rev_p, slice_p, transpose_p})
_MESSAGE = (
    "arithmetic on an array of Python ints does not fit int32, its default dtype. Name one, as in "
    "np.arange(n, dtype=np.int64); a named dtype wraps around."
)

# For each primitive, its value for Python ints, and its form for int64 that cannot wrap. Capping a
# count leaves a result that does not fit as one that does not.
_OPERATIONS: dict[Primitive, tuple[Callable[..., int], Callable[..., Tracer]]] = {
    add_p: (operator.add, add_p),
    sub_p: (operator.sub, sub_p),
    mul_p: (operator.mul, mul_p),
    neg_p: (operator.neg, neg_p),
    shift_left_p: (lambda x, bits: x << min(max(bits, 0), 32), checked_arithmetic.shift_left),
    integer_pow_p: (
        lambda x, exponent: x ** min(exponent, 32 + exponent % 2),
        checked_arithmetic.static_power,
    ),
}


def mark(x: Tracer, bounds: _Bounds) -> Tracer:
    """Notes that the new array `x` was made of Python ints, and given the default dtype."""
    if not x.depends and x.dtype == dtypes.I32:
        x.default_int_bounds = bounds
    return x


def _marked_bounds(x: Tracer) -> _Bounds | None:
    while not (bounds := getattr(x, "default_int_bounds", None)) and x.primitive in _VIEWS:
        x = x.operands[0]
    return bounds


def unmarked(x: Tracer) -> Tracer:
    """`x`, whose dtype the user has now named."""
    return convert_p(x, dtype=x.dtype) if not x.depends and _marked_bounds(x) else x


def without_wrapping(result: Tracer) -> Tracer:
    """`result`, an operation just applied; checked if it is arithmetic on such arrays."""
    if result.depends or result.type.dtype != dtypes.I32 or result.primitive not in _OPERATIONS:
        return result
    marked = list(map(_marked_bounds, result.operands))
    literal = [known_range(x) if x.primitive is full_p else None for x in result.operands]
    bounds = [either for pair in zip(marked, literal) if (either := pair[0] or pair[1])]
    if not any(marked) or len(bounds) < len(marked):
        return result
    of_ints, widened = _OPERATIONS[result.primitive]
    # An even power is least at 0.
    points = [(low, high, max(low, min(high, 0))) for low, high in bounds]
    values = [of_ints(*point, **result.params) for point in itertools.product(*points)]
    if dtypes.holds(dtypes.I32, min(values), max(values)):
        return mark(result, (min(values), max(values)))
    exact = widened(*[convert(x, dtypes.I64) for x in result.operands], **result.params)
    return mark(convert(require_range(exact, *_WHOLE, _MESSAGE), dtypes.I32), _WHOLE)
