"""Turns what users pass as an index into the operand of a gather or a scatter."""

import contextlib
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from sgraph.core import dtypes
from sgraph.core.dtypes import DType
from sgraph.core.errors import (
    ArgumentError,
    IntegerOverflowError,
    OutOfRangeError,
    TracerError,
    TypeMismatchError,
)
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import constant, constant_p, convert, convert_p, full, full_p, widen
from sgraph.ops.operands import ArrayLike, operand
from sgraph.primitives.arithmetic import add_p
from sgraph.primitives.creation import iota_p, like
from sgraph.primitives.index_windows import clamped, index_dtype
from sgraph.primitives.layout import reshape_p
from sgraph.primitives.piecewise import rem_p
from sgraph.primitives.preconditions import require_range
from sgraph.primitives.selection import lt_p, select_p


class Bounds(NamedTuple):
    """What becomes of an index that is out of range."""

    clamp: bool
    """Whether it is moved into range. Otherwise it is left out."""
    checked: bool
    """Whether it is a mistake, which raises if it is known when tracing."""
    advice: str = ""
    """If given, it fails at run time too, with this sentence on how to allow it."""

    @property
    def params(self) -> dict[str, Any]:
        """Those of a gather or a scatter."""
        return {"clamp": self.clamp, "checked": self.checked}


def bounds_of(mode: str | None, *, clamp: bool, advice: str) -> Bounds:
    """`clamp` and `advice` are for the default mode."""
    if mode is not None and not isinstance(mode, str):
        raise TypeMismatchError(f"expected a string or None for the mode, got {mode!r}")
    if mode is None or mode == "raise":
        return Bounds(clamp, checked=True, advice=advice)
    if mode == "promise_in_bounds":
        return Bounds(clamp, checked=True)
    if mode not in ("clip", "drop", "fill"):
        raise ArgumentError(
            f'expected the mode None, "clip", "drop", "fill" or "promise_in_bounds", got {mode!r}'
        )
    return Bounds(clamp=mode == "clip", checked=False)


def read_bounds(mode: str | None, fill_value: ArrayLike | None = None) -> Bounds:
    advice = (
        'To clamp it on purpose, pass mode="clip", as in x.at[i].get(mode="clip"); mode="fill" '
        "reads a fill_value instead."
    )
    is_filling = mode is None and fill_value is not None
    return bounds_of("fill" if is_filling else mode, clamp=True, advice=advice)


def write_bounds(mode: str | None) -> Bounds:
    advice = (
        'To skip such an update on purpose, pass mode="drop", as in x.at[i].set(v, mode="drop"); '
        'mode="clip" clamps the index instead.'
    )
    return bounds_of(mode, clamp=False, advice=advice)


def default_fill(dtype: DType) -> ArrayLike:
    """What mode="fill" reads outside an array: a value that is unlikely to be in it."""
    if dtype.kind in "iu":
        return dtypes.integer_range(dtype)[dtype.kind == "u"]
    return True if dtype == dtypes.BOOL else float("nan")


def known_values(x: Tracer) -> NDArray[Any] | None:
    """The contents of an array that was written out in the program; else None."""
    x = widen(x)
    if x.primitive is reshape_p:
        flat = known_values(x.operands[0]) if x.operands[0].primitive is not reshape_p else None
        return None if flat is None else flat.reshape(x.shape)
    source = x.operands[0] if x.primitive is convert_p else x
    if source.dtype in dtypes.INEXACT and source.dtype != x.dtype:
        return None
    if source.primitive is full_p:
        return numpy.broadcast_to(numpy.array(source.params["value"]).astype(x.dtype), x.shape)
    if source.primitive is constant_p and isinstance(source.params["value"].array, numpy.ndarray):
        return source.params["value"].array.astype(x.dtype, copy=False)
    return None


def known_extremes(x: Tracer) -> tuple[int, ...]:
    """The least and the greatest of `known_values` or of an iota; nothing if there are none."""
    if x.primitive is iota_p and x.size and x.dtype.kind in "iu":
        last = x.shape[x.params["axis"]] - 1
        return (0, last) if last <= dtypes.integer_range(x.dtype)[1] else ()
    values = known_values(x)
    if values is None or not values.size:
        return ()
    values = values if any(values.strides) else values.flat[:1]
    return int(values.min()), int(values.max())


def index_operand(value: ArrayLike, name: str) -> Tracer:
    """`value` as a tracer that is not weak. An empty list counts as integers, as in NumPy."""
    try:
        index = widen(operand(value, name))
    except IntegerOverflowError:
        raise OutOfRangeError(f"{name}: an index is out of range even for int64") from None
    if not isinstance(value, list | tuple | range):
        return index
    if not index.size and index.dtype != dtypes.BOOL:
        return full(0, tensor_type(dtypes.I32, index.shape))
    if index.primitive is not constant_p:
        # A list that holds NumPy's scalars or arrays, and no tracer, is known too.
        with contextlib.suppress(TracerError):
            return constant(numpy.array(value, index.dtype))
    return index


def integers(value: ArrayLike, name: str, what: str = "indices") -> Tracer:
    index = index_operand(value, name)
    if index.dtype.kind not in "iu":
        raise TypeMismatchError(
            f"{name}: expected integers for the {what}, got {index.type}. Convert them with "
            ".astype(np.int32)."
        )
    return index


def check_position(position: int, x: TensorType, axis: int, window: int = 1) -> None:
    size = x.shape[axis]
    if not 0 <= (position + size if position < 0 else position) <= size - window:
        what = f"index {position}" if window == 1 else f"a window of {window} from index {position}"
        raise OutOfRangeError(f"{what} is out of range for axis {axis} of {x}")


def from_start(index: Tracer, size: int) -> Tracer:
    """`index`, with `size` added where it is negative."""
    if index.dtype.kind == "u" or index.primitive is iota_p:
        return index
    index = roomy(index, size)
    return select_p(lt_p(index, like(index, 0)), add_p(index, like(index, size)), index)


def roomy(index: Tracer, size: int) -> Tracer:
    """`index` in a dtype of at least 32 bits that holds `size` too."""
    if index.dtype == dtypes.U64:
        return index
    return convert(index, dtypes.promote(index.dtype, index_dtype(size)))


def wrapped(index: Tracer, size: int) -> Tracer:
    """`index` modulo `size`."""
    index = roomy(index, size)
    return from_start(rem_p(index, like(index, max(size, 1))), size)


def limited(index: Tracer, last: int) -> Tracer:
    """`index` limited to 0..last, in the default dtype for that."""
    return convert(clamped(index, last), index_dtype(last))


def resolve(index: Tracer, x: TensorType, axis: int, bounds: Bounds, window: int = 1) -> Tracer:
    """`index` counted from the start of `axis`, and held to its range as `bounds` say."""
    extremes, size = known_extremes(index), x.shape[axis]
    if bounds.checked and index.size and size < window:
        raise OutOfRangeError(
            f"every index is out of range for axis {axis} of {x}: expected a size of at least "
            f"{window}"
        )
    for position in extremes if bounds.checked else ():
        check_position(position, x, axis, window)
    if extremes or not bounds.advice:
        return index if extremes and extremes[0] >= 0 else from_start(index, size)
    fault, advice = f"is out of range for axis {axis} of {x}: expected", bounds.advice
    if window == 1:
        message = f"an index {fault} -{size} <= index < {size}. {advice}"
        return from_start(require_range(index, -size, size - 1, message), size)
    message = f"a window of {window} {fault} it to start from 0 to {size - window}. {advice}"
    return require_range(from_start(index, size), 0, size - window, message)
