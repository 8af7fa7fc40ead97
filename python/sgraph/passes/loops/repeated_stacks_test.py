import numpy

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.loops.repeated_stacks import rules
from tests.pass_checks import after, assert_same_without, equations

XS = numpy.linspace(0, 1, 12, dtype="float32").reshape(4, 3)


def test_each_result_gets_its_own_values():
    def step(total, x):
        return (new := total + x), (new, total, new, x, total)

    function = lambda xs: sg.scan(step, xs[0], xs)
    (scan,) = equations(after("loops", function, XS), "scan")
    assert len(scan.outputs) == 4
    assert_same_without("loops", function, XS)


def test_a_state_that_is_also_a_residual():
    loss = lambda xs: (sg.scan(lambda h, x: (np.tanh(h + x),) * 2, xs[0], xs)[1] ** 2).sum()
    forward, _ = equations(after("loops", sg.grad(loss), XS), "scan")
    assert len(forward.outputs) == 2
    assert_same_without("loops", sg.grad(loss), XS)


def test_distinct_stacks_stay():
    graph = sg.trace(lambda xs: sg.scan(lambda h, x: (x, (h, x)), xs[0], xs), XS)
    assert rules(graph) is graph
