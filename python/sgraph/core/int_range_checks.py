"""Refuses a Python int that is passed as an argument and does not fit, before the graph runs.

Such an int travels as an int64, and the graph converts it to each dtype that it meets.
"""

from collections.abc import Sequence

from sgraph.core import dtypes
from sgraph.core.dtypes import DType, Kind
from sgraph.core.graph import Graph, subgraphs
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert_p, full_p, require_range_p


def integer_targets(graph: Graph) -> dict[int, set[DType]]:
    """For each int64 scalar input, the integer dtypes that it is converted to as it is."""
    return graph.derived("integer targets", lambda: _find_targets(graph))


def _find_targets(graph: Graph) -> dict[int, set[DType]]:
    targets: dict[int, set[DType]] = {
        index: set()
        for index, type in enumerate(graph.in_types)
        if type.dtype == dtypes.I64 and not type.shape
    }
    required: dict[int, int] = {}
    for primitive, inputs, outputs, params, _ in graph.equations if targets else ():
        if primitive is require_range_p:
            required[outputs[0]] = inputs[0]
        elif primitive is convert_p:
            source = required.get(inputs[0], inputs[0])
            if source in targets and dtypes.KINDS[params["dtype"]] is Kind.INT:
                targets[source].add(params["dtype"])
        elif primitive.multiple_results:
            for inner in subgraphs(params):
                # A carried graph takes its equation's last operands.
                offset = len(inputs) - len(inner.in_types)
                for index, found in integer_targets(inner).items() if offset >= 0 else ():
                    if inputs[offset + index] in targets:
                        targets[inputs[offset + index]] |= found
    return targets


def check_literals(graph: Graph, operands: Sequence[Tracer], weak: Sequence[bool]) -> None:
    """Raises if a weak operand is a literal that `graph` would convert to a dtype too small."""
    for index, (operand, is_weak) in enumerate(zip(operands, weak)):
        if is_weak and operand.primitive is full_p and operand.dtype == dtypes.I64:
            for dtype in integer_targets(graph).get(index, ()):
                dtypes.cast_scalar(operand.params["value"], dtype)
