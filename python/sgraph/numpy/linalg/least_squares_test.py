import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    assert_small,
    gaussian,
    hilbert,
    regular,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_close,
    assert_trees_close,
    import_torch,
    run,
)
from tests.run_time import assert_refuses


def of_product(pinv, x):
    """Its rank is deficient, and stays the same nearby."""
    return pinv(x[:3] @ x[3:].mT, rtol=1e-10)


def of_halves(lstsq, x):
    return lstsq(x[:, :2], x[:, 2:])


def in_torch(a, b):
    linalg = import_torch().linalg
    x = linalg.pinv(a) @ b
    return x, ((b - a @ x).abs() ** 2).sum(0), linalg.svdvals(a)


test_op = table_test(
    [
        row("pinv", [case(A(7, 2))], of_product, ["complex128"]),
        row(
            "lstsq",
            [case(regular(4, 4))],
            of_halves,
            torch=lambda x: of_halves(in_torch, x),
        ),
        row(
            "matrix_rank",
            [
                case(numpy.ones((2, 3, 4), "float32") * numpy.float32([[[0]], [[1]]])),
                case(numpy.diag([4.0, 2, 1]), numpy.array([0.5, 1, 3])),
                case(numpy.diag([4.0, 2, 1]), rtol=0.3, hermitian=True),
                case(numpy.ones(3)),
            ],
            smooth=False,
            bad=[case(A(2, 2), 1, rtol=1), case(A(2, 2, 2), A(3)), case(A(2, 3), hermitian=True)],
        ),
    ]
)


def test_deficient_wide_and_empty_systems_as_in_numpy():
    problems = [
        (gaussian(3, 2) @ gaussian(2, 4), gaussian(3)),
        (numpy.zeros((2, 2)), gaussian(2, 1)),
        (numpy.zeros((0, 2)), numpy.zeros(0)),
    ]
    results = run(lambda problems: [np.linalg.lstsq(*p) for p in problems], problems, quick=True)
    assert_trees_close(results, [numpy.linalg.lstsq(*p) for p in problems])


def test_an_ill_conditioned_stack_has_small_residuals():
    a = numpy.stack([hilbert(12)[:, :10], gaussian(12, 10)])
    b = a @ gaussian(10, 1)
    result = run(lambda a, b: np.linalg.lstsq(a, b, -1), a, b, quick=True)
    assert_small(a @ result.solution - b, 1e-14)
    assert result.rank.tolist() == [10, 10] and result.residuals.shape == (2, 1)


def test_pinv_has_a_gradient_where_singular_values_repeat_and_a_cutoff_for_each_matrix():
    a, cutoffs = numpy.diag([2.0, 2, 1]), numpy.array([0.1, 0.6])
    x, gradient = run(
        lambda a: (np.linalg.pinv(a, cutoffs), sg.grad(lambda a: np.linalg.pinv(a).sum())(a)),
        a,
        quick=True,
    )
    assert_close(x, [numpy.diag([0.5, 0.5, 1]), numpy.diag([0.5, 0.5, 0])])
    assert_close(gradient, -numpy.outer([0.5, 0.5, 1], [0.5, 0.5, 1]))


@pytest.mark.parametrize("arguments", [([[1]], [1, 2]), ([1], [1]), ([[1]], [1], 1j)])
def test_lstsq_refuses(arguments):
    with pytest.raises(sg.Error, match="lstsq: expected"):
        np.linalg.lstsq(*arguments)


def test_a_matrix_that_is_not_finite_has_no_rank():
    bad = [[[1, numpy.nan]], [[numpy.inf, 1]]]
    assert assert_refuses(lambda a: np.linalg.matrix_rank(a), [[1.0, 2]], bad, "without NaN") == 1


@pytest.mark.parametrize(
    ("dtype", "rows", "start", "stop"),
    [
        ("float32", 10_000, 0, 1000),
        ("float32", 300_001, 0, 6_000_000),
        ("float64", 100_001, 1.7e9, 1.7e9 + 1e5),
    ],
)
def test_many_rows_keep_the_intercept(dtype, rows, start, stop):
    t = numpy.linspace(start, stop, rows, dtype=dtype)
    a, y = numpy.stack([t, numpy.ones_like(t)], 1), 2 * t + 50

    def fits(a, y):
        solution, _, rank, _ = np.linalg.lstsq(a, y)
        return rank, solution, np.polyfit(a[:, 0], y, 1), np.linalg.pinv(a), np.linalg.pinv(a.T).T

    rank, solution, coefficients, *inverses = run(fits, a, y, quick=True)
    assert rank == 2 and {x.dtype.name for x in (solution, coefficients, *inverses)} == {dtype}
    numpy.testing.assert_allclose([solution, coefficients], [[2, 50]] * 2, rtol=1e-2)
    for inverse in inverses:
        numpy.testing.assert_allclose(inverse @ (y / y.max()) * y.max(), [2, 50], rtol=2e-2)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_many_rows_do_not_hide_columns_that_depend_on_others(dtype):
    t = numpy.linspace(0, 1000, 20_000, dtype=dtype)
    one, y = numpy.ones_like(t), 2 * t + 50
    thirds = [one, 0 * one, t / 3, t / 7 + 0.1, 1e-30 * numpy.sin(t)]
    a = numpy.stack([numpy.stack([t, one, third], 1) for third in thirds])
    result, ranks = run(lambda a: (np.linalg.lstsq(a, y), np.linalg.matrix_rank(a)), a, quick=True)
    assert result.rank.tolist() == ranks.tolist() == [2] * len(thirds)
    shortest = [numpy.linalg.lstsq(matrix, y, 1e-6)[0] for matrix in a]
    numpy.testing.assert_allclose(result.solution, shortest, atol=1e-3)
