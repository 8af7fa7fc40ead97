"""The supported dtypes and how they promote."""

import enum
import functools
from typing import Any, TypeAlias

import ml_dtypes
import numpy

from sgraph.core.errors import IntegerOverflowError, TypeMismatchError

DType: TypeAlias = numpy.dtype[Any]
DTypeLike: TypeAlias = Any
Scalar: TypeAlias = bool | int | float | complex


class Kind(enum.IntEnum):
    """Ordered: a mix of kinds promotes to the later one."""

    BOOL = 0
    INT = 1
    FLOAT = 2
    COMPLEX = 3


BOOL: DType = numpy.dtype("bool")
I8, I16, I32, I64 = (numpy.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (numpy.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
F16, F32, F64 = (numpy.dtype(f"float{bits}") for bits in (16, 32, 64))
BF16: DType = numpy.dtype(ml_dtypes.bfloat16)
C64, C128 = (numpy.dtype(f"complex{bits}") for bits in (64, 128))

NAMES: dict[DType, str] = {
    BOOL: "bool",
    **{d: f"{d.kind}{d.itemsize * 8}" for d in (I8, I16, I32, I64, U8, U16, U32, U64, F16)},
    BF16: "bf16",
    **{d: f"{d.kind}{d.itemsize * 8}" for d in (F32, F64, C64, C128)},
}
BY_NAME: dict[str, DType] = {name: dtype for dtype, name in NAMES.items()}
KINDS: dict[DType, Kind] = {
    d: {"b": Kind.BOOL, "i": Kind.INT, "u": Kind.INT, "c": Kind.COMPLEX}.get(d.kind, Kind.FLOAT)
    for d in NAMES
}
INEXACT = frozenset(d for d, kind in KINDS.items() if kind >= Kind.FLOAT)
HALF = frozenset({F16, BF16})

SCALAR_KINDS: dict[type, Kind] = dict(zip((bool, int, float, complex), Kind))
DEFAULT: dict[Kind, DType] = dict(zip(Kind, (BOOL, I32, F32, C64)))
"""What a weak value becomes with nothing to go on."""
WIDE: dict[Kind, DType] = dict(zip(Kind, (BOOL, I64, F64, C128)))
"""What a weak value is computed in."""

_CANONICAL = {d: d for d in NAMES}


def canonical(dtype: DTypeLike) -> DType:
    """The supported dtype that `dtype` names, in this machine's byte order.

    Takes what `numpy.dtype` takes, and `sg.f32` and its like. Python's `int`, `float`
    and `complex` stand for the defaults.
    """
    if isinstance(dtype, type) and dtype in SCALAR_KINDS:
        return DEFAULT[SCALAR_KINDS[dtype]]
    try:
        parsed = None if dtype is None else numpy.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        parsed = None
    if (
        parsed is not None
        and (known := _CANONICAL.get(parsed if parsed.isnative else parsed.newbyteorder()))
        is not None
    ):
        return known
    supported = ", ".join(d.name for d in NAMES)
    advice = ""
    if type(dtype) in (int, float):
        advice = (
            ". That argument is in the place of `dtype`: write a shape as one tuple, such as "
            "(3, 4), and pass other numbers by keyword."
        )
    raise TypeMismatchError(f"expected one of the dtypes {supported}; got {dtype!r}{advice}")


def real_dtype(dtype: DType) -> DType:
    """The dtype of a complex number's parts; any other dtype as it is."""
    return {C64: F32, C128: F64}.get(dtype, dtype)


@functools.cache
def lift(dtype: DType, kind: Kind) -> DType:
    """`dtype` raised to at least `kind`: what it becomes on meeting a weak value of that kind."""
    if KINDS[dtype] >= kind:
        return dtype
    return (WIDE if dtype.itemsize == 8 else DEFAULT)[kind]


@functools.cache
def promote(a: DType, b: DType) -> DType:
    """NumPy 2's promotion, except that an integer with a float gives that float."""
    low, high = sorted((a, b), key=KINDS.__getitem__)
    if low == high or KINDS[low] < Kind.FLOAT <= KINDS[high]:
        return high
    return canonical(numpy.promote_types(*(F32 if d == BF16 else d for d in (a, b))))


@functools.cache
def integer_range(dtype: DType) -> tuple[int, int]:
    """The least and the greatest value of an integer dtype."""
    limits = numpy.iinfo(dtype)
    return int(limits.min), int(limits.max)


@functools.cache
def exact_range(dtype: DType) -> tuple[int, int]:
    """The ends of the run of consecutive integers that a dtype has."""
    if dtype not in INEXACT:
        return (0, 1) if dtype == BOOL else integer_range(dtype)
    limit = 2 << int(ml_dtypes.finfo(real_dtype(dtype)).nmant)  # type: ignore[no-untyped-call]
    return -limit, limit


def holds(dtype: DType, low: int, high: int) -> bool:
    """Whether a dtype has every integer from `low` to `high`."""
    least, most = exact_range(dtype)
    return least <= low and high <= most


def cast_scalar(value: Scalar, dtype: DType) -> Scalar:
    """A Python scalar as the Python type of `dtype`'s kind. Floats keep their full precision."""
    kind = KINDS[dtype]
    if type(value) is float and kind is Kind.FLOAT:
        return value
    if kind is Kind.BOOL:
        return bool(value)
    if kind is not Kind.COMPLEX and isinstance(value, complex):
        raise TypeMismatchError(f"expected a real number for {dtype.name}, got {value!r}")
    try:
        if kind is not Kind.INT:
            return complex(value) if kind is Kind.COMPLEX else float(value.real)
        low, high = integer_range(dtype)
        if low <= (integer := int(value.real)) <= high:
            return integer
    except (OverflowError, ValueError):
        pass
    huge = isinstance(value, int) and value.bit_length() > 256
    shown = "an integer of over 256 bits" if huge else repr(value)
    raise IntegerOverflowError(
        f"{shown} does not fit {dtype.name}. Convert the other operand to a wider dtype, "
        "or give this number a dtype of its own, as in np.asarray(n, np.int64)."
    )
