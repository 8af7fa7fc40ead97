"""The elementwise primitives as functions. They promote and broadcast as sgraph.numpy does."""

from sgraph.core import dtypes
from sgraph.core.dtypes import DTypeLike, Kind
from sgraph.core.tracer import Tracer
from sgraph.ops.conversions import astype
from sgraph.ops.default_integers import without_wrapping
from sgraph.ops.operands import (
    ArrayLike,
    binary,
    broadcast_together,
    finish,
    promote,
    strong,
    unary,
)
from sgraph.primitives import (
    arithmetic,
    bitwise,
    checked_arithmetic,
    complex_numbers,
    exponential,
    piecewise,
    selection,
    trigonometric,
)
from sgraph.primitives.barrier import barrier_p
from sgraph.primitives.convert import bitcast_p

neg = unary("neg", arithmetic.neg_p, of_python_ints=checked_arithmetic.negate)
add = binary("add", arithmetic.add_p, of_python_ints=checked_arithmetic.add)
sub = binary("sub", arithmetic.sub_p, of_python_ints=checked_arithmetic.subtract)
mul = binary("mul", arithmetic.mul_p, of_python_ints=checked_arithmetic.multiply)
div = binary("div", arithmetic.div_p, doc="Division. Integers round toward zero, and x / 0 is -1.")
rem = binary("rem", piecewise.rem_p, doc="The remainder with the sign of the dividend.")
abs = unary("abs", piecewise.abs_p, of_python_ints=checked_arithmetic.absolute)
sign = unary("sign", piecewise.sign_p)
max = binary("max", piecewise.max_p)
min = binary("min", piecewise.min_p)
floor = unary("floor", piecewise.floor_p)
ceil = unary("ceil", piecewise.ceil_p)
round = unary(
    "round", piecewise.round_p, doc="Rounds to the nearest integer, halves to the even one."
)
nextafter = binary("nextafter", piecewise.nextafter_p, Kind.FLOAT)

exp = unary("exp", exponential.exp_p, Kind.FLOAT)
expm1 = unary("expm1", exponential.expm1_p, Kind.FLOAT)
log = unary("log", exponential.log_p, Kind.FLOAT)
log1p = unary("log1p", exponential.log1p_p, Kind.FLOAT)
logistic = unary("logistic", exponential.logistic_p, Kind.FLOAT, "1 / (1 + exp(-x)).")
sqrt = unary("sqrt", exponential.sqrt_p, Kind.FLOAT)
rsqrt = unary("rsqrt", exponential.rsqrt_p, Kind.FLOAT, "1 / sqrt(x).")
cbrt = unary("cbrt", exponential.cbrt_p, Kind.FLOAT)
pow = binary("pow", exponential.pow_p, Kind.FLOAT)

sin = unary("sin", trigonometric.sin_p, Kind.FLOAT)
cos = unary("cos", trigonometric.cos_p, Kind.FLOAT)
tan = unary("tan", trigonometric.tan_p, Kind.FLOAT)
asin = unary("asin", trigonometric.asin_p, Kind.FLOAT)
acos = unary("acos", trigonometric.acos_p, Kind.FLOAT)
atan = unary("atan", trigonometric.atan_p, Kind.FLOAT)
atan2 = binary("atan2", trigonometric.atan2_p, Kind.FLOAT)
sinh = unary("sinh", trigonometric.sinh_p, Kind.FLOAT)
cosh = unary("cosh", trigonometric.cosh_p, Kind.FLOAT)
tanh = unary("tanh", trigonometric.tanh_p, Kind.FLOAT)
asinh = unary("asinh", trigonometric.asinh_p, Kind.FLOAT)
acosh = unary("acosh", trigonometric.acosh_p, Kind.FLOAT)
atanh = unary("atanh", trigonometric.atanh_p, Kind.FLOAT)

complex = binary(
    "complex", complex_numbers.complex_p, Kind.FLOAT, "The complex number with these parts."
)
real = unary("real", complex_numbers.real_p)
imag = unary("imag", complex_numbers.imag_p)

eq = binary("eq", selection.eq_p)
ne = binary("ne", selection.ne_p)
lt = binary("lt", selection.lt_p)
le = binary("le", selection.le_p)
gt = binary("gt", selection.gt_p)
ge = binary("ge", selection.ge_p)
is_finite = unary("is_finite", selection.is_finite_p)

bitwise_not = unary("bitwise_not", bitwise.not_p)
bitwise_and = binary("bitwise_and", bitwise.and_p)
bitwise_or = binary("bitwise_or", bitwise.or_p)
bitwise_xor = binary("bitwise_xor", bitwise.xor_p)
shift_left = binary(
    "shift_left",
    lambda x, y: without_wrapping(bitwise.shift_left_p(x, y)),
    Kind.INT,
    of_python_ints=checked_arithmetic.shift_left,
)
shift_right_logical = binary("shift_right_logical", bitwise.shift_right_logical_p, Kind.INT)
shift_right_arithmetic = binary(
    "shift_right_arithmetic", bitwise.shift_right_arithmetic_p, Kind.INT
)
population_count = unary(
    "population_count", bitwise.population_count_p, doc="The number of bits that are set."
)


def select(condition: ArrayLike, x: ArrayLike, y: ArrayLike) -> Tracer:
    """`x` where the bool `condition` holds, and `y` elsewhere."""
    choices, weak = promote("select", (x, y))
    operands = broadcast_together(
        "select", [strong(condition, "select"), *choices], (condition, x, y)
    )
    return finish(selection.select_p(*operands), weak)


def convert(x: ArrayLike, dtype: DTypeLike) -> Tracer:
    """`x` in another dtype. Floats become integers by truncation, and saturate."""
    return astype(x, dtype, "convert")


def bitcast(x: ArrayLike, dtype: DTypeLike) -> Tracer:
    """The bits of `x`, read as another dtype of the same width."""
    return bitcast_p(strong(x, "bitcast"), dtype=dtypes.canonical(dtype))


def barrier(x: ArrayLike, *, materialize: bool = False) -> Tracer:
    """`x`, hidden from the compiler's algebra. Derivatives and `vmap` keep the barrier.

    With `materialize`, `x` is also computed once and stored: what makes it is not fused with what
    uses it, nor is a use merged with an equal one of `x` itself.
    """
    return barrier_p(strong(x, "barrier"), materialize=bool(materialize))
