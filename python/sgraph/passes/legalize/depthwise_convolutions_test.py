import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.pass_checks import TARGETS, in_each_context, run_for

GROUPS = 3
WITHOUT_KERNELS = sg.Target("cpu", kernels=False)
OPTIONS = {"window_strides": (1, 2), "padding": [(1, 0), (1, 1)], "rhs_dilation": (1, 2)}


def operands(dtype, channels, features):
    """Small whole numbers, but for a NaN in the first group of each."""
    rng = numpy.random.default_rng(0)
    shapes = (1, GROUPS * channels, 3, 6), (GROUPS * features, channels, 2, 2)
    x, kernel = (rng.integers(-3, 4, shape).astype(dtype) for shape in shapes)
    x[0, 0, 1, 1] = kernel[0, 0, 0, 0] = numpy.nan
    return x, kernel


def grouped(x, kernel):
    return ops.conv(x, kernel, feature_group_count=GROUPS, **OPTIONS)


def one_by_one(x, kernel):
    pairs = zip(np.split(x, GROUPS, 1), np.split(kernel, GROUPS))
    return np.concatenate([ops.conv(*pair, **OPTIONS) for pair in pairs], 1)


def after_the_first_group(conv):
    def results(x, kernel):
        y, (dx, dkernel) = sg.vjp(conv)((x, kernel), conv(x, kernel))
        parts = y[0], dx[0], dkernel
        return np.concatenate([part[len(part) // GROUPS :].ravel() for part in parts])

    return results


@pytest.mark.parametrize("target", [*TARGETS, WITHOUT_KERNELS])
@pytest.mark.parametrize(
    ("dtype", "channels", "features"),
    [("f8", 1, 1), ("f8", 1, 2), ("f8", 2, 1), ("c16", 1, 1), ("f4", 1, 1)],
)
def test_a_nan_stays_in_its_group(dtype, channels, features, target):
    arguments = operands(dtype, channels, features)
    want = run_for("cpu", after_the_first_group(one_by_one), *arguments)
    assert numpy.isfinite(want).all()
    results = run_for(target, in_each_context(after_the_first_group(grouped)), *arguments)
    for context, got in results.items():
        numpy.testing.assert_array_equal(got, want, context)


@pytest.mark.parametrize("target", [*TARGETS, WITHOUT_KERNELS])
def test_a_nan_stays_in_its_member_of_a_batch(target):
    x = numpy.array([[1, numpy.nan, 3], [1, 2, 3]]).reshape(2, 1, 1, 3)
    results = run_for(target, sg.vmap(ops.conv), x, numpy.ones((2, 1, 1, 2)))
    numpy.testing.assert_array_equal(results.ravel(), [numpy.nan, numpy.nan, 3, 5])


def test_the_plugin_has_the_fault():
    target = WITHOUT_KERNELS.without_faults("depthwise_convolutions")
    assert numpy.isnan(run_for(target, grouped, *operands("f8", 1, 1))[0, 1:]).any()
