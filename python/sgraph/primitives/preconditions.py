"""Preconditions: values that are right only if something holds at run time.

Each primitive here is the identity, and no effect, so transforms treat it as any other operation
and a value that nobody uses costs nothing. The `checks` pass turns those that it cannot prove into
run-time checks, which report the line of the equation.
"""

from collections.abc import Sequence

from sgraph.core import dtypes, registry, values
from sgraph.core.errors import TypeMismatchError
from sgraph.core.graph import Graph
from sgraph.core.primitive import builtin
from sgraph.core.rewriter import all_primitives
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.primitives.broadcast import batch_all
from sgraph.primitives.derivatives import Operand, Tangent, define_partials, known
from sgraph.primitives.elementwise import elementwise
from sgraph.primitives.reductions import reduce, reduce_min_p
from sgraph.primitives.type_checks import INTEGERS

require_p = builtin("require", makes_nan=False, linear=True)
"""Its first operand, provided that the second, a bool array of any shape, is true throughout."""

require_range_p = elementwise(values.require_range_p, lambda builder, out, x, **_: x, INTEGERS)
"""Its operand, provided that each element is from `low` to `high`, both included."""

PRECONDITIONS = frozenset({require_p, require_range_p})


def has_preconditions(graph: Graph) -> bool:
    """At any depth."""
    return not PRECONDITIONS.isdisjoint(all_primitives(graph))


def require(x: Tracer, holds: Tracer, message: str) -> Tracer:
    """`x`. A program that uses it, or its derivative, fails unless `holds` is true throughout."""
    # A loop may store the flag for its backward pass, so it is a scalar.
    return require_p(x, reduce(reduce_min_p, holds, range(holds.ndim)), message=message)


def require_range(x: Tracer, low: int, high: int, message: str) -> Tracer:
    """The integers `x`. A program that uses them fails unless `low <= x <= high` throughout."""
    least, most = dtypes.integer_range(x.dtype)
    if not x.size or (low <= least and most <= high):
        return x
    return require_range_p(x, low=max(low, least), high=min(high, most), message=message)


@registry.abstract_eval.register(require_p)
def _require_type(x: TensorType, holds: TensorType, *, message: str) -> TensorType:
    if holds.dtype != dtypes.BOOL:
        raise TypeMismatchError(f"require: expected a bool condition, got {holds}")
    return x


@registry.transpose.register(require_p)
def _require_transpose(
    cotangent: Tracer, x: Operand, holds: Operand, *, message: str
) -> list[Tangent]:
    return [require_p(cotangent, known(holds), message=message), None]


@registry.batching.register(require_p)
def _batch_require(operands: Sequence[Tracer], batched: Sequence[bool], *, message: str) -> Tracer:
    x, holds = operands
    return require_p(x if batched[0] else batch_all(operands, batched)[0], holds, message=message)


registry.lowering[require_p] = lambda builder, out, x, holds, *, message: x
registry.zeros[require_p] = lambda x, holds, *, message: x
define_partials(
    require_p, lambda dx, out, x, holds, *, message: require_p(dx, holds, message=message), None
)
