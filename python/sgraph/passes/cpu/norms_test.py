import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import assert_close
from tests.pass_checks import primitives_after


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_any_row_that_leaves_the_range_is_scaled(dtype):
    def norms(x, y):
        return np.linalg.norm(x - y, axis=1), np.linalg.norm(x)

    x = numpy.random.default_rng(0).normal(size=(20, 1000)).astype(dtype)
    assert "cond" in primitives_after("cpu", norms, x, x[0])
    compiled, info = sg.jit(norms), numpy.finfo(dtype)
    for scale in 1, 0, info.max / 1e3, info.tiny * 1e9, info.tiny**0.5, numpy.inf, numpy.nan:
        y = x.copy()
        y[7] *= scale
        squares = y.astype(numpy.longdouble) ** 2
        for got, want in zip(compiled(y, 0 * x[0]), (squares.sum(1), squares.sum())):
            assert_close(got, numpy.sqrt(want).astype(dtype), str(scale))


def test_a_small_norm_has_no_branch():
    assert "cond" not in primitives_after("cpu", np.linalg.norm, sg.f32[100])
