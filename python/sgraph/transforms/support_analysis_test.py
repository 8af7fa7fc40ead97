import numpy

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.primitives.supports import support_p
from sgraph.transforms.guards import with_guards
from sgraph.transforms.support_analysis import Demand, plan
from tests.oracles import run

TYPES = sg.f32[2, 2], sg.f32[2, 2]


def planned(function):
    graph = sg.trace(function, *TYPES)
    return graph, plan(graph, (True, False), (Demand.NONE,) * len(graph.outputs))


def test_a_tangent_reaches_a_carry_through_another():
    def function(t, x):
        return sg.scan(lambda c, _: ((c[0], c[0], c[1], c[3]), None), (t, x, x, x), length=3)[0]

    graph, facts = planned(function)
    assert [facts.is_linear[value] for value in graph.outputs] == [True, True, True, False]


def test_only_a_product_with_an_unknown_factor_asks_for_a_support():
    def demand(function):
        return planned(function)[1].demands[0]

    assert demand(lambda t, x: sg.jit(lambda t: t.T.sum(0))(t) * x) is Demand.SELECTS
    assert demand(lambda t, x: t * 2 + x * x) is Demand.NONE
    assert demand(lambda t, x: (t @ x) * x) is Demand.NONE


def test_a_source_is_a_select_of_zero_before_such_a_product():
    assert planned(lambda t, x: np.where(x > 0, t, 0) / x)[1].has_source
    assert not planned(lambda t, x: np.where(x > 0, t / x, 0))[1].has_source
    assert not planned(lambda t, x: t * (np.where(x > 0, x, 0) * x))[1].has_source


KEPT = numpy.array([[True, False, False], [False, False, False], [True, False, True]])
ROWS = numpy.array([2, 0, 2])

LINEAR = [
    lambda x: -x.T[::-1].ravel() * 2,
    lambda x: x - x.T * 7,
    lambda x: np.broadcast_to(x[:, 1:], (2, 3, 2)).sum(0),
    lambda x: x.sum(0),
    lambda x: np.pad(x, 1),
    lambda x: np.concatenate([x, np.zeros_like(x), x[:1]]),
    lambda x: x[ROWS],
    lambda x: np.zeros((4, 3)).at[ROWS].add(x),
    lambda x: x.at[0].set(0),
    lambda x: np.cumsum(x, 0),
    lambda x: x @ np.ones((3, 2)),
    lambda x: np.einsum("ij,jk->jik", np.ones((2, 3)), x),
    lambda x: np.where(numpy.eye(3, dtype=bool), x, x.T),
    lambda x: ops.complex(x, x.T).real + ops.barrier(x).T,
]


def test_a_support_is_where_positive_numbers_give_a_nonzero():
    def both(x):
        def derivative(seeds):
            values = [function(np.where(KEPT, seeds[0], 0)) for function in LINEAR]
            return [*values, *map(support_p, values)]

        return with_guards(derivative, [x])

    results = run(both, numpy.arange(1, 10, dtype="float32").reshape(3, 3))
    for values, support in zip(results[: len(LINEAR)], results[len(LINEAR) :], strict=True):
        numpy.testing.assert_array_equal(support, values != 0)
