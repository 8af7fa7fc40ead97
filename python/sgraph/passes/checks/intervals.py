"""Interval arithmetic: the least and greatest value that an integer or bool operation can give."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy

from sgraph.collectives import primitives as collectives
from sgraph.core import dtypes
from sgraph.core.axes import count
from sgraph.core.primitive import Primitive
from sgraph.core.tracer import Params
from sgraph.core.types import TensorType
from sgraph.core.values import constant_p, convert_p, full_p
from sgraph.primitives import bitwise, selection
from sgraph.primitives.arithmetic import add_p, div_p, integer_pow_p, mul_p, neg_p, sub_p
from sgraph.primitives.barrier import barrier_p
from sgraph.primitives.broadcast import broadcast_p, reduce_sum_p
from sgraph.primitives.convert import bitcast_p, stop_gradient_p
from sgraph.primitives.creation import iota_p
from sgraph.primitives.cumulative import cummax_p, cummin_p, cumsum_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.gather import gather_p
from sgraph.primitives.layout import reshape_p, rev_p, transpose_p
from sgraph.primitives.piecewise import abs_p, max_p, min_p, rem_p, sign_p
from sgraph.primitives.preconditions import PRECONDITIONS
from sgraph.primitives.reductions import argmax_p, argmin_p, reduce_max_p, reduce_min_p
from sgraph.primitives.scatter import scatter_p
from sgraph.primitives.slicing import concatenate_p, pad_p, slice_p
from sgraph.primitives.sorting import arg_top_k_p


class Interval(NamedTuple):
    """Bounds on every element of an array, both included. A bool is 0 or 1."""

    low: int
    high: int

    def within(self, other: "Interval") -> bool:
        return other.low <= self.low and self.high <= other.high

    def meet(self, other: "Interval") -> "Interval | None":
        """What both hold; None if that is nothing."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high) if low <= high else None


FALSE, TRUE, EITHER = Interval(0, 0), Interval(1, 1), Interval(0, 1)
WHOLE = {dtypes.BOOL: EITHER} | {
    dtype: Interval(*dtypes.integer_range(dtype)) for dtype in dtypes.KINDS if dtype.kind in "iu"
}
"""All the values of each dtype that has intervals."""


def hull(values: Iterable[int]) -> Interval:
    ordered = sorted(values)
    return Interval(ordered[0], ordered[-1])


def join(*intervals: Interval) -> Interval:
    return hull(bound for interval in intervals for bound in interval)


class _Operation(NamedTuple):
    result: TensorType
    operands: Sequence[TensorType]
    params: Params

    @property
    def bits(self) -> int:
        return 8 * self.result.dtype.itemsize


_RULES: dict[Primitive, Callable[..., Interval | None]] = {}
"""`rule(operation, *intervals)` bounds the exact result, which may not fit its dtype."""


def _rule(*primitives: Primitive) -> Callable[[Callable[..., Interval | None]], Any]:
    return lambda rule: _RULES.update(dict.fromkeys(primitives, rule))


def result_interval(
    primitive: Primitive,
    params: Params,
    result: TensorType,
    operands: Sequence[TensorType],
    intervals: Sequence[Interval | None],
) -> Interval:
    """That of an integer or bool `result`. A float operand has None for its interval."""
    whole, rule = WHOLE[result.dtype], _RULES.get(primitive)
    if rule is None or (None in intervals and primitive not in _OF_ANY_DTYPE):
        return whole
    exact = rule(_Operation(result, operands, params), *intervals)
    # What does not fit wraps around.
    return exact if exact and exact.low <= exact.high and exact.within(whole) else whole


def product(x: Interval, y: Interval) -> Interval:
    return hull(a * b for a in x for b in y)


def _repeated(x: Interval, least: int, most: int) -> Interval:
    """A sum of that many terms."""
    return product(x, Interval(least, most))


IDENTITIES = frozenset({*PRECONDITIONS, barrier_p, stop_gradient_p})
"""Their result is their first operand."""
_OF_ANY_DTYPE = frozenset({argmax_p, argmin_p, arg_top_k_p})

_rule(
    *IDENTITIES, *(broadcast_p, reshape_p, rev_p, slice_p, transpose_p, cummax_p, cummin_p),
    *(bitcast_p, collectives.pmax_p, collectives.pmin_p, collectives.all_gather_p),
)(lambda _, x, *rest: x)  # fmt: skip
_rule(concatenate_p, pad_p)(lambda _, *parts: join(*parts))
_rule(full_p)(lambda op: hull([int(op.params["value"])]))
_rule(iota_p)(lambda op: Interval(0, op.result.shape[op.params["axis"]] - 1))
_rule(collectives.axis_index_p)(lambda op: Interval(0, count(op.params["axes"]) - 1))
_rule(*_OF_ANY_DTYPE)(
    lambda op, _: Interval(0, op.operands[0].shape[op.params.get("axis", -1)] - 1)
)
_rule(gather_p)(lambda op, x, *_: x if op.params["clamp"] else join(x, FALSE))

_rule(add_p)(lambda _, x, y: Interval(x.low + y.low, x.high + y.high))
_rule(sub_p)(lambda _, x, y: Interval(x.low - y.high, x.high - y.low))
_rule(mul_p)(lambda _, x, y: product(x, y))
_rule(neg_p)(lambda _, x: Interval(-x.high, -x.low))
_rule(abs_p)(lambda _, x: Interval(max(x.low, -x.high, 0), max(-x.low, x.high)))
_rule(sign_p)(lambda _, x: hull((bound > 0) - (bound < 0) for bound in x))
_rule(max_p)(lambda _, x, y: Interval(*map(max, x, y)))
_rule(min_p)(lambda _, x, y: Interval(*map(min, x, y)))
_rule(selection.select_p)(lambda _, c, x, y: x if c == TRUE else y if c == FALSE else join(x, y))
_rule(bitwise.population_count_p)(lambda op, _: Interval(0, op.bits))
_rule(collectives.psum_p)(lambda op, x: _repeated(x, *[count(op.params["axes"])] * 2))
_rule(cumsum_p)(lambda op, x: _repeated(x, 1, op.result.shape[op.params["axis"]]))


@_rule(constant_p)
def _constant(op: _Operation) -> Interval | None:
    array = op.params["value"].array
    is_known = isinstance(array, numpy.ndarray) and array.size
    return Interval(int(array.min()), int(array.max())) if is_known else None


@_rule(convert_p)
def _convert(op: _Operation, x: Interval) -> Interval:
    return _compare(selection.ne_p, op, x, FALSE) if op.result.dtype == dtypes.BOOL else x


@_rule(scatter_p)
def _scatter(op: _Operation, x: Interval, updates: Interval, *_: Interval) -> Interval | None:
    if op.params["combine"] == "add":
        added = _repeated(updates, 0, op.operands[2].size)
        return Interval(x.low + added.low, x.high + added.high)
    return None if op.params["combine"] == "mul" else join(x, updates)


@_rule(reduce_max_p, reduce_min_p)
def _extremum(op: _Operation, x: Interval) -> Interval | None:
    return x if op.operands[0].size else None


@_rule(reduce_sum_p)
def _sum(op: _Operation, x: Interval) -> Interval:
    terms = math.prod(op.operands[0].shape[axis] for axis in op.params["axes"])
    return _repeated(x, terms, terms)


@_rule(dot_p)
def _dot(op: _Operation, x: Interval, y: Interval) -> Interval:
    terms = math.prod(op.operands[0].shape[axis] for axis in op.params["contracting"][0])
    return _repeated(product(x, y), terms, terms)


@_rule(integer_pow_p)
def _power(op: _Operation, x: Interval) -> Interval | None:
    if not 0 <= (exponent := op.params["exponent"]) <= op.bits:
        return None
    return hull(base**exponent for base in (*x, max(x.low, min(x.high, 0))))


@_rule(div_p)
def _quotient(op: _Operation, x: Interval, y: Interval) -> Interval | None:
    """It rounds toward zero."""
    if FALSE.within(y):
        return None
    return hull(abs(a) // abs(b) * (1 if a * b > 0 else -1) for a in x for b in y)


@_rule(rem_p)
def _remainder(op: _Operation, x: Interval, y: Interval) -> Interval | None:
    """It has the sign of x."""
    if FALSE.within(y):
        return None
    largest = max(map(abs, y)) - 1
    return Interval(max(min(x.low, 0), -largest), min(max(x.high, 0), largest))


def _compare(primitive: Primitive, op: _Operation, x: Interval, y: Interval) -> Interval:
    """From the signs that `x - y` can have."""
    low, high = x.low - y.high, x.high - y.low
    signs = {sign for sign, can in ((-1, low < 0), (0, low <= 0 <= high), (1, high > 0)) if can}
    return hull(int(sign in SIGNS[primitive]) for sign in signs)


SIGNS = {
    selection.eq_p: {0},
    selection.ne_p: {-1, 1},
    selection.lt_p: {-1},
    selection.le_p: {-1, 0},
    selection.gt_p: {1},
    selection.ge_p: {0, 1},
}
"""For each comparison, the signs of `x - y` for which it is true."""
_RULES.update({primitive: functools.partial(_compare, primitive) for primitive in SIGNS})


@_rule(bitwise.not_p)
def _not(op: _Operation, x: Interval) -> Interval:
    all_ones = sum(WHOLE[op.result.dtype])
    return Interval(all_ones - x.high, all_ones - x.low)


@_rule(bitwise.and_p)
def _and(op: _Operation, x: Interval, y: Interval) -> Interval | None:
    if op.result.dtype == dtypes.BOOL:
        return Interval(*map(min, x, y))
    masks = [side.high for side in (x, y) if side.low >= 0]
    return Interval(0, min(masks)) if masks else None


@_rule(bitwise.xor_p)
def _xor(op: _Operation, x: Interval, y: Interval) -> Interval | None:
    if op.result.dtype == dtypes.BOOL:
        return _compare(selection.ne_p, op, x, y)
    return Interval(0, 2 ** max(x.high, y.high).bit_length() - 1) if min(x + y) >= 0 else None


@_rule(bitwise.or_p)
def _or(op: _Operation, x: Interval, y: Interval) -> Interval | None:
    if op.result.dtype == dtypes.BOOL:
        return Interval(*map(max, x, y))
    return _RULES[bitwise.xor_p](op, x, y)


@_rule(bitwise.shift_left_p)
def _shift_left(op: _Operation, x: Interval, by: Interval) -> Interval | None:
    return hull(a << b for a in x for b in by) if by.within(Interval(0, op.bits - 1)) else None


@_rule(bitwise.shift_right_logical_p)
def _shift_zeros_in(op: _Operation, x: Interval, by: Interval) -> Interval | None:
    return _shifted_right(op, x if x.low >= 0 else Interval(0, 2**op.bits - 1), by)


@_rule(bitwise.shift_right_arithmetic_p)
def _shift_sign_in(op: _Operation, x: Interval, by: Interval) -> Interval | None:
    return _shifted_right(op, x, by) if x.high < 2 ** (op.bits - 1) else None


def _shifted_right(op: _Operation, x: Interval, by: Interval) -> Interval | None:
    return hull(a >> b for a in x for b in by) if by.within(Interval(0, op.bits - 1)) else None
