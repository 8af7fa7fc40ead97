"""Converts to the dtype that a user asked for. `int`, `float` and `complex` never narrow."""

import functools
from collections.abc import Sequence

from sgraph.core import dtypes
from sgraph.core.dtypes import KINDS, SCALAR_KINDS, DType, DTypeLike
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert, is_literal, settle, weaken, widen
from sgraph.ops.default_integers import unmarked
from sgraph.ops.operands import ArrayLike, cast, is_named, operand, would_change
from sgraph.primitives.bitwise import and_p, or_p
from sgraph.primitives.complex_numbers import real_p
from sgraph.primitives.creation import like
from sgraph.primitives.preconditions import require, require_range
from sgraph.primitives.selection import eq_p, ge_p, le_p, lt_p


def dtype_for(x: Tracer, dtype: DTypeLike) -> DType:
    """The dtype that `dtype` stands for as the target of `x`.

    `int`, `float` and `complex` have 64 bits if `x` has, or is known to need them.
    """
    default = dtypes.canonical(dtype)
    if is_named(dtype):
        return default
    is_wide = dtypes.real_dtype(x.dtype).itemsize == 8 or (dtype is int and x.dtype == dtypes.U32)
    is_wide = is_wide or (is_literal(widen(x)) and would_change(x, default))
    return dtypes.WIDE[KINDS[default]] if is_wide else default


def to_int(x: Tracer, dtype: DType, name: str) -> Tracer:
    """`x` in the dtype that `int` stands for, provided that it fits."""
    least, most = dtypes.integer_range(dtype)
    wider = "" if dtype == dtypes.I64 else "Convert to np.int64 instead. "
    message = (
        f"{name}: a value is NaN or does not fit {dtype.name}, which `int` stands for here. "
        f"{wider}With np.{dtype.name} named, floats saturate and integers wrap around."
    )
    if x.dtype not in dtypes.INEXACT:
        return convert(require_range(x, least, most, message), dtype)
    real = real_p(x) if x.dtype.kind == "c" else x
    real = convert(real, dtypes.promote(real.dtype, dtypes.F32))
    fits = and_p(ge_p(real, like(real, least)), lt_p(real, like(real, most + 1)))
    return require(convert(x, dtype), fits, message)


def _to_single(x: Tracer, dtype: DType, name: str) -> Tracer:
    limit, wide = dtypes.exact_range(dtype)[1], convert(x, dtypes.I64)
    is_small = and_p(ge_p(wide, like(wide, -limit)), le_p(wide, like(wide, limit)))
    comes_back = eq_p(convert(convert(x, dtypes.F32), dtypes.I64), wide)
    message = (
        f"{name}: {dtype.name} would round an integer beyond 2**24. Convert to "
        f"np.{dtypes.WIDE[KINDS[dtype]].name} to keep it, or to np.{dtype.name} to round it."
    )
    return require(convert(x, dtype), or_p(is_small, comes_back), message)


def _without_narrowing(x: Tracer, dtype: DType, name: str) -> Tracer:
    if dtype.kind == "i" and (x.dtype in dtypes.INEXACT or would_change(x, dtype)):
        return to_int(widen(x), dtype, name)
    if dtypes.real_dtype(dtype) == dtypes.F32 and would_change(x, dtype):
        return _to_single(widen(x), dtype, name)
    return convert(x, dtype)


def as_dtype(value: ArrayLike, dtype: DTypeLike, name: str) -> Tracer:
    """`cast`, for a `dtype` argument as the user gave it."""
    if is_named(dtype):
        return unmarked(cast(value, dtypes.canonical(dtype), name))
    if dtype is not int and _has_huge_int(value):
        return cast(value, dtypes.WIDE[SCALAR_KINDS[dtype]], name)
    x = operand(value, name)
    if x.weak and x.depends and dtype is not int and x.dtype in dtypes.INEXACT:
        # A traced Python float has 64 bits, and keeps them by staying weak.
        return weaken(convert(x, dtypes.WIDE[SCALAR_KINDS[dtype]]))
    return _without_narrowing(x, dtype_for(x, dtype), name)


def _has_huge_int(value: ArrayLike) -> bool:
    """Whether a number, or a list of them, has a Python int that only a float can hold."""
    if isinstance(value, list | tuple):
        return any(type(item) is int and _has_huge_int(item) for item in value)
    return type(value) is int and not dtypes.holds(dtypes.I64, value, value)


def astype(value: ArrayLike, dtype: DTypeLike, name: str) -> Tracer:
    """`as_dtype`, except that a computed Python int wraps around in a dtype that is named."""
    if isinstance(value, Tracer) and is_named(dtype) and dtypes.canonical(dtype).kind in "iu":
        value = value if is_literal(widen(value)) else widen(value)
    return as_dtype(value, dtype, name)


def as_common_dtype(values: Sequence[ArrayLike], dtype: DTypeLike, name: str) -> list[Tracer]:
    """`as_dtype` of several values, at 64 bits if one of them needs that."""
    if not is_named(dtype):
        items = [operand(value, name) for value in values]
        widest = functools.reduce(dtypes.promote, [dtype_for(x, dtype) for x in items])
        if widest != dtypes.canonical(dtype):
            return [_without_narrowing(x, widest, name) for x in items]
    return [settle(as_dtype(value, dtype, name)) for value in values]
