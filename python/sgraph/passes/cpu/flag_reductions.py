"""Takes `all` or `any` of a whole array in the pass that computes its bools.

XLA reduces an axis of more than 32 elements in stages, and stores the operand first. Over several
short axes it fuses the operand and vectorizes. Every run-time check ends in such a reduction.
"""

import functools
import math

from sgraph.core import dtypes
from sgraph.core.editor import Site
from sgraph.core.primitive import Primitive
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import tie
from sgraph.primitives.bitwise import and_p, or_p
from sgraph.primitives.layout import reshape
from sgraph.primitives.reductions import reduce, reduce_max_p, reduce_min_p
from sgraph.primitives.runtime_check import check_p
from sgraph.primitives.slicing import slice_axis

_SHORT_AXIS = 32
_TILE = (_SHORT_AXIS, _SHORT_AXIS)
# Threads share the blocks of a long array, if there are too many to fuse with their own reduction.
_LEAST_BLOCKS = 2 * _SHORT_AXIS

rules = Rewriter()


def _is_long(x: TensorType, params: Params) -> bool:
    is_whole = len(params.get("axes", x.shape)) == x.ndim > 0
    return x.dtype == dtypes.BOOL and is_whole and x.size > 0 and max(x.shape) > _SHORT_AXIS


def _in_blocks(primitive: Primitive, flags: Tracer) -> Tracer:
    flat, start, parts = reshape(flags, (flags.size,)), 0, []
    tiles = flags.size // math.prod(_TILE)
    depth = min(tiles // _LEAST_BLOCKS, _SHORT_AXIS)
    for block in [(depth if depth > 3 else _SHORT_AXIS, *_TILE), _TILE, _TILE[1:], ()]:
        if count := (flags.size - start) // math.prod(block):
            stop = start + count * math.prod(block)
            part, start = reshape(slice_axis(flat, 0, start, stop), (count, *block)), stop
            if count > _SHORT_AXIS:
                part = reduce(primitive, part, range(1, part.ndim))
            parts.append(reduce(primitive, part, range(part.ndim)))
    return functools.reduce(and_p if primitive is reduce_min_p else or_p, parts)


@rules.on(reduce_min_p, reduce_max_p, when=_is_long)
def _reduction(site: Site) -> Tracer:
    return _in_blocks(site.primitive, *site.operands)


@rules.on(check_p, when=_is_long)
def _check(site: Site) -> Tracer:
    (holds,) = site.operands
    return tie([holds], [check_p(_in_blocks(reduce_min_p, holds), **site.params)])[0]
