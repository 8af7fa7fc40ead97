import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests import oracles
from tests.pass_checks import equations, run_for

ON = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)
SHAPES = [(700,), (9, 131), (131, 9), (200, 4), (5, 70, 11)]
REALS = ["float32", "float64", "bfloat16", "float16", "int8", "uint16", "int32", "uint32", "uint64"]


def calls(function, *args):
    found = equations(sg.optimize(sg.trace(function, *args), ON), "foreign_call")
    return [e for e in found if e.params["name"] == "sgraph.cumulative"]


def flipped(function):
    def run(x, axis, reverse):
        axes = [axis] * reverse
        return np.flip(function(np.flip(x, axes), axis, x.dtype), axes)

    return run


def reference(ufunc, x, axis, reverse):
    wide = x.astype(numpy.result_type(x, "float64")) if oracles.is_inexact(x) else x
    axes = [axis] * reverse
    return numpy.flip(ufunc.accumulate(numpy.flip(wide, axes), axis, wide.dtype), axes)


def sample(ufunc, dtype):
    shape = SHAPES[RNG.integers(len(SHAPES))]
    if "int" in dtype:
        return (RNG.integers(-(2**62), 2**62, shape) | 1).astype(dtype)
    x = (
        RNG.choice([0.5, 1, 1, 1, 1, 1, -1, 2], shape)
        if ufunc is numpy.multiply
        else RNG.random(shape)
    )
    x[RNG.random(shape) < 0.002] = RNG.choice([numpy.nan, numpy.inf])
    return (x + 1j * RNG.random(shape) if "complex" in dtype else x).astype(dtype)


@pytest.mark.parametrize(
    ("ufunc", "function", "dtypes"),
    [
        (numpy.add, ops.cumsum, ["complex64", "complex128", *REALS[:4]]),
        (numpy.add, flipped(np.cumsum), REALS[4:]),
        (numpy.multiply, ops.cumprod, REALS[:3]),
        (numpy.multiply, flipped(np.cumprod), REALS[4:]),
        (numpy.maximum, ops.cummax, ["bool", *REALS]),
        (numpy.minimum, ops.cummin, ["bool", *REALS]),
    ],
)
def test_it_agrees_with_numpy_along_any_axis(ufunc, function, dtypes):
    arrays = [sample(ufunc, dtype) for dtype in dtypes * 2]
    settings = [(int(RNG.integers(x.ndim)), bool(RNG.integers(2))) for x in arrays]
    run = lambda xs: [function(x, *setting) for x, setting in zip(xs, settings)]
    assert len(calls(run, arrays)) == len(arrays)
    for got, x, setting in zip(run_for(ON, run, arrays), arrays, settings):
        assert got.dtype == x.dtype
        expected = reference(ufunc, x, *setting)
        for part in (numpy.real, numpy.imag) if x.dtype.kind == "c" else (numpy.asarray,):
            oracles.assert_close(part(got), part(expected), f"{x.dtype} {x.shape} {setting}")


def test_long_sums_stay_accurate():
    x = numpy.full(3 << 20, 0.1, "float32")
    function = lambda x: (np.cumsum(x), np.cumsum(x.reshape(-1, 12), 0))
    row, columns = run_for(ON, function, x)
    exact = numpy.arange(1, x.size + 1) * float(x[0])
    numpy.testing.assert_allclose(row, exact, 1e-6)
    numpy.testing.assert_allclose(columns.T, numpy.tile(exact[: len(columns)], (12, 1)), 1e-6)


def test_an_overflow_is_still_an_error():
    run = sg.jit(np.cumsum, target=ON)
    assert calls(np.cumsum, sg.i32[1000]) and run(numpy.ones(1000, "int32")).numpy()[-1] == 1000
    with pytest.raises(sg.CheckError, match="does not fit"):
        run(numpy.full(1000, 2**22, "int32")).numpy()


def test_only_a_temporary_is_overwritten():
    def function(x):
        shared = x + 1
        return np.cumsum(x), np.cumsum(x * 2), np.cumsum(shared), shared

    x = numpy.arange(1000, dtype="float32")
    assert [bool(e.params["in_place"]) for e in calls(function, x)] == [False, True, False]
    expected = x.cumsum(), 2 * x.cumsum(), (x + 1).cumsum(), x + 1
    numpy.testing.assert_array_equal(run_for(ON, function, x), expected)


def test_small_arrays_and_complex_products_stay_with_xla():
    assert not calls(np.cumsum, sg.f32[16]) and not calls(np.cumprod, sg.c64[1000])


def test_a_product_still_equals_its_running_maximum():
    x = numpy.sort(RNG.random(200) * 1e10).astype("float32")
    assert not run_for(ON, lambda x: (y := x * 0.3) - ops.cummax(y), x).any()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_subnormal_does_not_hide_a_later_zero(dtype):
    tiny = numpy.finfo(dtype).smallest_subnormal
    arrays = [numpy.zeros(shape, dtype) for shape in [(700,), (3, 131), (131, 3), (131, 19)]]
    for x in arrays:
        x[0] = tiny
    extremes = lambda xs, ys: [ops.cummin(x, 0) for x in xs] + [ops.cummax(y, 0) for y in ys]
    for got in run_for(ON, extremes, arrays, [-x for x in arrays]):
        assert not got[1:].any()
