import sgraph as sg
import sgraph.numpy as np
from sgraph.transforms.support_analysis import Demand, plan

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
