"""The instructions for each primitive that a fusion can hold."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from sgraph.core import dtypes
from sgraph.core.dtypes import BOOL, F32, F64, HALF, I32, I64, U32, U64, DType, Scalar
from sgraph.core.primitive import Primitive
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert_p, full_p
from sgraph.passes.kernels.fusion.instructions import CARRIERS, Op, Program, Reduction, Value
from sgraph.primitives import (
    arithmetic,
    bitwise,
    exponential,
    piecewise,
    reductions,
    selection,
    trigonometric,
)
from sgraph.primitives.broadcast import reduce_sum_p
from sgraph.primitives.convert import bitcast_p, stop_gradient_p
from sgraph.primitives.layout import reshape_p

_ALL = frozenset(CARRIERS)
_FLOATS = frozenset({F32, F64, *HALF})
_ORDERED = _ALL - {U64}


class Translation(NamedTuple):
    emit: Callable[..., Value]
    """Takes a program, the operands' values, and the equation's parameters."""
    dtypes: frozenset[DType] = _ALL
    """Those that its last operand may have."""
    accepts: Callable[[Tracer], bool] | None = None


def _like(program: Program, x: Value, value: Scalar) -> Value:
    return program.constant(value, x.dtype, x.is_per_row)


def _sign_bit(program: Program, x: Value) -> Value:
    return _like(program, x, -0.0)


def _exact(op: Op) -> Callable[..., Value]:
    return lambda program, *operands: program.apply(op, *operands)


def _rounding(op: Op) -> Callable[..., Value]:
    return lambda program, *operands: program.rounded(program.apply(op, *operands))


def _convert(program: Program, x: Value, *, dtype: DType) -> Value:
    if dtype == BOOL:
        return program.apply(Op.NOT_EQUAL, x, _like(program, x, 0), dtype=BOOL)
    number, old, new = x.number, CARRIERS[x.dtype], CARRIERS[dtype]
    if new == F32 and (source := program.narrow_source(x)) is not None:
        number, old = source, x.dtype
    elif x.dtype == U32 and new != I32:
        number, old = program.convert(number, U32, I64), I64
    return program.rounded(Value(program.convert(number, old, new), dtype, x.is_per_row))


def _converts(result: Tracer) -> bool:
    old, new = result.operands[0].dtype, result.dtype
    if new not in _FLOATS:
        return new == BOOL or old not in _FLOATS
    # Through float32, a wider value would be rounded twice.
    return old != U64 and (new not in HALF or old == F32 or old.itemsize <= 2)


def _in_signed_order(program: Program, x: Value) -> Value:
    return _convert(program, x, dtype=I64) if x.dtype == U32 else x


def _extremum(op: Op) -> Callable[..., Value]:
    def emit(program: Program, x: Value, y: Value) -> Value:
        chosen = program.apply(op, _in_signed_order(program, x), _in_signed_order(program, y))
        return _convert(program, chosen, dtype=U32) if x.dtype == U32 else chosen

    return emit


def _comparison(op: Op, order: int = 1) -> Callable[..., Value]:
    return lambda program, *operands: program.apply(
        op, *[_in_signed_order(program, x) for x in operands[::order]], dtype=BOOL
    )


def _negate(program: Program, x: Value) -> Value:
    if x.dtype in _FLOATS:
        return program.apply(Op.XOR, x, _sign_bit(program, x))
    return program.rounded(program.apply(Op.SUBTRACT, _like(program, x, 0), x))


def _invert(program: Program, x: Value) -> Value:
    ones = (
        True if x.dtype == BOOL else dtypes.integer_range(x.dtype)[1] if x.dtype.kind == "u" else -1
    )
    return program.apply(Op.XOR, x, _like(program, x, ones))


def _absolute(program: Program, x: Value) -> Value:
    if x.dtype in _FLOATS:
        bits = I64 if x.dtype == F64 else I32
        mask = program.constant(dtypes.integer_range(bits)[1], bits, x.is_per_row)
        return program.apply(Op.AND, mask, x)
    return x if x.dtype.kind == "u" else program.apply(Op.MAXIMUM, x, _negate(program, x))


def _sign(program: Program, x: Value) -> Value:
    zero, one = _like(program, x, 0), _like(program, x, 1)
    rest = program.apply(Op.SELECT, program.apply(Op.LESS, x, zero), _like(program, x, -1), x)
    return program.apply(Op.SELECT, program.apply(Op.LESS, zero, x), one, rest)


def _is_finite(program: Program, x: Value) -> Value:
    return program.apply(Op.LESS, _absolute(program, x), _like(program, x, math.inf), dtype=BOOL)


def _reciprocal(program: Program, x: Value) -> Value:
    return program.rounded(program.apply(Op.DIVIDE, _like(program, x, 1), x))


def _rsqrt(program: Program, x: Value) -> Value:
    return _reciprocal(program, program.apply(Op.SQRT, x))


def _logistic(program: Program, x: Value) -> Value:
    power = program.apply(Op.EXP, _negate(program, x))
    return _reciprocal(program, program.apply(Op.ADD, power, _like(program, x, 1)))


def _integer_power(program: Program, x: Value, *, exponent: int) -> Value:
    multiply = functools.partial(_rounding(Op.MULTIPLY), program)
    result = x if exponent else _like(program, x, 1)
    for bit in f"{abs(exponent):b}"[1:]:
        result = multiply(result, result)
        result = multiply(result, x) if bit == "1" else result
    return _reciprocal(program, result) if exponent < 0 else result


def _shifts_within_width(shifted: Tracer) -> bool:
    amount = shifted.operands[1]
    return amount.primitive is full_p and 0 <= amount.params["value"] < 8 * amount.dtype.itemsize


def _shift(op: Op) -> Translation:
    return Translation(_exact(op), frozenset({I32, I64, U32, U64}), _shifts_within_width)


def _bitcast(program: Program, x: Value, *, dtype: DType) -> Value:
    return program.extended(program.as_stored(x), dtype, x.is_per_row)


def _same(program: Program, x: Value, **_: Any) -> Value:
    return x


_FLOAT_OPERATIONS = {
    arithmetic.div_p: Op.DIVIDE,
    piecewise.floor_p: Op.FLOOR,
    piecewise.ceil_p: Op.CEIL,
    piecewise.round_p: Op.ROUND,
    exponential.sqrt_p: Op.SQRT,
    exponential.exp_p: Op.EXP,
    exponential.expm1_p: Op.EXPM1,
    exponential.log_p: Op.LOG,
    exponential.log1p_p: Op.LOG1P,
    exponential.pow_p: Op.POW,
    trigonometric.sin_p: Op.SIN,
    trigonometric.cos_p: Op.COS,
    trigonometric.tan_p: Op.TAN,
    trigonometric.asin_p: Op.ASIN,
    trigonometric.acos_p: Op.ACOS,
    trigonometric.atan_p: Op.ATAN,
    trigonometric.sinh_p: Op.SINH,
    trigonometric.tanh_p: Op.TANH,
    trigonometric.asinh_p: Op.ASINH,
    trigonometric.atanh_p: Op.ATANH,
    trigonometric.atan2_p: Op.ATAN2,
}

ELEMENTWISE: dict[Primitive, Translation] = {
    **{p: Translation(_rounding(op), _FLOATS) for p, op in _FLOAT_OPERATIONS.items()},
    reshape_p: Translation(_same),
    stop_gradient_p: Translation(_same),
    convert_p: Translation(_convert, accepts=_converts),
    bitcast_p: Translation(_bitcast),
    arithmetic.add_p: Translation(_rounding(Op.ADD)),
    arithmetic.sub_p: Translation(_rounding(Op.SUBTRACT)),
    arithmetic.mul_p: Translation(_rounding(Op.MULTIPLY)),
    arithmetic.neg_p: Translation(_negate),
    arithmetic.integer_pow_p: Translation(
        _integer_power, accepts=lambda power: abs(power.params["exponent"]) <= 16
    ),
    piecewise.abs_p: Translation(_absolute),
    piecewise.sign_p: Translation(_sign, _FLOATS),
    piecewise.max_p: Translation(_extremum(Op.MAXIMUM), _ORDERED),
    piecewise.min_p: Translation(_extremum(Op.MINIMUM), _ORDERED),
    selection.select_p: Translation(_exact(Op.SELECT)),
    selection.eq_p: Translation(_comparison(Op.EQUAL)),
    selection.ne_p: Translation(_comparison(Op.NOT_EQUAL)),
    selection.lt_p: Translation(_comparison(Op.LESS), _ORDERED),
    selection.le_p: Translation(_comparison(Op.LESS_OR_EQUAL), _ORDERED),
    selection.gt_p: Translation(_comparison(Op.LESS, -1), _ORDERED),
    selection.ge_p: Translation(_comparison(Op.LESS_OR_EQUAL, -1), _ORDERED),
    selection.is_finite_p: Translation(_is_finite, _FLOATS),
    bitwise.not_p: Translation(_invert),
    bitwise.and_p: Translation(_exact(Op.AND)),
    bitwise.or_p: Translation(_exact(Op.OR)),
    bitwise.xor_p: Translation(_exact(Op.XOR)),
    bitwise.shift_left_p: _shift(Op.SHIFT_LEFT),
    bitwise.shift_right_logical_p: _shift(Op.SHIFT_RIGHT_LOGICAL),
    bitwise.shift_right_arithmetic_p: _shift(Op.SHIFT_RIGHT_ARITHMETIC),
    exponential.rsqrt_p: Translation(_rsqrt, _FLOATS),
    exponential.logistic_p: Translation(_logistic, _FLOATS),
}

REDUCTIONS: dict[Primitive, Reduction] = {
    reduce_sum_p: Reduction.SUM,
    reductions.reduce_prod_p: Reduction.PRODUCT,
    reductions.reduce_max_p: Reduction.MAXIMUM,
    reductions.reduce_min_p: Reduction.MINIMUM,
    reductions.argmax_p: Reduction.ARG_MAXIMUM,
    reductions.argmin_p: Reduction.ARG_MAXIMUM,
}


def is_translatable(x: Tracer) -> bool:
    """Whether the equation of `x` is elementwise or a reduction, and has instructions."""
    if (reduction := REDUCTIONS.get(x.primitive)) is not None:
        return x.operands[0].dtype in (_ALL if reduction < Reduction.MAXIMUM else _ORDERED)
    if (translation := ELEMENTWISE.get(x.primitive)) is None:
        return False
    _, allowed, accepts = translation
    return x.dtype in _ALL and x.operands[-1].dtype in allowed and (not accepts or accepts(x))


class Terms(NamedTuple):
    """What the kernel reduces, and how."""

    reduction: Reduction
    value: Value
    factors: int = 0

    @property
    def dtype(self) -> DType:
        return CARRIERS[self.value.dtype]


def terms(program: Program, primitive: Primitive, x: Value) -> Terms:
    reduction = REDUCTIONS[primitive]
    if reduction >= Reduction.MAXIMUM:
        x = _in_signed_order(program, x)
    if primitive is reductions.argmin_p:
        x = _negate(program, x) if x.dtype in _FLOATS else _invert(program, x)
    return Terms(reduction, x)


def reduce_rows(program: Program, given: Terms, dtype: DType) -> Value:
    number = program.add(
        Op.REDUCE_ROWS, given.dtype, given.value.number, given.reduction, given.factors
    )
    return _convert(program, Value(number, given.dtype, True), dtype=dtype)
