import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels.stacked_factors import rules
from tests.pass_checks import equations, run_for

KERNELS = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)


def project(h, w):
    return h @ w.astype(h.dtype).T


def layers(h, weights, biases, reverse=False):
    def step(h, layer):
        w, b = layer
        h = (sg.trace(project, h, w)(h, w) + b) % 5
        return h, h

    return sg.scan(step, h, (weights, biases), reverse=reverse)[1]


@pytest.mark.parametrize(("dtype", "reverse"), [("float32", False), ("int8", True)])
def test_the_kernel_reads_the_stack(dtype, reverse):
    h, biases = (RNG.integers(0, 5, (rows, 130)).astype("f") for rows in (2, 3))
    weights = RNG.integers(-2, 3, (3, 130, 130)).astype(dtype)
    function = lambda *args: layers(*args, reverse)
    graph = sg.optimize(sg.trace(function, h, weights, biases), KERNELS)
    calls = [dict(e.params["attributes"]) for e in equations(graph, "foreign_call")]
    assert [call["stacked"] for call in calls if "stacked" in call] == [(0, 1)]
    assert not equations(graph, "gather")
    got = run_for(KERNELS, function, h, weights, biases)
    for index in (2, 1, 0) if reverse else range(3):
        h = (h @ weights[index].T + biases[index]) % 5
        numpy.testing.assert_array_equal(got[index], h)


def test_a_stack_is_not_widened_before_the_loop():
    function = lambda h, weights, biases: layers(h, weights.astype("float32"), biases)
    graph = sg.trace(function, sg.f32[2, 99], sg.bf16[3, 99, 99], sg.f32[3, 99])
    assert not equations(sg.optimize(graph, KERNELS), "convert")


def test_the_gradient_of_stacked_layers():
    def loss(weights, h):
        return sg.scan(lambda h, w: (np.tanh(h @ w), None), h, weights)[0].sum()

    args = RNG.standard_normal((3, 70, 70), "f") / 8, RNG.standard_normal((60, 70), "f")
    expected = run_for(sg.Target("cpu", kernels=False), sg.grad(loss), *args)
    numpy.testing.assert_allclose(run_for(KERNELS, sg.grad(loss), *args), expected, atol=2e-4)


def test_small_rows_stay():
    graph = sg.trace(layers, sg.f32[2, 8], sg.f32[3, 8, 8], sg.f32[3, 8])
    assert rules(graph) is graph
