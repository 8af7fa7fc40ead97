"""Takes a Euclidean norm in one pass, and scales its terms only if their squares left the range."""

import numpy

from sgraph.control.cond_primitive import INDEX, choose
from sgraph.core.editor import Site, uses
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert, full_p
from sgraph.primitives.arithmetic import mul_p
from sgraph.primitives.barrier import barrier_p
from sgraph.primitives.bitwise import and_p
from sgraph.primitives.broadcast import broadcast_p, reduce_sum
from sgraph.primitives.creation import like
from sgraph.primitives.exponential import sqrt_p
from sgraph.primitives.norms import euclidean_norm_p, scaled_norm
from sgraph.primitives.reductions import accumulator, reduce, reduce_min_p
from sgraph.primitives.selection import ge_p, le_p
from sgraph.transforms.interpreter import trace_groups

_LEAST_SIZE = 1 << 14
_DEEPEST = 4

rules = Rewriter()


def _producers(x: Tracer, depth: int = _DEEPEST) -> dict[Tracer, None]:
    """`x` and the light equations that serve only it, operands first."""
    primitive = x.primitive
    is_free = primitive in (broadcast_p, full_p)
    is_light = primitive.cheap or (primitive.elementwise and primitive is not barrier_p)
    if not (is_free or (depth > 0 and is_light and uses(x) == 1)):
        return {}
    return dict.fromkeys(
        [*(y for operand in x.operands for y in _producers(operand, depth - 1)), x]
    )


@rules.on(euclidean_norm_p, when=lambda x, params: x.size >= _LEAST_SIZE)
def _unscaled_first(norm: Site) -> Tracer:
    (x,), axes = norm.operands, norm.params["axes"]
    wide = accumulator(x)
    squares, limits = reduce_sum(mul_p(wide, wide), axes), numpy.finfo(wide.dtype)
    # Above this, the squares that were flushed to zero are lost in the rounding.
    least = x.size // norm.size * float(limits.tiny) / float(limits.eps)
    fits = and_p(
        ge_p(squares, like(squares, least)), le_p(squares, like(squares, float(limits.max)))
    )
    # The rare branch computes `x` again, so that the usual one need not store it.
    steps = _producers(x)
    sources = (
        list(dict.fromkeys([y for step in steps for y in step.operands if y not in steps]))
        if steps
        else [x]
    )
    operands = [squares, *sources]

    def scaled(given: list[Tracer]) -> list[Tracer]:
        values = dict(zip(operands, given))
        for step in steps:
            inputs = [values[y] for y in step.operands]
            (values[step],) = step.primitive.rebind(inputs, step.params, [step.type], step.location)
        return [scaled_norm(values[x], axes=axes)]

    branches = [
        trace_groups("scaled", scaled, operands),
        trace_groups("unscaled", lambda given: [convert(sqrt_p(given[0]), x.dtype)], operands),
    ]
    return choose(
        convert(reduce(reduce_min_p, fits, range(fits.ndim)), INDEX.dtype), branches, operands
    )[0]
