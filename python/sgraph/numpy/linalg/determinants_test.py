import itertools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    WIDE,
    by_each_method,
    gaussian,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_close,
    assert_trees_close,
    run,
)

test_op = table_test(
    [
        row("det", [case(A(2, 3, 3)), case(A(1, 1))], dtypes=WIDE, bad=[case(A(2, 3)), case(A(2))]),
        row("slogdet", [case(A(2, 3, 3))], dtypes=["complex128"], bad=[case(A(2, 3))]),
    ]
)


def derivative(a, *directions):
    """Exactly: the determinant is linear in each row."""
    total = 0
    for rows in itertools.permutations(range(a.shape[-1]), len(directions)):
        changed = a.copy()
        for i, direction in zip(rows, directions):
            changed[..., i, :] = direction[..., i, :]
        total += numpy.linalg.det(changed)
    return total


def every_rank(n, dtype):
    x, y = gaussian(2, n, n, dtype=dtype)
    rounded = [x[:, :rank] @ y[:rank] for rank in range(n + 1)]
    exact = [x * (numpy.arange(n) >= lost) for lost in range(n)]
    return numpy.stack(rounded + exact)


@by_each_method
def test_the_gradient_at_every_rank(target):
    a = every_rank(5, "complex128")
    units = numpy.eye(25).reshape(5, 5, 5, 5)
    expected = numpy.moveaxis([[derivative(a, unit) for unit in units[i]] for i in range(5)], 2, 0)
    gradient = lambda a: sg.vjp(np.linalg.det)((a,), np.ones(len(a), a.dtype))[1][0]
    assert_close(run(gradient, a, target=target), expected, terms=abs(expected).max())


@pytest.mark.parametrize(("n", "dtype"), [(2, "complex128"), (6, "float64")])
def test_three_derivatives_at_every_rank(n, dtype):
    a = every_rank(n, dtype)
    u, v, w = gaussian(3, *a.shape, dtype=dtype, seed=1)

    def first(a):
        return (sg.vjp(np.linalg.det)((a,), np.ones(len(a), dtype))[1][0] * u).sum((1, 2))

    def second(a):
        return sg.jvp(first)((a,), (v,))

    results, (_, third) = run(lambda a: sg.jvp(second)((a,), (w,)), a, quick=True)
    expected = [derivative(a, *ds) + numpy.zeros(len(a)) for ds in ([u], [u, v], [u, v, w])]
    assert_trees_close([*results, third], expected, 1e-9)


@by_each_method
def test_partial_products_may_leave_the_range(target):
    scales = [
        [1e30, 1e30, 1e-30, 3e-30],
        [1e-30, 1e-30, 1e30, 3e30],
        [1e30, 1e30, 1, 0],
        [1e30] * 4,
    ]
    a = (numpy.eye(4) * numpy.array(scales)[:, None]).astype("float32")
    assert_close(run(np.linalg.det, a, target=target), [3, 3, 0, numpy.inf])


@by_each_method
def test_slogdet_of_singular_and_huge_matrices(target):
    a = numpy.stack([numpy.ones((40, 40)), gaussian(40, 40) * 1e100])
    result = run(np.linalg.slogdet, a, target=target)
    assert_trees_close((result.sign, result.logabsdet), numpy.linalg.slogdet(a))


def test_a_fourth_derivative_that_is_not_known_is_not_finite():
    def derivative(order, t):
        if not order:
            return np.linalg.det(t * numpy.eye(4))
        return sg.jvp(lambda t: derivative(order - 1, t))((t,), (np.ones_like(t),))[1]

    assert not numpy.isfinite(run(lambda t: derivative(4, t), numpy.float64(0), quick=True))
