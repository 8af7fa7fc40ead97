"""Sums and products of integers that fail at run time where they would wrap around.

Only a result has to fit its dtype: integers wrap modulo a power of two, so what overflows on the
way comes back. Floats and bools pass through these functions unchecked.
"""

from collections.abc import Callable

from sgraph.core import dtypes
from sgraph.core.dtypes import DType
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert, known_range
from sgraph.primitives.arithmetic import sub_p
from sgraph.primitives.bitwise import and_p, not_p, shift_right_arithmetic_p, shift_right_logical_p
from sgraph.primitives.creation import like
from sgraph.primitives.piecewise import abs_p
from sgraph.primitives.preconditions import require, require_range
from sgraph.primitives.selection import ge_p, lt_p

WRAP_SUM = "To wrap around, name the dtype, as in np.sum(x, dtype=x.dtype)."
WRAP_PRODUCT = "To wrap around, name the dtype, as in np.prod(x, dtype=x.dtype)."
WRAP_PYTHON_INTS = "To wrap around, name the dtype, as in np.asarray(n, np.int64)."
WRAP_CONTRACTION = "To wrap around, compute with unsigned integers."


def overflow_message(name: str, dtype: DType, wrapping: str) -> str:
    wider = "float64" if dtype.itemsize == 8 else "int64"
    return f"{name}: the result does not fit {dtype.name}. Convert to {wider} first. {wrapping}"


def upper_half(x: Tracer) -> Tracer:
    """64-bit integers divided by 2**32 and rounded down, as int64."""
    shift = shift_right_logical_p if x.dtype.kind == "u" else shift_right_arithmetic_p
    return convert(shift(x, like(x, 32)), dtypes.I64)


def checked_sum(
    name: str, add_up: Callable[..., Tracer], count: int, *terms: Tracer, wrapping: str = WRAP_SUM
) -> Tracer:
    """`add_up(*terms)`, each element of which is a sum of at most `count` elements of `terms`.

    The terms have one dtype, which is the result's. `add_up` must work at 64 bits too.
    """
    dtype = terms[0].dtype
    if dtype.kind not in "iu":
        return add_up(*terms)
    least, most = dtypes.integer_range(dtype)
    ends = [count * end for x in terms for end in known_range(x)]
    if least <= min(ends) and max(ends) <= most:
        return add_up(*terms)
    message = overflow_message(name, dtype, wrapping)
    wide = dtypes.U64 if dtype.kind == "u" else dtypes.I64
    widened = [convert(x, wide) for x in terms]
    total = add_up(*widened)
    if max(map(abs, ends)) >= 2**63:
        # The upper halves' sum is exact, and lacks only a carry of at most `count`.
        # Each wrap moves the total's upper half by 2**32.
        uppers = add_up(*map(upper_half, widened))
        carry = sub_p(upper_half(total), uppers)
        is_carry = and_p(
            ge_p(carry, like(carry, min(count + 1 - 2**32, 0))), lt_p(carry, like(carry, 2**32))
        )
        total = require(total, is_carry, message)
    return convert(require_range(total, least, most, message), dtype)


def has_not_wrapped(result: Tracer, estimate: Tracer) -> Tracer:
    """Whether integers are what a float64 estimates, and no multiple of their range away.

    An estimate is NaN where an overflow met a factor of 0, which makes the integers right.
    """
    gap = abs_p(sub_p(estimate, convert(result, dtypes.F64)))
    return not_p(ge_p(gap, like(gap, 2.0 ** (8 * result.dtype.itemsize - 1))))


def checked_product(
    name: str, multiply: Callable[..., Tracer], *factors: Tracer, wrapping: str = WRAP_PRODUCT
) -> Tracer:
    """`multiply(*factors)`, a polynomial in them that works in float64 too."""
    result = multiply(*factors)
    if result.dtype.kind not in "iu" or not result.size:
        return result
    estimate = multiply(*[convert(x, dtypes.F64) for x in factors])
    message = overflow_message(name, result.dtype, wrapping)
    return require(result, has_not_wrapped(result, estimate), message)


def checked_contraction(name: str, contract: Callable[..., Tracer], *operands: Tracer) -> Tracer:
    """`checked_product` for the dtypes that integers have by default.

    Narrower and unsigned ones were asked for, and wrap around as they do in NumPy.
    """
    if operands[0].dtype not in (dtypes.I32, dtypes.I64):
        return contract(*operands)
    return checked_product(name, contract, *operands, wrapping=WRAP_CONTRACTION)
