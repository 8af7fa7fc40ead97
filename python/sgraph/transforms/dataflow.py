"""Follows facts forward through a graph, and through the calls, branches and loops in it."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from sgraph.core import registry
from sgraph.core.graph import Equation, Graph

Facts: TypeAlias = tuple[int, ...]
"""A set of bits for each of some values. Where paths meet, a value has the bits of all."""
Transfer: TypeAlias = Callable[[Graph, Equation, list[int]], Sequence[int]]
"""Gives the facts of an equation's results from those of its operands."""


def joined(facts: Iterable[int]) -> int:
    return functools.reduce(operator.or_, facts, 0)


def bodies(equation: Equation) -> Sequence[Graph]:
    """The graphs that give the results of a call, a branch or a loop, from its last operands."""
    if equation.primitive not in registry.guarding:
        return ()
    params = equation.params
    return params.get("branch_graphs") or [params.get("body_graph") or params["call_graph"]]


def carried_inputs(equation: Equation) -> range:
    """The inputs of a loop's body that its first outputs become."""
    params = equation.params
    if "body_graph" not in params:
        return range(0)
    first = params["num_consts"]
    return range(first, first + params.get("num_carry", len(equation.inputs) - first))


def body_inputs(equation: Equation, operands: Sequence[int], transfer: Transfer) -> Facts:
    """The facts of the inputs of the `bodies`, at any step of a loop."""
    body, carry = bodies(equation)[0], carried_inputs(equation)
    inputs = list(operands[len(operands) - len(body.in_types) :])
    while True:
        before = tuple(inputs)
        for index, output in zip(carry, body.outputs):
            inputs[index] |= value_facts(body, before, transfer)[output]
        if tuple(inputs) == before:
            return before


def result_facts(
    graph: Graph, equation: Equation, operands: list[int], transfer: Transfer
) -> Sequence[int]:
    """`transfer`, or for an equation with `bodies`, what it gives in those."""
    if not equation.primitive.multiple_results or not (inner := bodies(equation)):
        return transfer(graph, equation, operands)
    inputs, results = body_inputs(equation, operands, transfer), [0] * len(equation.outputs)
    for body in inner:
        results = [a | b for a, b in zip(results, output_facts(body, inputs, transfer))]
    carry = carried_inputs(equation)
    return [*inputs[carry.start : carry.stop], *results[len(carry) :]]


def value_facts(graph: Graph, inputs: Facts, transfer: Transfer) -> list[int]:
    """The facts of each value of `graph`."""

    def make() -> list[int]:
        facts = list(inputs)
        for equation in graph.equations:
            facts += result_facts(graph, equation, [facts[v] for v in equation.inputs], transfer)
        return facts

    return graph.derived(("facts", inputs, transfer), make)


def output_facts(graph: Graph, inputs: Facts, transfer: Transfer) -> list[int]:
    facts = value_facts(graph, inputs, transfer)
    return [facts[value] for value in graph.outputs]
