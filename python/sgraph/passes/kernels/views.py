"""Describes a value as strides through a stored array, which a kernel can read with no copy."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

from sgraph.core import dtypes
from sgraph.core.editor import uses
from sgraph.core.primitive import Primitive, input_p, result_p
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape
from sgraph.core.values import constant_p, convert_p
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.gather import gather_p
from sgraph.primitives.layout import reshape_p, transpose_p
from sgraph.primitives.slicing import slice_p

_EXACT_WIDENINGS = {
    (dtypes.BF16, dtypes.F32),
    (dtypes.F16, dtypes.F32),
    (dtypes.I8, dtypes.F32),
    (dtypes.I8, dtypes.BF16),
    (dtypes.I8, dtypes.F16),
}
MOVES = frozenset({transpose_p, reshape_p, broadcast_p, slice_p, stop_gradient_p})
_ALL_STEPS = MOVES | {convert_p, gather_p}
_LONGEST_CHAIN = 12


class View(NamedTuple):
    """Strides and the offset count elements of `base`, whose dtype may be a narrower one."""

    base: Tracer
    strides: Shape
    offset: int = 0
    row: Tracer | None = None
    """An index along the first axis of `base`, which is clamped, and adds to the offset."""


@functools.lru_cache(maxsize=1024)
def dense_strides(shape: Shape) -> Shape:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


def dense_view(x: Tracer) -> View:
    return View(x, dense_strides(x.shape))


def _reshaped(old: Shape, strides: Shape, new: Shape) -> Shape | None:
    """None if an axis of `new` spans axes that are not evenly spaced."""
    runs = [(size, stride) for size, stride in zip(old, strides) if size > 1]
    result, size, stride = [], 1, 1
    for wanted in reversed(new):
        while size % wanted:
            outer_size, outer_stride = runs.pop()
            if size > 1 and outer_stride != size * stride:
                return None
            size, stride = size * outer_size, stride if size > 1 else outer_stride
        result.append(stride)
        size, stride = size // wanted, stride * wanted
    return tuple(reversed(result))


def narrowed(x: Tracer) -> Tracer:
    """What `x` was before a cast that changes no value, and that kernels do as they read."""
    is_widened = x.primitive is convert_p and (x.operands[0].dtype, x.dtype) in _EXACT_WIDENINGS
    return x.operands[0] if is_widened else x


def _is_stored_anyway(x: Tracer) -> bool:
    return x.primitive in (input_p, constant_p, result_p, dot_p) or uses(x) > 1


def _picks_a_row(x: Tracer) -> bool:
    stack, index, *_ = x.operands
    is_scalar = not index.ndim and index.dtype in (dtypes.I32, dtypes.I64)
    is_row = x.params["axes"][0] == 0 and x.shape == (1, *stack.shape[1:])
    return is_scalar and is_row and bool(x.params["clamp"])


def _through(x: Tracer, steps: Collection[Primitive], reach: int) -> View | None:
    primitive, params = x.primitive, x.params
    if primitive is gather_p:
        is_row = _picks_a_row(x) and _is_stored_anyway(x.operands[0])
        return View(x.operands[0], dense_strides(x.shape), 0, x.operands[1]) if is_row else None
    (source,) = x.operands
    if primitive is convert_p and narrowed(x) is x:
        return None
    view = view_of(source, steps, reach - 1)
    strides: Shape | None = view.strides
    if primitive is transpose_p:
        strides = tuple([view.strides[axis] for axis in params["permutation"]])
    elif primitive is reshape_p:
        strides = _reshaped(source.shape, view.strides, x.shape)
    elif primitive is broadcast_p:
        kept = dict(zip(params["axes"], view.strides))
        strides = tuple([kept.get(axis, 0) for axis in range(x.ndim)])
    elif primitive is slice_p:
        # XLA would compute only the slice.
        if not _is_stored_anyway(view.base) and source.size > 4 * x.size:
            return None
        strides = tuple([stride * step for stride, step in zip(view.strides, params["step"])])
        skipped = sum(stride * start for stride, start in zip(view.strides, params["start"]))
        view = view._replace(offset=view.offset + skipped)
    return None if strides is None else view._replace(strides=strides)


def view_of(
    x: Tracer, steps: Collection[Primitive] = _ALL_STEPS, reach: int = _LONGEST_CHAIN
) -> View:
    """Looks through the operations that only move or widen the elements of `x`, which has some."""
    return (_through(x, steps, reach) if reach and x.primitive in steps else None) or dense_view(x)
