"""The intervals of one graph's values, and how a condition narrows them."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

from sgraph.core.graph import Equation
from sgraph.core.types import TensorType
from sgraph.core.values import convert_p
from sgraph.passes.checks import intervals
from sgraph.passes.checks.intervals import FALSE, TRUE, WHOLE, Interval, join
from sgraph.primitives.bitwise import and_p, not_p, or_p
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.selection import select_p

Facts: TypeAlias = dict[int, Interval]
"""Narrower intervals for some values, which hold at the positions where a condition does."""

# How many equations a condition is followed through, backward and then forward.
_CONDITION_DEPTH, _VALUE_DEPTH = 6, 3


class Values:
    """What is known of the integer and bool values of one graph, as its equations are visited."""

    def __init__(self, types: Sequence[TensorType], inputs: Sequence[Interval | None]) -> None:
        self.types = types
        self.intervals: list[Interval | None] = [*inputs, *[None] * (len(types) - len(inputs))]
        self.definitions: dict[int, Equation] = {}
        """Only those in which each element comes from the operands' at its own position."""

    def __getitem__(self, value: int) -> Interval:
        interval = self.intervals[value]
        assert interval
        return interval

    def visit(self, equation: Equation) -> None:
        """Bounds the one result of `equation`, which is an integer or a bool."""
        primitive, inputs, (output,), _, _ = equation
        is_uniform = primitive is broadcast_p and self.types[inputs[0]].size == 1
        is_aligned = primitive.elementwise or primitive in intervals.IDENTITIES or is_uniform
        if is_aligned and all(map(self.intervals.__getitem__, inputs)):
            self.definitions[output] = equation
        if primitive is select_p:
            self.intervals[output] = self._selected(*inputs)
        else:
            self.intervals[output] = self._apply(equation, [self.intervals[v] for v in inputs])

    def _apply(self, equation: Equation, operands: Sequence[Interval | None]) -> Interval:
        types = [self.types[value] for value in equation.inputs]
        result = self.types[equation.outputs[0]]
        return intervals.result_interval(
            equation.primitive, equation.params, result, types, operands
        )

    def _selected(self, condition: int, x: int, y: int) -> Interval:
        """Each side counts only where it is chosen, as in `where(i < 0, i + n, i)`."""
        cases = [(x, self.assume(condition, TRUE)), (y, self.assume(condition, FALSE))]
        sides = [self.given(side, facts) for side, facts in cases if facts is not None]
        return join(*filter(None, sides or [self[x]]))

    def given(self, value: int, facts: Facts, depth: int = _VALUE_DEPTH) -> Interval | None:
        """The interval of `value` where `facts` hold; None for a float."""
        known = facts.get(value) or self.intervals[value]
        if known and depth and (equation := self.definitions.get(value)):
            operands = [self.given(operand, facts, depth - 1) for operand in equation.inputs]
            return known.meet(self._apply(equation, operands)) or known
        return known

    def assume(self, value: int, interval: Interval, depth: int = _CONDITION_DEPTH) -> Facts | None:
        """What follows where `value` lies in `interval`; None if it never does."""
        if (narrowed := self[value].meet(interval)) is None:
            return None
        equation = self.definitions.get(value)
        if narrowed == self[value] or not depth or not equation:
            return {value: narrowed}
        cases = [
            _all_of([self.assume(operand, bounds, depth - 1) for operand, bounds in case])
            for case in self._causes(equation, narrowed)
        ]
        possible = [{**facts, value: narrowed} for facts in cases if facts is not None]
        return functools.reduce(_either, possible) if possible else None

    def _causes(self, equation: Equation, result: Interval) -> list[list[tuple[int, Interval]]]:
        """Cases of which one must hold for this `result`, each with bounds on some operands."""
        primitive, inputs, (output,), _, _ = equation
        if primitive in intervals.IDENTITIES or primitive is broadcast_p:
            return [[(inputs[0], result)]]
        if primitive is convert_p and self[inputs[0]].within(WHOLE[self.types[output].dtype]):
            return [[(inputs[0], result)]]
        if self.types[output].dtype.kind != "b":
            return [[]]
        if primitive is not_p:
            return [[(inputs[0], FALSE if result == TRUE else TRUE)]]
        if primitive is and_p or primitive is or_p:
            bounds = [(operand, result) for operand in inputs]
            needs_both = (primitive is and_p) == (result == TRUE)
            return [bounds] if needs_both else [[one] for one in bounds]
        if (signs := intervals.SIGNS.get(primitive)) is None:
            return [[]]
        x, y = inputs
        return [
            [(x, _beside(self[y], self[x], sign)), (y, _beside(self[x], self[y], -sign))]
            for sign in (signs if result == TRUE else {-1, 0, 1} - signs)
        ]


def _beside(other: Interval, own: Interval, sign: int) -> Interval:
    """Bounds on a value that is below (-1), equal to (0) or above (1) one in `other`."""
    if sign == 0:
        return other
    return Interval(own.low, other.high - 1) if sign < 0 else Interval(other.low + 1, own.high)


def _all_of(parts: Sequence[Facts | None]) -> Facts | None:
    total: Facts = {}
    for facts in parts:
        if facts is None:
            return None
        for value, interval in facts.items():
            if (both := interval.meet(total.get(value, interval))) is None:
                return None
            total[value] = both
    return total


def _either(a: Facts, b: Facts) -> Facts:
    return {value: join(a[value], b[value]) for value in a.keys() & b.keys()}
