import numpy

import sgraph as sg
import sgraph.numpy as np
from sgraph.core.graph import all_graphs
from tests.oracles import run

X = numpy.array([-1.0, 16.0])


def test_a_support_follows_carries_that_trade_places():
    def f(x):
        (a, _), _ = sg.scan(lambda c, _: ((np.sqrt(c[1]), c[0]), None), (x, x), length=3)
        return np.where(x > 0, a, 0).sum()

    numpy.testing.assert_allclose(run(sg.grad(f), X), [0, 1 / 32])


def test_forward_mode_through_a_loop_without_a_bound():
    def f(x):
        start = 0, np.maximum(x, 0)
        return sg.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, np.sqrt(c[1])), start)[1]

    got = run(lambda x: sg.jvp(f)((x,), (np.ones_like(x),))[1], X)
    numpy.testing.assert_allclose(got, [0, 1 / 32])


def test_a_carry_that_a_matrix_mixes_gets_no_mask():
    def f(w):
        _, rows = sg.scan(lambda h, _: (h := np.maximum(w @ h, 0), h), w[0], length=3)
        return rows.sum()

    graph = sg.grad(sg.trace(f, sg.f32[2, 2]))
    backward = [g for g in all_graphs(graph) if "transpose" in g.name]
    assert backward and all(t.dtype != bool for g in backward for t in g.out_types)
