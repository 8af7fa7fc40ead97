"""The CPU gives each element of a narrow product one accumulator, or a few.

`x @ x` is then 4% off for 3e7 float32 elements. So a long sum is cut into blocks, whose totals are
added as a tree. The kernels for wide products have blocks of their own, of a few hundred terms.
"""

from sgraph.core import dtypes
from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import convert, zeros
from sgraph.passes.legalize.fault import CPU, PORTABLE, Fault
from sgraph.passes.products import Factor, depth, factors, multiply, multiply_and_sum
from sgraph.primitives.arithmetic import add_p
from sgraph.primitives.broadcast import other_axes, reduce_sum
from sgraph.primitives.convolution import conv_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.layout import reshape
from sgraph.primitives.reductions import accumulator
from sgraph.primitives.slicing import pad, slice_axis
from sgraph.primitives.type_checks import COMPLEX
from sgraph.primitives.window_geometry import pack, unpack

_NARROW = 3
_BLOCK = 1 << 10
# The most terms for each kind of kernel. Each keeps an accumulator to about 4,096 additions.
_VECTORS, _ONE_ACCUMULATOR, _ONE_FOR_EACH_LANE = 1 << 7, 1 << 12, 1 << 15
_NARROW_CONVOLUTION, _BLOCKED = 1 << 17, 1 << 20

_rules = Rewriter(repeat=True)


def _most_terms(left: Factor, right: Factor) -> int:
    narrow, wide = sorted((left, right), key=lambda factor: factor.width)
    if wide.width == 1:
        return _VECTORS
    if narrow.width > _NARROW:
        return _BLOCKED
    sums_rows = wide.summed == (wide.value.ndim - 1,) and wide.value.dtype not in COMPLEX
    return _ONE_FOR_EACH_LANE if narrow.width == 1 and sums_rows else _ONE_ACCUMULATOR


def _in_blocks(factor: Factor, block: int) -> Factor:
    """With one summed axis of `block` terms, and a new first batch axis that counts the blocks."""
    first = min(factor.summed)
    kept = other_axes(factor.summed, factor.value.ndim)
    count, terms = -(-factor.depth // block), factor.depth
    x, batch, _ = factor.transposed((*kept[:first], *factor.summed, *kept[first:]))
    before, after = x.shape[:first], x.shape[first + len(factor.summed) :]
    padding = [(0, (count * block - terms) * (axis == first), 0) for axis in range(len(kept) + 1)]
    x = pad(reshape(x, (*before, terms, *after)), zeros(tensor_type(x.dtype, ())), padding)
    batch = tuple([axis if axis < first else axis + 2 - len(factor.summed) for axis in batch])
    return Factor(reshape(x, (*before, count, block, *after)), (first, *batch), (first + 1,))


def _may_be_long(x: TensorType, params: Params) -> bool:
    terms, batch = depth(x, params), params["batch"][0]
    is_vector = 1 in x.shape or x.ndim == len(batch) + len(params["contracting"][0])
    return terms > (_VECTORS if is_vector else _ONE_ACCUMULATOR)


@_rules.on(dot_p, when=_may_be_long)
def _product(product: Site) -> Tracer | None:
    left, right = factors(product)
    if (terms := left.depth) <= (limit := _most_terms(left, right)):
        return None
    if product.dtype not in dtypes.INEXACT or not product.size:
        return None
    if limit == _VECTORS:
        return multiply_and_sum(product)
    left, right = (f._replace(value=accumulator(f.value)) for f in (left, right))
    # A block that divides the sum needs no padded copy of the operands.
    most = _BLOCKED // 16 if limit == _BLOCKED else _BLOCK
    block = next((size for size in range(most, most // 4, -1) if not terms % size), most)
    totals = multiply(
        _in_blocks(left, block), _in_blocks(right, block), product.params["precision"]
    )
    return convert(reduce_sum(totals, [0]), product.dtype)


@_rules.on(conv_p)
def _convolution(conv: Site) -> Tracer | None:
    """Halves the kernel's longest axis. A kernel's own gradient sums over batch and image."""
    x, kernel = conv.operands
    if conv.dtype not in dtypes.INEXACT or not conv.size:
        return None
    features, groups = len(kernel), conv.params["groups"]
    is_narrow = min(features // groups, conv.size // features) <= _NARROW
    if kernel.size // features <= (_NARROW_CONVOLUTION if is_narrow else _BLOCKED):
        return None
    axis = max(range(1, kernel.ndim), key=kernel.shape.__getitem__)
    length = kernel.shape[axis]

    def part(start: int, stop: int) -> Tracer:
        inputs, slides = x, unpack(conv.params["slides"])
        if axis == 1:
            grouped = slice_axis(reshape(x, (len(x), groups, length, *x.shape[2:])), 2, start, stop)
            inputs = reshape(grouped, (len(x), groups * (stop - start), *x.shape[2:]))
        else:
            slide = slides[axis - 2]
            slides[axis - 2] = slide._replace(
                before=slide.before - start * slide.window_dilation,
                after=slide.after - (length - stop) * slide.window_dilation,
            )
        params = {**conv.params, "slides": pack(slides)}
        return conv_p(inputs, slice_axis(kernel, axis, start, stop), **params)

    return add_p(part(0, length // 2), part(length // 2, length))


FAULT = Fault("long_products", (CPU, PORTABLE), _rules)
