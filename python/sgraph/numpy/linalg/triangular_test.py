import numpy
import pytest

import sgraph.numpy as np
from tests.matrix_cases import (
    WIDE,
    adjoint,
    assert_small,
    by_each_method,
    gaussian,
    hilbert,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    import_torch,
    run,
)


def reference(library):
    def solve(a, b, trans=0, lower=False, unit_diagonal=False):
        xp = library()
        a = xp.tril(a, -unit_diagonal) if lower else xp.triu(a, +unit_diagonal)
        a = a + xp.eye(a.shape[-1], dtype=a.dtype) * unit_diagonal
        return xp.linalg.solve({0: a, "T": a.mT, 2: adjoint(a)}[trans], b)

    return solve


def square(*shape):
    return A(*shape, low=1, high=2)


test_op = table_test(
    [
        row(
            "solve_triangular",
            [
                case(square(3, 3), A(3), 2),
                case(square(2, 1, 3, 3), A(2, 3, 2), lower=True, unit_diagonal=True),
                case(numpy.eye(2), numpy.ones((2, 0)), "T"),
            ],
            dtypes=WIDE,
            reference=reference(lambda: numpy),
            torch=reference(import_torch),
            bad=[
                case(A(2, 3), A(2)),
                case(A(2, 2), A(3)),
                case(A(2, 2), A(2), 3),
                case(A(2, 2), A()),
            ],
        )
    ]
)


@pytest.mark.parametrize("columns", [1, 3])
@by_each_method
def test_residuals_are_small_however_ill_conditioned_and_the_other_triangle_is_not_read(
    columns, target
):
    r = numpy.linalg.qr(hilbert(70), "r")
    b = r @ gaussian(70, columns)
    x = run(np.linalg.solve_triangular, r + numpy.tril(r * numpy.nan, -1), b, target=target)
    assert_small(r @ x - b, 1e-14)


@by_each_method
def test_a_zero_on_the_diagonal_gives_infinity(target):
    x = run(
        np.linalg.solve_triangular,
        numpy.array([[0.0, 1], [0, 2]]),
        numpy.array([3.0, 2]),
        target=target,
    )
    assert x.tolist() == [numpy.inf, 1]
