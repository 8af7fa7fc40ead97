import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.checks.conditions import Values
from sgraph.passes.checks.intervals import WHOLE, Interval
from tests.oracles import run


def predicted(graph, *given):
    values = Values(graph.types, given)
    for equation in graph.equations:
        values.visit(equation)
    return [values[value] for value in graph.outputs]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda i: np.where(i < 0, i + 100, i), (0, 99)),
        (lambda i: np.where((i >= 2) & (i < 8), i, 3), (2, 7)),
        (lambda i: np.where((i < 2) | ~(i <= 8), 3, i), (2, 8)),
        (lambda i: np.where(i.astype("int64") > 5, 5, i), (-50, 5)),
        (lambda i: np.where(i > 50, -999, i), (-50, 50)),
        (lambda i: i % 8, (0, 7)),
        # The condition says nothing about an element at another position.
        (lambda i: np.where(i > 0, i[::-1], 1), (-50, 50)),
    ],
)
def test_a_side_of_where_is_bounded_by_its_condition(function, expected):
    assert predicted(sg.trace(function, sg.i32[4]), Interval(-50, 50)) == [expected]


def test_random_expressions_stay_within_their_bounds():
    rng = numpy.random.default_rng(0)

    def expressions(x, y):
        numbers, flags = [x, y, x[::-1], x[3], np.full((), 3, "int8")], [x < y]

        def pick(pool):
            return pool[rng.integers(len(pool)) if rng.random() < 0.5 else -1]

        for _ in range(150):
            a, b, p, q = pick(numbers), pick(numbers[:8]), pick(flags), pick(flags)
            flags.append(pick([p & q, p | q, ~p, p != q, a < b, a >= b, a == b, a != b, a > 1]))
            numbers.append(pick([a + b, a - 1, np.minimum(a, b), np.where(flags[-1], a, b)]))
        return numbers + flags

    x, y = (a.ravel() for a in numpy.meshgrid(*[numpy.arange(-9, 10, dtype="int8")] * 2))
    graph = sg.trace(expressions, x, y)
    bounds = predicted(graph, Interval(-9, 9), Interval(-9, 9))
    for interval, result in zip(bounds, run(graph, x, y, quick=True), strict=True):
        assert Interval(int(result.min()), int(result.max())).within(interval)
    assert sum(b != WHOLE[t.dtype] for b, t in zip(bounds, graph.out_types)) > 100
