import numpy

import sgraph as sg
from sgraph.primitives.norms import euclidean_norm_p, power_of_two_below
from tests.oracles import assert_close, check_derivatives, run


def norm(x):
    return euclidean_norm_p(x, axes=(1,))


def test_values_and_gradients_hold_over_the_whole_range():
    scales = numpy.array([[1], [0], [1e-37], [1e-25], [1e25], [6e37]], "float32")
    x = scales * numpy.array([3, -4], "float32")
    values, gradient = run(lambda x: (norm(x), sg.grad(lambda x: norm(x).sum())(x)), x)
    assert_close(values, 5 * scales[:, 0])
    assert_close(gradient, (scales > 0) * numpy.array([0.6, -0.8], "float32"))


def test_derivatives_match_finite_differences():
    check_derivatives(norm, numpy.random.default_rng(0).normal(size=(3, 4)) * 50)


def test_a_power_of_two_or_else_one():
    x = numpy.array([5, 0.3, 0, numpy.inf, numpy.nan])
    assert run(power_of_two_below, x).tolist() == [4, 0.25, 1, 1, 1]
