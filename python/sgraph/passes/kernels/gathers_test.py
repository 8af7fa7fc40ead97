import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import WITH_KERNELS
from tests.pass_checks import equations, run_for

RNG = numpy.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["bool", "bfloat16", "float32", "complex128"])
def test_any_later_axis_is_taken_as_numpy_takes_it(dtype):
    def taken(xp, x, i, far):
        return [x[:, i], x[..., i[0]], xp.take(x, far, 2, mode="clip"), x[i[0]].swapaxes(1, 2)]

    x = RNG.integers(3, size=(30, 31, 32)).astype(dtype)
    args = x, RNG.integers(-30, 30, (2, 9)), numpy.array([0, 2**32, 31, 32, 7])
    function = lambda *args: taken(np, *args)
    calls = equations(sg.optimize(sg.trace(function, *args), WITH_KERNELS), "foreign_call")
    assert [call.params["name"] for call in calls].count("sgraph.take") == 3
    for got, want in zip(run_for(WITH_KERNELS, function, *args), taken(numpy, *args), strict=True):
        numpy.testing.assert_array_equal(got, want)
