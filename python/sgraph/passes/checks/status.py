"""The status of a run's checks as a value of the graph, and its exchange among replicas."""

from sgraph.collectives.primitives import pmin_p
from sgraph.core import dtypes, registry
from sgraph.core.axes import Axes, count
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import tie
from sgraph.primitives.arithmetic import add_p, sub_p
from sgraph.primitives.convert import bitcast_p
from sgraph.primitives.creation import like
from sgraph.stablehlo.builder import STATUS, Builder, Value

get_status_p = builtin("get_status", effectful=True, makes_nan=False)
set_status_p = builtin("set_status", effectful=True, makes_nan=False)

registry.abstract_eval[get_status_p] = lambda: STATUS
registry.abstract_eval[set_status_p] = lambda status: STATUS
registry.lowering[get_status_p] = lambda builder, out: builder.status[0]


@registry.lowering.register(set_status_p)
def _lower_set_status(builder: Builder, out: TensorType, status: Value) -> Value:
    builder.status = [status]
    return status


def shared_status(axes: Axes) -> Tracer:
    """The number of the earliest check that has failed on any replica, or 0. Each one takes it."""
    status = get_status_p()
    if count(axes) == 1:
        return status
    # Less one and unsigned, a status of 0 is the greatest.
    key = bitcast_p(sub_p(status, like(status, 1)), dtype=dtypes.U32)
    least = add_p(bitcast_p(pmin_p(key, axes=axes), dtype=STATUS.dtype), like(status, 1))
    return tie([least], [set_status_p(least)])[0]
