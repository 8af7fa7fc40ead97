"""Forward-mode differentiation: applies each equation's JVP rule."""

from collections.abc import Sequence
from typing import Any

from sgraph.core import dtypes, registry
from sgraph.core.call import effects_of, repeat
from sgraph.core.errors import RuleError
from sgraph.core.graph import Equation, Graph, all_graphs, subgraphs
from sgraph.core.graph_builder import collect
from sgraph.core.location import interpreter
from sgraph.core.trace import close, new_inputs
from sgraph.core.tracer import Node, Tracer, locate
from sgraph.core.types import TensorType
from sgraph.core.values import tie, zeros
from sgraph.primitives.derivatives import Tangent, TangentRule
from sgraph.transforms.masks import Mask, compact, partition, present, spread


def has_tangent(type: TensorType) -> bool:
    """Integers and bools have none."""
    return type.dtype in dtypes.INEXACT


def wrong_result(kind: str, name: str, expected: object, results: Any) -> RuleError:
    """The error for a rule whose results have the wrong number or types."""
    shown = (
        [getattr(x, "type", x) for x in results] if isinstance(results, list | tuple) else results
    )
    return RuleError(f"expected {expected} from the {kind} rule of {name!r}, got {shown}")


@interpreter
def _apply_rule(
    graph: Graph, equation: Equation, operands: list[Tracer], tangents: list[Tangent]
) -> tuple[Sequence[Tracer], Sequence[Tangent]]:
    primitive, _, outputs, params, location = equation
    pair = (registry.jvp.get(primitive) or registry.jvp.require(primitive, location))(
        operands, tangents, **params
    )
    if type(pair) is not tuple or len(pair) != 2:
        raise wrong_result("jvp", primitive.name, "a pair (result, tangent)", pair)
    results, result_tangents = pair if primitive.multiple_results else (pair[:1], pair[1:])
    fits = len(results) == len(result_tangents) == len(outputs)
    for value, result, tangent in zip(outputs, results, result_tangents):
        expected = graph.types[value]
        if getattr(result, "type", None) is not expected or (
            tangent is not None and getattr(tangent, "type", None) is not expected
        ):
            fits = False
    if not fits:
        expected_types = f"results and tangents of {[graph.types[value] for value in outputs]}"
        raise wrong_result("jvp", primitive.name, expected_types, [*results, *result_tangents])
    locate((*results, *result_tangents), location)
    return results, result_tangents


@interpreter
def push_forward(
    graph: Graph, primals: Sequence[Tracer], tangents: Sequence[Tangent]
) -> tuple[list[Tracer], list[Tangent]]:
    """The outputs of `graph` and their tangents. No rule runs where all tangents are zero."""
    values, dots, types = list(primals), list(tangents), graph.types
    for equation in graph.equations:
        primitive, inputs, outputs, params, location = equation
        operands, operand_dots, depends, is_active = [], [], primitive.depends, False
        for value in inputs:
            operands.append(operand := values[value])
            operand_dots.append(dot := dots[value])
            depends |= operand.depends
            is_active = is_active or dot is not None
        is_single = not primitive.multiple_results
        is_active = is_active and (len(outputs) != 1 or types[outputs[0]].dtype in dtypes.INEXACT)
        rule = registry.jvp.get(primitive) if is_active else None
        if is_single and (not is_active or type(rule) is TangentRule):
            # Nearly every equation comes this way.
            result = Tracer(
                primitive, tuple(operands), params, types[outputs[0]], depends, location
            )
            dot = rule.tangent(result, operand_dots) if type(rule) is TangentRule else None
            if dot is not None and getattr(dot, "type", None) is not result.type:
                raise wrong_result("jvp", primitive.name, f"a tangent of {result.type}", [dot])
            if dot is not None and dot.location is None:
                locate([dot], location)
            values.append(result)
            dots.append(dot)
        elif is_active:
            results, result_dots = _apply_rule(graph, equation, operands, operand_dots)
            values += results
            dots += result_dots
        else:
            values += repeat(graph, equation, operands)
            dots += [None] * len(outputs)
    return tie([values[value] for value in graph.outputs], effects_of(graph, values)), [
        dots[value] for value in graph.outputs
    ]


def force(
    tangents: Sequence[Tangent], types: Sequence[TensorType], needed: Mask | None
) -> list[Tangent]:
    """`tangents`, with real zeros in place of the symbolic ones that are `needed`."""
    if needed is None:
        return list(tangents)
    return [
        zeros(type) if t is None and need else t for t, type, need in zip(tangents, types, needed)
    ]


def jvp_graph(graph: Graph, nonzero: Mask, needed: Mask | None = None) -> tuple[Graph, Mask]:
    """The graph `(*inputs, *tangents) -> (*outputs, *tangents)`, and which outputs have a tangent.

    Only `nonzero` inputs have a tangent. The `needed` outputs have one even if it is zero.
    """

    def make() -> tuple[Graph, Mask]:
        primals = new_inputs(graph.in_types)
        tangents = new_inputs(partition(nonzero, graph.in_types)[1])
        outputs, dots = push_forward(graph, primals, spread(nonzero, tangents))
        dots = force(dots, graph.out_types, needed)
        return close(f"jvp_{graph.name}", primals + tangents, outputs + compact(dots)), present(
            dots
        )

    return graph.derived(("jvp", nonzero, needed), make)


def check_forward_mode(tangents: Sequence[Tangent], start: int) -> None:
    """Raises if the nodes made since `start` for these tangents can only be transposed."""
    for node in collect(compact(tangents), bits=None, start=start)[0]:
        if node.primitive.multiple_results:
            inner = (
                e for top in subgraphs(node.params) for g in all_graphs(top) for e in g.equations
            )
            steps: list[Node | Equation] = [node, *inner]
            for step in steps:
                if refusal := registry.reverse_only.get(step.primitive):
                    raise refusal(step.location)
