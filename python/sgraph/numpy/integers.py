"""Common divisors and multiples, and counts of bits."""

import math

from sgraph.core import dtypes
from sgraph.core.dtypes import Kind
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert
from sgraph.ops import elementwise as ops
from sgraph.ops.operands import binary, unary
from sgraph.primitives import checked_arithmetic
from sgraph.primitives.type_checks import INTEGERS

_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def _magnitude(name: str, x: Tracer) -> Tracer:
    """|x| as an unsigned integer, which holds that of the least value too."""
    INTEGERS.check(name, x.type)
    return ops.bitcast(ops.abs(x), f"u{x.dtype.itemsize}")


def _euclid(a: Tracer, b: Tracer) -> Tracer:
    # Consecutive Fibonacci numbers take the most steps. Each round here is two, and x % 0 is x.
    for _ in range(math.ceil(math.log(2 ** (8 * a.dtype.itemsize), _GOLDEN_RATIO) / 2) + 1):
        a = ops.select(ops.eq(b, 0), a, ops.rem(a, ops.max(b, 1)))
        b = ops.select(ops.eq(a, 0), b, ops.rem(b, ops.max(a, 1)))
    return a | b


def _gcd(x: Tracer, y: Tracer) -> Tracer:
    """The greatest common divisor of |x| and |y|."""
    return ops.bitcast(_euclid(_magnitude("gcd", x), _magnitude("gcd", y)), x.dtype)


def _lcm(x: Tracer, y: Tracer) -> Tracer:
    """The least common multiple of |x| and |y|."""
    a, b = _magnitude("lcm", x), _magnitude("lcm", y)
    return ops.bitcast(ops.div(a, ops.max(_euclid(a, b), 1)) * b, x.dtype)


def _lcm_of_python_ints(x: Tracer, y: Tracer) -> Tracer:
    divisor = _gcd(x, y)
    share = ops.div(x, ops.select(ops.eq(divisor, 0), 1, divisor))
    return checked_arithmetic.absolute(checked_arithmetic.multiply(share, y))


def _bitwise_count(x: Tracer) -> Tracer:
    """The number of bits that are set in |x|, as a uint8."""
    return convert(ops.population_count(_magnitude("bitwise_count", x)), dtypes.U8)


gcd = binary(
    "gcd", _gcd, Kind.INT, of_python_ints=lambda x, y: checked_arithmetic.absolute(_gcd(x, y))
)
lcm = binary("lcm", _lcm, Kind.INT, of_python_ints=_lcm_of_python_ints)
bitwise_count = unary("bitwise_count", _bitwise_count, Kind.INT)
