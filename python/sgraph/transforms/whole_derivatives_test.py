import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import assert_trees_close, run

A, DIRECTION = numpy.diag([1.0, 1, 3]), numpy.ones((3, 3))


def span(a):
    v = np.linalg.eigh(a)[1][:, :2]
    return v @ v.T


def tangent(function, a):
    return sg.jvp(function)((a,), (DIRECTION,))[1]


def test_a_span_has_its_derivative_inside_calls_and_beside_other_results():
    def derivatives(a):
        with_values = sg.grad(lambda a: (sg.remat(span)(a)[0, 2], a), has_aux=True)
        return tangent(sg.jit(span), a), with_values(a)[0][0, 2]

    want = [[0, 0, -0.5], [0, 0, -0.5], [-0.5, -0.5, 0]]
    assert_trees_close(run(derivatives, A, quick=True), (numpy.array(want), -0.25))


def test_forward_mode_needs_no_reverse_mode():
    def halved(a):
        return sg.while_loop(lambda x: x[0, 0] > 0.3, lambda x: x / 2, span(a))

    got = run(lambda a: tangent(halved, a), numpy.diag([1.0, 2, 3]), quick=True)
    assert_trees_close(got[2], numpy.array([-0.125, -0.25, 0]))
