import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.pass_checks import after, equations, run_for

RNG = numpy.random.default_rng(0)
NO_KERNELS = sg.Target("cpu", kernels=False)


def whole(*shape):
    return RNG.integers(-2, 3, shape).astype("float32")


def summed_axes(function, *args, target=NO_KERNELS):
    graph = after("legalize", function, *args, target=target)
    return [e.params["contracting"] for e in equations(graph, "dot_general")]


def test_a_large_transposed_matrix_goes_first():
    x, w, function = whole(2, 3, 200), whole(300, 200), lambda x, w: x @ w.T
    assert summed_axes(function, x, w) == [((1,), (2,))]
    assert summed_axes(function, x, w, target="cuda") == [((2,), (1,))]
    numpy.testing.assert_array_equal(run_for(NO_KERNELS, function, x, w), x @ w.T)


def test_a_loop_gets_its_matrix_transposed_once():
    def function(h, w, u):
        step = lambda s: (s[0] + 1, np.sign(s[1] @ w.T) @ u)
        return sg.while_loop(lambda s: s[0] < 3, step, (0, h))[1]

    h, w, u = whole(2, 4), whole(5, 4), whole(5, 4)
    assert summed_axes(function, h, w, u) == [((1,), (0,))] * 2
    got = run_for(NO_KERNELS, function, h, w, u)
    for _ in range(3):
        h = numpy.sign(h @ w.T) @ u
    numpy.testing.assert_array_equal(got, h)


def test_so_does_the_backward_loop_of_a_recurrence():
    loss = lambda h, w: sg.fori_loop(0, 3, lambda _, h: np.tanh(h @ w), h).sum()
    assert summed_axes(sg.grad(loss), whole(2, 4), whole(4, 4)) == [((1,), (0,))] * 2


def test_a_matrix_that_the_loop_also_uses_as_it_is_stays():
    function = lambda h, w: sg.fori_loop(0, 3, lambda _, h: h @ w.T @ w, h)
    assert summed_axes(function, whole(2, 4), whole(5, 4)) == [((1,), (1,)), ((1,), (0,))]
