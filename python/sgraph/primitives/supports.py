"""Supports: where a tangent or a cotangent may be nonzero, whatever the numbers are.

A select that chooses zero limits the support, and each rule here carries that through one linear
operation. transforms/guards.py says what for.
"""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from sgraph.core import dtypes, registry
from sgraph.core.primitive import Primitive, builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import convert, convert_p, full, full_p
from sgraph.primitives.arithmetic import add_p, neg_p, sub_p
from sgraph.primitives.barrier import barrier_p
from sgraph.primitives.bitwise import and_p, not_p, or_p
from sgraph.primitives.broadcast import broadcast, broadcast_p, other_axes, reduce_sum_p
from sgraph.primitives.complex_numbers import complex_p, imag_p, real_p
from sgraph.primitives.creation import like
from sgraph.primitives.cumulative import cumsum_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.elementwise import define_elementwise_batching
from sgraph.primitives.gather import gather_p
from sgraph.primitives.layout import reshape_p, rev_p, transpose, transpose_p
from sgraph.primitives.piecewise import max_p, min_p
from sgraph.primitives.preconditions import require_p
from sgraph.primitives.reductions import reduce, reduce_max_p
from sgraph.primitives.scatter import scatter_p
from sgraph.primitives.selection import ne_p, select_p
from sgraph.primitives.slicing import concatenate_p, pad_p, slice_p

Support: TypeAlias = Tracer | bool
"""A bool array of the value's shape; or True for everywhere, and False for nowhere."""

support_p = builtin("support", elementwise=True, makes_nan=False)
"""For a transpose rule: the support of a cotangent. It is true wherever nothing more is known."""


def mask_type(x: Tracer | TensorType) -> TensorType:
    return tensor_type(dtypes.BOOL, x.shape)


def as_mask(support: Support, x: Tracer | TensorType) -> Tracer:
    """The support of `x`, as an array."""
    return full(support, mask_type(x)) if isinstance(support, bool) else support


registry.abstract_eval[support_p] = mask_type
registry.expansion[support_p] = functools.partial(as_mask, True)
define_elementwise_batching(support_p)


def _complement(a: Tracer) -> Tracer:
    return a.operands[0] if a.primitive is not_p else not_p(a)


def _intersection(a: Support, b: Support) -> Support:
    if isinstance(a, bool):
        return a and b
    if isinstance(b, bool):
        return b and a
    return a if a is b else and_p(a, b)


def _union(a: Support, b: Support) -> Support:
    """Sees that the two sides of a select make a whole, so that what follows needs no guards."""
    if isinstance(a, bool):
        return a or b
    if isinstance(b, bool):
        return b or a
    for x, y in ((a, b), (b, a)):
        if x is y or (y.primitive is and_p and any(part is x for part in y.operands)):
            return x
        if y.primitive is not_p and y.operands[0] is x:
            return True
    if a.primitive is b.primitive is and_p and a.operands[0] is b.operands[0]:
        rest = a.operands[1], b.operands[1]
        if not any(x.primitive is and_p for x in rest):
            return _intersection(a.operands[0], _union(*rest))
    return or_p(a, b)


def _of_select(result: Tracer, supports: Sequence[Support]) -> Support:
    condition, (_, x, y) = result.operands[0], supports
    if x is y:
        return x
    return _union(_intersection(x, condition), _intersection(y, _complement(condition)))


def _of_arrangement(result: Tracer, supports: Sequence[Support]) -> Support:
    return result.primitive(*map(as_mask, supports, result.operands), **result.params)


def _of_gather(result: Tracer, supports: Sequence[Support]) -> Support:
    x, *indices = result.operands
    return gather_p(as_mask(supports[0], x), *indices, **result.params)


def _of_sum(result: Tracer, supports: Sequence[Support]) -> Support:
    mask, axes = as_mask(supports[0], result.operands[0]), result.params["axes"]
    if mask.primitive is broadcast_p and mask.params["axes"] == other_axes(axes, mask.ndim):
        return mask.operands[0]
    return reduce(reduce_max_p, mask, axes)


def _counted(result: Tracer, supports: Sequence[Support], count: int) -> Support:
    """Applies the operation to ones and zeros in place of its first `count` operands."""
    ones = [convert(as_mask(s, x), dtypes.F32) for s, x in zip(supports[:count], result.operands)]
    total = result.primitive(*ones, *result.operands[count:], **result.params)
    return ne_p(total, like(total, 0))


def _of_scatter(result: Tracer, supports: Sequence[Support]) -> Support:
    return result.params["combine"] not in ("set", "add") or _counted(result, supports, 2)


def _placed(total: Tracer) -> Support:
    """The support of a sum of pieces that were put into zeros, as the cotangent of `y[1:]` is."""
    terms, seen, pieces = [total], {total}, []
    for x in terms:
        is_dense = [y.primitive is not full_p or y.params["value"] != 0 for y in x.operands]
        if x.primitive is add_p:
            terms += [y for y in x.operands if y not in seen]
            seen.update(x.operands)
        elif x.primitive in (pad_p, scatter_p) and not all(is_dense[:2]):
            pieces.append((x, is_dense))
        else:
            return True
    return functools.reduce(_union, [RULES[x.primitive](x, flags) for x, flags in pieces])


def _of_terms(result: Tracer, supports: Sequence[Support]) -> Support:
    return _union(*[_placed(x) if s is True else s for s, x in zip(supports, result.operands)])


def _of_extremum(result: Tracer, supports: Sequence[Support]) -> Support:
    """A user's rule may clip a cotangent, which keeps its zeros if the bounds allow them."""
    masks = [support for support in supports if isinstance(support, Tracer)]
    return not masks or functools.reduce(or_p, masks, ne_p(result, like(result, 0)))


def _of_dot(result: Tracer, supports: Sequence[Support]) -> Support:
    total: Support = True
    start = num_shared = len(result.params["batch"][0])
    for x, support, summed, shared in zip(
        result.operands, supports, result.params["contracting"], result.params["batch"]
    ):
        own = other_axes(summed + shared, x.ndim)
        if isinstance(support, Tracer):
            ordered = transpose(support, shared + own + summed)
            lines = reduce(reduce_max_p, ordered, range(x.ndim - len(summed), x.ndim))
            axes = [*range(num_shared), *range(start, start + len(own))]
            total = _intersection(total, broadcast(lines, result.shape, axes))
        start += len(own)
    return total


RULES: dict[Primitive, Callable[[Tracer, Sequence[Support]], Support]] = {
    **dict.fromkeys(
        (neg_p, convert_p, real_p, imag_p, barrier_p, require_p), lambda _, supports: supports[0]
    ),
    **dict.fromkeys((add_p, sub_p, complex_p), _of_terms),
    **dict.fromkeys(
        (reshape_p, transpose_p, rev_p, broadcast_p, slice_p, pad_p, concatenate_p), _of_arrangement
    ),
    select_p: _of_select,
    max_p: _of_extremum,
    min_p: _of_extremum,
    gather_p: _of_gather,
    reduce_sum_p: _of_sum,
    cumsum_p: lambda result, supports: _counted(result, supports, 1),
    scatter_p: _of_scatter,
    dot_p: _of_dot,
}
"""`(result, the operands' supports)` gives the support of the result."""
