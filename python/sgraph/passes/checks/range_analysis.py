"""Finds the preconditions that always hold, from the intervals of a program's integers."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from sgraph.control.cond_primitive import cond_p
from sgraph.control.loop_primitives import Loop, scan_p, while_p
from sgraph.core.graph import Equation, Graph, descend, subgraphs
from sgraph.core.types import TensorType
from sgraph.passes.checks.conditions import Values
from sgraph.passes.checks.intervals import (
    FALSE,
    IDENTITIES,
    TRUE,
    WHOLE,
    Interval,
    join,
    product,
)
from sgraph.primitives.arithmetic import add_p, sub_p
from sgraph.primitives.preconditions import has_preconditions, require_p, require_range_p
from sgraph.primitives.sorting import sort_p

Intervals: TypeAlias = tuple[Interval | None, ...]
"""One for each of some values; None for a float."""

# A graph is analysed for this many different inputs, and then for any. So the cost is linear.
_MAX_CONTEXTS = 32
_MAX_WIDENINGS = 5


@dataclasses.dataclass(frozen=True, eq=False)
class Proof:
    """What holds in one use of a graph. Uses with the same findings share one."""

    proven: frozenset[int]
    """The positions of the equations whose preconditions always hold."""
    nested: tuple[tuple[int, tuple["Proof", ...]], ...]
    """For the position of an equation that carries graphs, a proof for each of them."""


class _Summary(NamedTuple):
    values: Values
    outputs: Intervals
    proof: Proof


def prove(types: Sequence[TensorType], equations: Iterable[tuple[int, Equation]]) -> Proof:
    """The proof for a graph with any inputs, from its equations and their positions."""
    return _Analysis().visit(None, Values(types, _whole(types)), equations)


def _whole(types: Sequence[TensorType]) -> Intervals:
    return tuple([WHOLE.get(type.dtype) for type in types])


def _joined(*groups: Sequence[Interval | None]) -> Intervals:
    return tuple(column[0] and join(*filter(None, column)) for column in zip(*groups))


class _Analysis:
    def __init__(self) -> None:
        self._summaries: dict[Graph, dict[Intervals, _Summary]] = collections.defaultdict(dict)
        self._proofs: dict[object, Proof] = {}

    def summary(self, graph: Graph, inputs: Intervals) -> _Summary:
        known = self._summaries[graph]
        if inputs not in known and len(known) >= _MAX_CONTEXTS:
            inputs = _whole(graph.in_types)
        if inputs not in known:
            values = Values(graph.types, inputs)
            proof = descend(graph, lambda: self.visit(graph, values, enumerate(graph.equations)))
            known[inputs] = _Summary(
                values, tuple(values.intervals[v] for v in graph.outputs), proof
            )
        return known[inputs]

    def visit(
        self, graph: Graph | None, values: Values, equations: Iterable[tuple[int, Equation]]
    ) -> Proof:
        proven, nested = [], []
        for position, equation in equations:
            primitive, inputs, outputs, params, _ = equation
            if primitive.multiple_results:
                results, proofs = self._several_results(values, equation)
                nested += [(position, proofs)] if proofs else []
                for value, interval in zip(outputs, results):
                    values.intervals[value] = interval
                continue
            if primitive is require_p and values[inputs[1]] == TRUE:
                proven.append(position)
            elif primitive is require_range_p:
                allowed, (x,) = Interval(params["low"], params["high"]), inputs
                proven += [position] if values[x].within(allowed) else []
                # Only the first failure is reported, so later checks may count on this one.
                values.intervals[x] = values[x].meet(allowed) or values[x]
            if values.types[outputs[0]].dtype in WHOLE:
                values.visit(equation)
        findings = frozenset(proven), tuple(nested)
        return self._proofs.setdefault((graph, findings), Proof(*findings))

    def _several_results(
        self, values: Values, equation: Equation
    ) -> tuple[Intervals, tuple[Proof, ...]]:
        primitive, inputs, outputs, params, _ = equation
        operands = tuple([values.intervals[value] for value in inputs])
        unknown, graphs = _whole([values.types[v] for v in outputs]), list(subgraphs(params))
        if primitive is sort_p:
            return operands, ()
        if not graphs or not (any(unknown) or any(map(has_preconditions, graphs))):
            return unknown, ()
        if primitive is cond_p:
            return self._branches(values, inputs, graphs)
        if primitive is scan_p or primitive is while_p:
            results, proofs = self._loop(Loop.of(**params), operands)
            return results, tuple(map(proofs.__getitem__, graphs))
        if primitive.builtin and "call_graph" in params:
            called = self.summary(graphs[0], operands)
            return called.outputs, (called.proof,)
        return unknown, tuple(self.summary(g, _whole(g.in_types)).proof for g in graphs)

    def _branches(
        self, values: Values, inputs: Sequence[int], branches: Sequence[Graph]
    ) -> tuple[Intervals, tuple[Proof, ...]]:
        summaries = []
        for number, branch in enumerate(branches):
            facts = values.assume(inputs[0], Interval(number, number)) or {}
            operands = tuple([values.given(value, facts) for value in inputs[1:]])
            summaries.append(self.summary(branch, operands))
        return _joined(*(s.outputs for s in summaries)), tuple(s.proof for s in summaries)

    def _loop(self, loop: Loop, operands: Intervals) -> tuple[Intervals, dict[Graph, Proof]]:
        """Widens the carry's intervals until a step stays within them, then narrows them once."""
        _, consts, first, xs = loop.groups(operands)
        whole = _whole(loop.body.out_types[: loop.num_carry])

        def step(carry: Intervals) -> tuple[_Summary, Intervals]:
            """The body's summary, and where the carry can then be when a step starts."""
            inputs = self._while_it_goes_on(loop, (*consts, *carry))
            body = self.summary(loop.body, (*inputs, *xs))
            reached = _joined(first, body.outputs)
            return body, tuple(
                interval and (_counter(loop, body.values, index, first[index]) or interval)
                for index, interval in enumerate(reached)
            )

        carry = tuple(first)
        for attempt in range(_MAX_WIDENINGS + 1):
            carry = whole if attempt == _MAX_WIDENINGS else carry
            body, reached = step(carry)
            if _joined(carry, reached) == carry:
                break
            # A counter has its whole range after the first attempt.
            grow = _widened if attempt else lambda old, new, _: _joined([old], [new])[0]
            carry = tuple(map(grow, carry, reached, whole))
        if reached != carry:
            body, _ = step(carry := reached)
        last = _joined(first, body.outputs)
        rows = [interval and join(interval, FALSE) for interval in body.outputs[loop.num_carry :]]
        proofs = {loop.body: body.proof}
        if loop.cond:
            proofs[loop.cond] = self.summary(loop.cond, (*consts, *last)).proof
        return (*last, *rows), proofs

    def _while_it_goes_on(self, loop: Loop, inputs: Intervals) -> Intervals:
        if not loop.cond:
            return inputs
        facts = self.summary(loop.cond, inputs).values.assume(loop.cond.outputs[0], TRUE) or {}
        return tuple(
            known and (known.meet(facts.get(value, known)) or known)
            for value, known in enumerate(inputs)
        )


def _widened(old: Interval | None, new: Interval | None, whole: Interval | None) -> Interval | None:
    """`old`, with each bound that `new` passes moved as far as it can go."""
    if not (old and new and whole):
        return None
    return Interval(
        whole.low if new.low < old.low else old.low, whole.high if new.high > old.high else old.high
    )


def _counter(loop: Loop, body: Values, index: int, first: Interval | None) -> Interval | None:
    """For a carry to which each of a known number of steps adds something: where steps start."""

    def source(value: int) -> int:
        while (equation := body.definitions.get(value)) and equation.primitive in IDENTITIES:
            value = equation.inputs[0]
        return value

    own, equation = loop.num_consts + index, body.definitions.get(source(loop.body.outputs[index]))
    if not (first and loop.length and equation and equation.primitive in (add_p, sub_p)):
        return None
    x, y = equation.inputs
    if source(x) == own:
        sign, added = (1 if equation.primitive is add_p else -1), body[y]
    elif source(y) == own and equation.primitive is add_p:
        sign, added = 1, body[x]
    else:
        return None
    total = product(product(added, Interval(sign, sign)), Interval(0, loop.length - 1))
    reach = Interval(first.low + total.low, first.high + total.high)
    return reach if reach.within(WHOLE[body.types[own].dtype]) else None
