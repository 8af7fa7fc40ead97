import itertools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.passes.checks.intervals import WHOLE, Interval, result_interval
from sgraph.primitives import arithmetic, bitwise, piecewise, selection
from sgraph.primitives.convert import bitcast_p, convert_p
from tests.oracles import run

UNARY = [
    *(arithmetic.neg_p, piecewise.abs_p, piecewise.sign_p),
    *(bitwise.not_p, bitwise.population_count_p),
    *(lambda x, n=n: arithmetic.integer_pow_p(x, exponent=n) for n in (2, 3)),
    *(lambda x, d=d: convert_p(x, dtype=numpy.dtype(d)) for d in ("bool", "i1", "u1", "i4")),
    *(lambda x, d=d: bitcast_p(x, dtype=numpy.dtype(d)) for d in ("i1", "u1")),
]
LOGIC = [bitwise.and_p, bitwise.or_p, bitwise.xor_p, piecewise.max_p, piecewise.min_p]
LOGIC += sorted(selection.COMPARISONS, key=repr)
BINARY = [
    *(arithmetic.add_p, arithmetic.sub_p, arithmetic.mul_p, arithmetic.div_p, piecewise.rem_p),
    *(bitwise.shift_left_p, bitwise.shift_right_logical_p, bitwise.shift_right_arithmetic_p),
    *LOGIC,
]


def predicted(graph, given):
    """The intervals of the outputs of a graph without control flow."""
    known = list(given)
    for primitive, inputs, (output,), params, _ in graph.equations:
        types, operands = [graph.types[v] for v in inputs], [known[v] for v in inputs]
        known.append(result_interval(primitive, params, graph.types[output], types, operands))
    return [known[value] for value in graph.outputs]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "bool"])
def test_elementwise_bounds_hold_for_every_pair_of_operands(dtype):
    unary, binary = ([bitwise.not_p], LOGIC) if dtype == "bool" else (UNARY, BINARY)
    whole = WHOLE[numpy.dtype(dtype)]
    values = numpy.arange(whole.low, whole.high + 1).astype(dtype)
    grid = numpy.meshgrid(values, values, indexing="ij")
    graph = sg.trace(lambda x, y: [f(x) for f in unary] + [f(x, y) for f in binary], *grid)
    tables = run(graph, *grid)
    ends = [n for n in (-128, -7, -1, 0, 1, 3, 8, 127, 200, 255) if whole.low <= n <= whole.high]
    choices = list(itertools.starmap(Interval, itertools.combinations_with_replacement(ends, 2)))
    narrower = 0
    for pair in itertools.product(choices, repeat=2):
        box = tuple(slice(low - whole.low, high - whole.low + 1) for low, high in pair)
        for index, (bounds, table) in enumerate(zip(predicted(graph, pair), tables)):
            actual = Interval(int(table[box].min()), int(table[box].max()))
            assert actual.within(bounds), (graph.equations[index].primitive, pair)
            narrower += bounds != WHOLE[table.dtype]
    assert narrower > len(choices) ** 2 * len(tables) / 3


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.T.reshape(-1)[::-2], (2, 5)),
        (lambda x: np.pad(x, 1), (0, 5)),
        (lambda x: np.concatenate([x, numpy.int32([[9, 7, 8]])]), (2, 9)),
        (lambda x: x + np.arange(3), (2, 7)),
        (lambda x: x.sum(1, dtype="int32"), (6, 15)),
        (lambda x: x.cumsum(0, dtype="int32"), (2, 20)),
        (lambda x: ops.dot_general(x, x, (((1,), (1,)), ((), ()))), (12, 75)),
        (lambda x: x.max(0), (2, 5)),
        (lambda x: x.argmin(0), (0, 3)),
        (lambda x: x.at[x].get(mode="clip"), (2, 5)),
        (lambda x: x.at[x[0]].set(9, mode="drop"), (2, 9)),
        (lambda x: x.at[x[0]].add(-1, mode="drop"), (-1, 5)),
        (lambda x: x * 2**30, (-(2**31), 2**31 - 1)),
    ],
)
def test_bounds_of_operations_on_arrays(function, expected):
    graph = sg.trace(function, sg.i32[4, 3])
    assert predicted(graph, [Interval(2, 5)]) == [expected]
