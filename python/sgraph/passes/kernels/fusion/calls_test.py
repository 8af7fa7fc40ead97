import numpy

import sgraph.numpy as np
from tests.fusions import calls, run


def test_one_call_gives_whole_values_and_reductions_of_rows_and_columns():
    def several(xp, x, scale):
        largest = x.max(1, keepdims=True)
        y = (x - largest) * scale
        return y.reshape(-1), largest + 1, y.sum(0), y.argmin(1), (y * x).sum(1) / 2, y > -3

    rng = numpy.random.default_rng(0)
    args = rng.integers(9, size=(70, 45)).astype(float), numpy.arange(45.0)
    assert len(calls(lambda *args: several(np, *args), *args)) == 1
    for got, want in zip(run(lambda *args: several(np, *args), *args), several(numpy, *args)):
        numpy.testing.assert_array_equal(got, want)
