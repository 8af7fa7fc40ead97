"""Selects the direct convolutions of cc/kernels/convolution, for floats in up to three dimensions.

They take any strides, so the transposes and reversals that a layout or a derivative has put around
a convolution are never stored.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sgraph.core.editor import Site, uses
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, tensor_type
from sgraph.core.values import convert
from sgraph.passes.kernels.strided_views import row_major, strided_view
from sgraph.passes.legalize import complex_convolutions
from sgraph.passes.simplify import transposes
from sgraph.primitives.convolution import conv_p
from sgraph.primitives.foreign_call import call_kernel
from sgraph.primitives.layout import inverse_permutation, transpose, transpose_p
from sgraph.primitives.reductions import accumulator
from sgraph.primitives.type_checks import FLOATS
from sgraph.primitives.window_geometry import dilated, unpack

_RANK = 3
_FEW_FEATURES = 8
# XLA does fewer multiplications than this in the time that a call takes.
_FEWEST_PRODUCTS = 128
_MOST_PHASES = 4096
# The kernels add blocks of terms in sequence, and keep an offset for each term.
_MOST_TERMS = 1 << 20
# They store the padding of a tile, which a wide dilation can make nearly all of it.
_MOST_PADDING, _SMALL = 16, 1 << 20

_shared, _others = Rewriter(), Rewriter(backward=True)


class _Strides(NamedTuple):
    """Those of the first two axes of a `conv`'s operand or result, and of its spatial ones."""

    first: int
    group: int
    second: int
    space: Sequence[int]

    def listed(self, swapped: bool = False) -> list[int]:
        """In the order of the kernels' axes."""
        first, second = (self.second, self.first) if swapped else (self.first, self.second)
        return [first, *[0] * (_RANK - len(self.space)), *self.space, self.group, second]


def _products(conv: Tracer) -> int:
    return conv.size * math.prod(conv.operands[1].shape[1:])


def _has_large_window(conv: Tracer) -> bool:
    """As the gradient of some weights has, which slides a cotangent over their input."""
    return math.prod(conv.operands[1].shape[2:]) > math.prod(conv.shape[2:])


def _is_gradient(conv: Tracer) -> bool:
    """Whether to read the result of `conv` as weights, and its kernel as an output's cotangent.

    Any can be read both ways. Smaller weights mean fewer passes over the input; but with few
    features, vectors may run along the output's rows, which must then be the longer.
    """
    kernel = conv.operands[1]
    if len(kernel) // conv.params["groups"] < _FEW_FEATURES:
        return _has_large_window(conv)
    return kernel.size > conv.size


def _has_kernel(conv: Tracer) -> bool:
    (x, kernel), slides = conv.operands, unpack(conv.params["slides"])
    if conv.dtype not in FLOATS or len(slides) > _RANK or not x.size:
        return False
    if _products(conv) < _FEWEST_PRODUCTS:
        return False
    weights = conv if _is_gradient(conv) else kernel
    read = math.prod(x.shape[:2]) * math.prod(
        (dilated(places, s.stride) + dilated(window, s.window_dilation)) // s.dilation + 1
        for s, places, window in zip(slides, conv.shape[2:], kernel.shape[2:])
    )
    return (
        math.prod(slide.dilation for slide in slides) <= _MOST_PHASES
        and weights.size // len(kernel) <= _MOST_TERMS
        and read <= _MOST_PADDING * (x.size + kernel.size + conv.size) + _SMALL
    )


def _is_stored(x: Tracer) -> bool:
    """Whether a kernel will write `x` as it is."""
    return x.primitive is transpose_p and x.operands[0].primitive is conv_p


def _views(conv: Tracer) -> tuple[list[Tracer], _Strides, _Strides]:
    """The arrays behind the operands, and the operands' strides in them."""
    (x, kernel), groups = conv.operands, conv.params["groups"]
    split = len(x), groups, x.shape[1] // groups, *x.shape[2:]
    x, (batch, group, channel, *space) = strided_view(x, split, _is_stored)
    inputs = _Strides(batch, group, channel, space)
    split = groups, len(kernel) // groups, *kernel.shape[1:]
    kernel, (group, feature, channel, *space) = strided_view(kernel, split, _is_stored)
    return [x, kernel], inputs, _Strides(feature, group, channel, space)


def _call(conv: Tracer, order: Shape) -> Tracer:
    """`transpose(conv, order)`"""
    (x, kernel), groups = conv.operands, conv.params["groups"]
    features, channels = len(kernel) // groups, kernel.shape[1]
    arrays, inputs, weights = _views(conv)
    shape = tuple(conv.shape[axis] for axis in order)
    batch, feature, *space = (row_major(shape)[axis] for axis in inverse_permutation(order))
    outputs = _Strides(batch, feature * features, feature, space)
    sizes = [len(x), groups, channels, features]
    slides = [1, 1, 1, 1, 0, 1, 1] * (_RANK - len(space))
    if swapped := _is_gradient(conv):
        weights, outputs = outputs, weights
        sizes[0], sizes[2] = sizes[2], sizes[0]
    axes = x.shape[2:], kernel.shape[2:], conv.shape[2:], unpack(conv.params["slides"])
    for size, window, places, (stride, before, _, dilation, window_dilation) in zip(*axes):
        if swapped:
            window, places, stride, window_dilation = places, window, window_dilation, stride
        slides += [size, window, places, stride, before, dilation, window_dilation]
    arrays = list(map(accumulator, arrays))
    (result,) = call_kernel(
        "sgraph.conv_weights_gradient" if swapped else "sgraph.conv",
        arrays,
        [tensor_type(arrays[0].dtype, shape)],
        flops=2 * _products(conv),
        sizes=sizes,
        slides=slides,
        input_strides=inputs.listed(swapped),
        weights_strides=weights.listed(swapped),
        output_strides=outputs.listed(swapped),
    )
    return convert(result, conv.dtype)


@_shared.on(conv_p)
def _in_the_operands_layout(conv: Site) -> Tracer | None:
    """Its users may want several layouts. Most likely they transpose it as its operands were."""
    if uses(conv) == 1 or not _has_kernel(conv):
        return None
    _, inputs, kernel = _views(conv)
    space = range(2, conv.ndim)
    if _has_large_window(conv):
        order = (*space, 0, 1) if 1 in (kernel.first, kernel.group) else (1, 0, *space)
    elif 1 in ((inputs.second, inputs.group) if conv.operands[0].shape[1] > 1 else [kernel.first]):
        order = (0, *space, 1)
    else:
        order = (0, 1, *space)
    return transpose(_call(conv, order), inverse_permutation(order))


@_others.on(transpose_p, operands=[{conv_p}])
def _transposed(site: Site) -> Tracer | None:
    (conv,) = site.operands
    if uses(conv) > 1 or not _has_kernel(conv):
        return None
    return _call(conv, site.params["permutation"])


@_others.on(conv_p)
def _as_it_is(conv: Site) -> Tracer | None:
    return _call(conv, tuple(range(conv.ndim))) if _has_kernel(conv) else None


REWRITERS = (complex_convolutions.rules, _shared, transposes.rules, _others)
