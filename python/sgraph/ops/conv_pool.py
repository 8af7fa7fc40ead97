"""Convolution and pooling."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, ShapeError
from sgraph.core.primitive import Primitive
from sgraph.core.trace import new_inputs
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, as_integer, as_integers, tensor_type
from sgraph.core.values import widen
from sgraph.ops.operands import ArrayLike, cast, finish, operand, promote
from sgraph.primitives import convolution
from sgraph.primitives.arithmetic import add_p
from sgraph.primitives.bitwise import and_p, or_p
from sgraph.primitives.broadcast import broadcast
from sgraph.primitives.checked_sums import checked_sum
from sgraph.primitives.layout import inverse_permutation, transpose
from sgraph.primitives.piecewise import max_p, min_p
from sgraph.primitives.pooling import pool, window_max_p, window_min_p, window_sum_p
from sgraph.primitives.precision import Precision, check_precision
from sgraph.primitives.reductions import extremes
from sgraph.primitives.window_geometry import Slide, dilated

PerAxis: TypeAlias = int | Sequence[int] | None
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]

_POOLS = {add_p: window_sum_p, max_p: window_max_p, min_p: window_min_p}


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0


def _per_axis(name: str, what: str, values: PerAxis, count: int) -> Shape:
    """One positive number for each of `count` axes; a single one stands for all, and None for 1."""
    numbers = as_integers(1 if values is None else values, what)
    if not _is_list(values) and len(numbers) == 1:
        numbers *= count
    if len(numbers) != count:
        raise ShapeError(f"{name}: expected one number or {count} for {what}, got {values!r}")
    if min(numbers, default=1) < 1:
        raise ArgumentError(f"{name}: expected {what} of at least 1, got {values!r}")
    return numbers


def _padded(
    name: str, padding: Any, slides: Sequence[Slide], shape: Shape, window: Shape
) -> list[Slide]:
    """`slides` with the padding that the user asked for."""
    if not isinstance(padding, str):
        given = padding if _is_list(padding) else [padding] * len(shape)
        pairs = [as_integers(p, "padding") for p in given]
        if len(pairs) != len(shape) or any(len(pair) not in (1, 2) for pair in pairs):
            raise ShapeError(
                f"{name}: expected a number or (before, after) as the padding of each of "
                f"{len(shape)} axes, got {padding!r}"
            )
        return [slide._replace(before=p[0], after=p[-1]) for slide, p in zip(slides, pairs)]
    mode = padding.upper()
    if mode == "VALID":
        return list(slides)
    if mode not in ("SAME", "SAME_LOWER"):
        raise ArgumentError(
            f'{name}: expected "VALID", "SAME", "SAME_LOWER" or numbers as padding, got {padding!r}'
        )
    if any(slide.dilation > 1 for slide in slides):
        raise ArgumentError(
            f"{name}: {padding!r} padding is ambiguous for a dilated input. Give (before, after) "
            "for each axis."
        )
    result = []
    for slide, size, length in zip(slides, shape, window):
        last_start = (size - 1) // slide.stride * slide.stride
        total = max(last_start + dilated(length, slide.window_dilation) - size, 0)
        before = (total + (mode == "SAME_LOWER")) // 2
        result.append(slide._replace(before=before, after=total - before))
    return result


def _unpadded(name: str, count: int, **options: PerAxis) -> list[Slide]:
    """`options` are the strides, the array's dilation and the window's, by their public names."""
    columns = [_per_axis(name, what, values, count) for what, values in options.items()]
    return [Slide(stride, 0, 0, *dilations) for stride, *dilations in zip(*columns)]


def _layouts(numbers: Any, ndim: int) -> list[Shape]:
    """For the input, the kernel and the result, their axes in the order of the primitive's."""
    if numbers is None:
        return [tuple(range(ndim))] * 3
    if (
        isinstance(numbers, tuple | list)
        and len(numbers) == 3
        and all(isinstance(text, str) and len(text) == len(set(text)) == ndim for text in numbers)
    ):
        space = "".join(letter for letter in numbers[1] if letter not in "OI")
        orders = [letters + space for letters in ("NC", "OI", "NC")]
        if all(sorted(order) == sorted(text) for order, text in zip(orders, numbers)):
            return [tuple(map(text.index, order)) for order, text in zip(orders, numbers)]
    raise ArgumentError(
        f"conv: expected dimension_numbers of three strings of {ndim} letters, with N and C for "
        "the input and the result, O and I for the kernel, and the same other letters in each, "
        f'as in ("NHWC", "HWIO", "NHWC"); got {numbers!r}'
    )


def conv(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: PerAxis = None,
    padding: Padding = "VALID",
    lhs_dilation: PerAxis = None,
    rhs_dilation: PerAxis = None,
    dimension_numbers: Sequence[str] | None = None,
    feature_group_count: int = 1,
    *,
    precision: Precision = "highest",
) -> Tracer:
    """Slides the kernel `rhs` over `lhs`, without flipping it, along any number of axes.

    This is JAX's `conv_general_dilated`, except that one number can stand for all axes.

    Args:
      lhs: the input; by default, (batch, channels, *space).
      rhs: the kernel; by default, (output channels, input channels per group, *window).
      window_strides: the window's step along each spatial axis.
      padding: "VALID" for none; "SAME" for ceil(size / stride) results, with an odd zero at the
        end ("SAME_LOWER": at the start); or, for each spatial axis, a number or (before, after).
        Negative padding crops.
      lhs_dilation: spreads the input's elements this far apart, for a transposed convolution.
      rhs_dilation: spreads the kernel's elements this far apart.
      dimension_numbers: the layouts of the input, the kernel and the result, such as
        ("NHWC", "HWIO", "NHWC"). Options list the spatial axes in the kernel's order.
      feature_group_count: splits the channels into this many groups that do not mix.
      precision: "fast" lets a GPU round float32 operands to TF32, here and in the derivatives.
    """
    check_precision("conv", precision)
    (x, kernel), weak = promote("conv", (lhs, rhs))
    if x.ndim != kernel.ndim or x.ndim < 2:
        raise ShapeError(
            "conv: expected an input and a kernel with two axes each besides the same spatial "
            f"ones, got {x.type} and {kernel.type}. Add a batch or channel axis with x[None]."
        )
    x_order, kernel_order, out_order = _layouts(dimension_numbers, x.ndim)
    x, kernel = transpose(x, x_order), transpose(kernel, kernel_order)
    slides = _unpadded(
        "conv",
        x.ndim - 2,
        window_strides=window_strides,
        lhs_dilation=lhs_dilation,
        rhs_dilation=rhs_dilation,
    )
    slides = _padded("conv", padding, slides, x.shape[2:], kernel.shape[2:])
    groups = as_integer(feature_group_count, "feature_group_count")
    result = convolution.conv(x, kernel, slides, groups, precision)
    return finish(transpose(result, inverse_permutation(out_order)), weak)


def _combiner(computation: Any, x: Tracer) -> Primitive:
    """The primitive that `computation` applies to its two arguments."""
    if callable(computation) and not isinstance(computation, numpy.ufunc):
        pair = new_inputs([tensor_type(x.dtype, ())] * 2)
        try:
            result = computation(*pair)
        except TypeError as error:
            raise ArgumentError(
                f"reduce_window: the computation does not take two scalars of {pair[0].type}: "
                f"{error}"
            ) from error
        if isinstance(result, Tracer) and sorted(map(id, result.operands)) == sorted(map(id, pair)):
            logic = {or_p: max_p, and_p: min_p} if x.dtype == dtypes.BOOL else {}
            if (primitive := logic.get(result.primitive, result.primitive)) in _POOLS:
                return primitive
    raise ArgumentError(
        f"reduce_window: expected ops.add, ops.max or ops.min as the computation, got "
        f"{computation!r}"
    )


def reduce_window(
    x: ArrayLike,
    init_value: ArrayLike,
    computation: Callable[[Tracer, Tracer], Tracer],
    window_dimensions: int | Sequence[int],
    window_strides: PerAxis = None,
    padding: Padding = "VALID",
    base_dilation: PerAxis = None,
    window_dilation: PerAxis = None,
) -> Tracer:
    """Pools: the sum, the maximum or the minimum of `x` in each place of a sliding window.

    `reduce_window(x, -np.inf, ops.max, (1, 1, 2, 2), (1, 1, 2, 2))` is the usual max pooling.
    Unlike in JAX, there are no other computations, and ties share the gradient evenly.

    Args:
      x: the array.
      init_value: a scalar that joins each window once; usually 0, -inf or inf.
      computation: `ops.add`, `ops.max`, `ops.min`, or a function that does just the same.
      window_dimensions: the window's size along every axis of `x`.
      window_strides: its step along each.
      padding: as for `conv`. It takes no part in the result or in the gradient.
      base_dilation: spreads the elements of `x` this far apart.
      window_dilation: spreads the window's elements this far apart.
    """
    name = "reduce_window"
    given = operand(x, name)
    x = widen(given)
    combine = _combiner(computation, x)
    window = _per_axis(name, "window_dimensions", window_dimensions, x.ndim)
    slides = _unpadded(
        name,
        x.ndim,
        window_strides=window_strides,
        base_dilation=base_dilation,
        window_dilation=window_dilation,
    )
    slides = _padded(name, padding, slides, x.shape, window)
    end = int(combine is min_p)
    identities = [0] if combine is add_p else [extremes(d)[end] for d in (x.dtype, dtypes.F64)]
    operands = [x]
    if not (isinstance(init_value, int | float | numpy.generic) and init_value in identities):
        operands.append(initial := cast(init_value, x.dtype, name))
        if initial.shape:
            raise ShapeError(f"{name}: expected a scalar as init_value, got {initial.type}")

    def pooled(x: Tracer, initial: Tracer | None = None) -> Tracer:
        result = pool(_POOLS[combine], x, window, slides)
        return result if initial is None else combine(result, broadcast(initial, result.shape))

    count = math.prod(window) + len(operands) - 1
    result = checked_sum(name, pooled, count, *operands) if combine is add_p else pooled(*operands)
    return finish(result, given.weak)
