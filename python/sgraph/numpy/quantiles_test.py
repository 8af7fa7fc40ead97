import numpy
import pytest
import torch

import sgraph as sg
from sgraph.numpy import quantiles
from tests.op_table import A, Op, case, table_test
from tests.oracles import assert_close, run
from tests.run_time import assert_refuses

I, INF, NAN = numpy.array, numpy.inf, numpy.nan  # noqa: E741
SOME = ["float64", "bfloat16", "int32"]
NANS = I([[1, NAN, 4, 2], [NAN] * 4, [3, 1, 2, 5]])


def in_torch(a, q, axis=None, keepdims=False):
    q = q if torch.is_tensor(q) else torch.tensor(q, dtype=a.dtype)
    return torch.quantile(a, q, axis, keepdims)


def median_row(function):
    cases = [case(A(2, 4), 1), case(A(5), keepdims=True), case(A()), case(NANS, -1)]
    cases += [case(I([[-INF, 1, INF], [1, INF, INF]]), 1), case(numpy.ones((2, 0)), 1)]
    cases += [case(numpy.arange(12.0).reshape(2, 3, 2) ** 2, (2, 0), keepdims=True)]
    bad = [case(A(2), 1), case(I([1j]))]
    return Op(
        function, cases, torch=lambda a, *r, **k: in_torch(a, 0.5, *r, **k), dtypes=SOME, bad=bad
    )


def quantile_row(function, scale):
    def scaled(a, q, *args, **options):
        return in_torch(a, (q if torch.is_tensor(q) else I(q)) / scale, *args, **options)

    cases = [
        case(A(5, 2), [0.3 * scale, scale], 0),
        case(A(2, 3), I(0.4 * scale), keepdims=True),
        case(NANS, I([0, 0.3, 1]) * scale, 1),
    ]
    bad = [case(A(2), q) for q in (-0.1, scale + 1, NAN)] + [case(A(2), 0, method="best")]

    def reference(a, q, *args, **options):
        """To NumPy, a list of Python numbers is not weak."""
        q = I(q, "float32") if isinstance(q, list) and a.dtype == "float32" else q
        return getattr(numpy, function.__name__)(a, q, *args, **options)

    return Op(function, cases, reference, scaled, SOME, bad)


test_op = table_test(
    [
        median_row(quantiles.median),
        median_row(quantiles.nanmedian),
        quantile_row(quantiles.quantile, 1),
        quantile_row(quantiles.nanquantile, 1),
        quantile_row(quantiles.percentile, 100),
        quantile_row(quantiles.nanpercentile, 100),
    ]
)


@pytest.mark.parametrize("method", list(quantiles._METHODS))
def test_methods(method):
    rng = numpy.random.default_rng(0)
    arrays, q = [rng.integers(0, 1000, n) for n in (1, 4, 11)], numpy.arange(41) / 40
    results = run(lambda xs, q: [quantiles.quantile(x, q, method=method) for x in xs], arrays, q)
    for x, got in zip(arrays, results):
        expected = numpy.quantile(x, q, method=method)
        assert got.dtype == expected.dtype
        assert_close(got, expected)


def test_infinite_neighbours_give_the_limit():
    got = run(quantiles.quantile, I([-INF, 1, INF]), I([0, 0.2, 0.5, 0.7, 1]))
    assert got.tolist() == [-INF, -INF, 1, INF, INF]


def test_gradients_skip_nan_and_reach_q():
    dx, dq = run(sg.grad(quantiles.nanquantile, (0, 1)), I([1, NAN, 5]), I(0.25))
    assert (dx.tolist(), dq) == ([0.75, 0, 0.25], 4)


def test_a_quantile_out_of_range_raises():
    x = numpy.array([1.0, 2, 4])
    for function, top in [(quantiles.quantile, 1), (quantiles.nanpercentile, 100)]:
        gradient = lambda q, f=function: sg.grad(lambda x: f(x, q))(x)
        got = assert_refuses(
            gradient, float(top), [-0.1, top + 0.1, numpy.nan], f"q from 0 to {top}"
        )
        assert got.tolist() == [0, 0, 1]
