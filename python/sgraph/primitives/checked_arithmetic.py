"""Arithmetic on Python ints, which travel as int64, that fails where that would wrap around.

What the operands' known ranges settle gets no check. The other conditions are written so that a
range analysis can prove them.
"""

import functools
import itertools
import operator
from collections.abc import Callable

from sgraph.core import dtypes
from sgraph.core.errors import IntegerOverflowError
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert, known_range
from sgraph.primitives.arithmetic import add_p, integer_pow, mul_p, neg_p, sub_p
from sgraph.primitives.bitwise import and_p, or_p, shift_left_p, shift_right_arithmetic_p
from sgraph.primitives.checked_sums import WRAP_PYTHON_INTS, has_not_wrapped
from sgraph.primitives.creation import like
from sgraph.primitives.exponential import pow_p
from sgraph.primitives.piecewise import abs_p, max_p, min_p
from sgraph.primitives.preconditions import require, require_range
from sgraph.primitives.selection import eq_p, ge_p, le_p

_LEAST, _MOST = dtypes.integer_range(dtypes.I64)


def _message(operation: str) -> str:
    return f"{operation} of Python ints does not fit int64. Compute with floats. {WRAP_PYTHON_INTS}"


def _literal(x: Tracer) -> int | None:
    low, high = known_range(x)
    return low if low == high else None


def _is_within(x: Tracer, low: int, high: int) -> Tracer:
    return and_p(ge_p(x, like(x, low)), le_p(x, like(x, high)))


def _limited(x: Tracer, low: int, high: int, message: str) -> Tracer:
    """`require_range`, which raises at once if no value of `x` can pass."""
    least, most = known_range(x)
    if x.size and (most < low or high < least):
        raise IntegerOverflowError(message)
    return x if low <= least and most <= high else require_range(x, low, high, message)


def _always_fits(combine: Callable[[int, int], int], x: Tracer, y: Tracer) -> bool:
    corners = itertools.product(known_range(x), known_range(y))
    return all(_LEAST <= combine(a, b) <= _MOST for a, b in corners)


def negate(x: Tracer) -> Tracer:
    return neg_p(_limited(x, -_MOST, _MOST, _message("a negation")))


def absolute(x: Tracer) -> Tracer:
    return abs_p(_limited(x, -_MOST, _MOST, _message("an absolute value")))


def add(x: Tracer, y: Tracer) -> Tracer:
    message = _message("a sum")
    if (term := _literal(y)) is not None:
        return add_p(_limited(x, _LEAST - term, _MOST - term, message), y)
    if _literal(x) is not None:
        return add(y, x)
    if _always_fits(operator.add, x, y):
        return add_p(x, y)
    low = sub_p(like(y, _LEAST), min_p(y, like(y, 0)))
    high = sub_p(like(y, _MOST), max_p(y, like(y, 0)))
    return require(add_p(x, y), and_p(ge_p(x, low), le_p(x, high)), message)


def subtract(x: Tracer, y: Tracer) -> Tracer:
    message = _message("a difference")
    if (term := _literal(y)) is not None:
        return sub_p(_limited(x, _LEAST + term, _MOST + term, message), y)
    if (term := _literal(x)) is not None:
        return sub_p(x, _limited(y, term - _MOST, term - _LEAST, message))
    if _always_fits(operator.sub, x, y):
        return sub_p(x, y)
    low = add_p(like(y, _LEAST), max_p(y, like(y, 0)))
    high = add_p(like(y, _MOST), min_p(y, like(y, 0)))
    return require(sub_p(x, y), and_p(ge_p(x, low), le_p(x, high)), message)


def _multiplicand(x: Tracer, factor: int, message: str) -> Tracer:
    if not factor:
        return x
    below, above = (_LEAST, _MOST) if factor > 0 else (_MOST, _LEAST)
    return _limited(x, -(-below // factor), above // factor, message)


def multiply(x: Tracer, y: Tracer) -> Tracer:
    message = _message("a product")
    if (factor := _literal(y)) is not None:
        return mul_p(_multiplicand(x, factor, message), y)
    if _literal(x) is not None:
        return multiply(y, x)
    result = mul_p(x, y)
    if _always_fits(operator.mul, x, y):
        return result
    are_small = and_p(*[_is_within(v, -(2**31), 2**31) for v in (x, y)])
    estimate = mul_p(convert(x, dtypes.F64), convert(y, dtypes.F64))
    return require(result, or_p(are_small, has_not_wrapped(result, estimate)), message)


def _shift_count(count: Tracer) -> Tracer:
    return _limited(count, 0, _MOST, "expected a shift count that is not negative")


def shift_left(x: Tracer, count: Tracer) -> Tracer:
    message, count = _message("a left shift"), _shift_count(count)
    if (bits := _literal(count)) is not None:
        return shift_left_p(_multiplicand(x, 1 << min(bits, 64), message), count)
    if value := _literal(x):
        room = 63 - (value if value > 0 else ~value).bit_length()
        return shift_left_p(x, _limited(count, 0, room, message))
    result = shift_left_p(x, count)
    are_small = and_p(_is_within(x, -(2**31), 2**31), le_p(count, like(count, 31)))
    comes_back = eq_p(shift_right_arithmetic_p(result, count), x)
    return require(result, or_p(are_small, comes_back), message)


def shift_right(x: Tracer, count: Tracer) -> Tracer:
    return shift_right_arithmetic_p(x, _shift_count(count))


@functools.lru_cache(maxsize=256)
def _root(limit: int, exponent: int) -> int:
    """The greatest integer whose power is at most `limit`."""
    if exponent >= 64:
        return 1
    root = round(float(limit ** (1 / exponent)))
    return root - 1 if root**exponent > limit else root


def static_power(x: Tracer, exponent: int) -> Tracer:
    """`x` to an exponent that is not negative."""
    if exponent > 1:
        low = -_root(-_LEAST if exponent % 2 else _MOST, exponent)
        x = _limited(x, low, _root(_MOST, exponent), _message("a power"))
    return integer_pow(x, exponent)


def power(x: Tracer, exponent: Tracer) -> Tracer:
    """`x` to an exponent that is not negative, unless `x` is 1 or -1."""
    result, largest = pow_p(x, exponent), max(map(abs, known_range(x)))
    if largest <= 1:
        return result
    is_small = le_p(exponent, like(exponent, 62 // (largest - 1).bit_length()))
    estimate = pow_p(convert(x, dtypes.F64), convert(exponent, dtypes.F64))
    return require(result, or_p(is_small, has_not_wrapped(result, estimate)), _message("a power"))
