import numpy
import pytest
import torch

import sgraph.numpy as np
from tests.op_table import A, Op, case, edge_values, table_test
from tests.oracles import run
from tests.run_time import assert_refuses

DTYPES = ["float64", "bfloat16", "int32", "complex128"]
COUNTS = numpy.array([1, 2, 1, 3])


def torch_average(x, axis=None, weights=None, returned=False, keepdims=False):
    w = torch.ones_like(x) if weights is None else weights
    w = (w.T[:, None] if w.shape != x.shape else w).expand(x.shape)
    total = w.sum(axis, keepdim=keepdims)
    mean = (x * w).sum(axis, keepdim=keepdims) / total
    return (mean, total) if returned else mean


def variables(x, y=None, rowvar=True):
    rows = [v if rowvar or v.ndim < 2 else v.T for v in (x, y) if v is not None]
    return torch.vstack(rows)


test_op = table_test(
    [
        Op(
            np.ptp,
            [case(A(2, 3), 1, keepdims=True), case(numpy.array([1, numpy.nan]))],
            torch=lambda x, axis, keepdims: x.amax(axis, keepdims) - x.amin(axis, keepdims),
            dtypes=DTYPES[:3],
            bad=[case(A(0))],
        ),
        Op(
            np.count_nonzero,
            [case(A(2, 3), -1, keepdims=True), case(A(0)), case(edge_values("float32"))],
            dtypes=["int8", "complex64", "bool"],
        ),
        Op(
            np.average,
            [
                case(A(2, 2, 3), (2, 0), A(3, 2, low=1), True),
                case(A(3), 0, A(3, low=1)),
                case(A(2, 3), 1, returned=True, keepdims=True),
            ],
            torch=torch_average,
            dtypes=DTYPES,
            bad=[case(A(2, 3), weights=A(3)), case(A(2, 3), 0, A(3))],
        ),
        Op(
            np.cov,
            [case(A(4, 2), A(4), False), case(A(3), bias=True), case(numpy.ones(1))],
            lambda m, *args, **options: numpy.cov(m, *args, **options).astype(
                m.dtype if m.dtype.kind in "fc" else float
            ),
            torch=lambda *args, bias=False: torch.cov(variables(*args), correction=1 - bias),
            dtypes=DTYPES,
            bad=[
                case(A(2, 2, 2)),
                case(A(2), A(3)),
                case(A(2), ddof=0.5),
                case(A(2), aweights=A(3)),
            ],
        ),
        Op(
            np.cov,
            [case(A(2, 4), fweights=COUNTS, aweights=A(4, low=1)), case(A(4), fweights=COUNTS)],
            numpy.cov,
            torch=torch.cov,
            dtypes=["float64"],
            name="weighted_cov",
        ),
        Op(
            np.corrcoef,
            [case(A(5, 2), A(5), False), case(numpy.ones(3)), case(numpy.arange(3.0))],
            lambda x, *args: numpy.corrcoef(x, *args).astype(
                x.dtype if x.dtype.kind in "fc" else float
            ),
            torch=lambda *args: torch.corrcoef(variables(*args)),
            dtypes=DTYPES,
        ),
    ]
)


def test_half_precision_weights_do_not_overflow():
    x = numpy.full(1000, 300, "float16")
    assert run(lambda x: np.average(x, weights=x), x) == 300


def test_invalid_weights_raise():
    x = numpy.array([[1.0, 2, 4], [0, 1, 0]])
    mean = lambda weights: np.average(x, 1, weights)
    assert_refuses(mean, [1.0, -1, 1], [[0, 0, 0], [1, -2, 1]], "sum is not 0")
    assert_refuses(mean, x, [[[1, 1, 1], [0, 0, 0]]], "sum is not 0")
    for option, bad in [("aweights", [numpy.nan, 1, 1]), ("fweights", [0.5, 1, 1])]:
        spread = lambda w, option=option: np.cov(x, **{option: w})
        assert_refuses(spread, [2.0, 0, 1], [bad, [-1, 2, 2], [0, 0, 0]], "weights", known=False)


OFFSETS = numpy.array([0, 10, 20, 50, 51])
STATISTICS = [
    lambda np, t: np.std(t),
    lambda np, t: np.nanvar(t, ddof=1),
    lambda np, t: np.std(t, dtype=float),
    lambda np, t: np.var(np.stack([t, t[::-1]]), 1, where=OFFSETS > 0),
    lambda np, t: np.cov(t, OFFSETS.astype("int32")),
    lambda np, t: np.corrcoef(np.stack([t, t[::-1]], 1), rowvar=False),
    lambda np, t: np.gradient(t),
    lambda np, t: np.gradient(OFFSETS.astype("float32") ** 2, t),
    lambda np, t: np.trapezoid(OFFSETS.astype("float32"), t),
    lambda np, t: np.mean(np.concatenate([t, -t[:1].repeat(5)])),
]


@pytest.mark.parametrize(("dtype", "start"), [("int32", 1_700_000_001), ("int64", 17 * 10**17 + 1)])
def test_the_spread_of_large_integers_is_that_of_small_ones(dtype, start):
    got = run(lambda t: [f(np, t) for f in STATISTICS], (start + OFFSETS).astype(dtype), quick=True)
    for result, statistic in zip(got, STATISTICS):
        numpy.testing.assert_allclose(result, statistic(numpy, OFFSETS), rtol=1e-6)
    assert got[0].dtype == got[-1].dtype == dtype.replace("int", "float")


def test_int32_is_not_rounded_before_a_statistic_is_taken():
    def statistics(np, t):
        pair, heights = np.stack([t[1], -t[0]]), OFFSETS.astype("float32")
        return [
            np.average(pair, weights=np.ones(2, "float32")),
            np.average(pair),
            np.median(pair),
            np.percentile(pair, 50),
            np.interp(t[:-1] + 1, t, heights),
            np.histogram(t, 3, density=True)[0],
            np.polyfit(t, heights, 1)[0],
            np.linalg.det(np.stack([t[:2] - 1_690_000_000, t[1:3] - 1_690_000_000]) * 3),
        ]

    seconds = (1_700_000_001 + OFFSETS).astype("int32")
    got = run(lambda t: statistics(np, t), seconds, quick=True)
    assert {x.dtype.name for x in got} == {"float32"}
    for result, expected in zip(got, statistics(numpy, seconds.astype("int64"))):
        numpy.testing.assert_allclose(result, expected, rtol=1e-3)
