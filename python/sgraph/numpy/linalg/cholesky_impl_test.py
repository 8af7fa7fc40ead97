import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    WIDE,
    adjoint,
    assert_small,
    by_each_method,
    gaussian,
    hilbert,
    regular,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_close,
    import_torch,
    run,
)


def of_gram(cholesky, x, **options):
    return cholesky(x @ adjoint(x), **options)


def solved(library):
    def solve(pair, b):
        factor = library().tril(pair[0]) if pair[1] else adjoint(library().triu(pair[0]))
        return library().linalg.solve(factor @ adjoint(factor), b)

    return solve


test_op = table_test(
    [
        row("cholesky", [case(regular(2, 3, 3), upper=True)], of_gram, WIDE),
        row(
            "cho_solve",
            [case((A(2, 2, low=1), False), A(2, 2, 1)), case((gaussian(2, 2), True), gaussian(2))],
            dtypes=["complex128"],
            reference=solved(lambda: numpy),
            torch=solved(import_torch),
            bad=[case(A(2, 2), A(2)), case((A(2, 2), True), A(3))],
        ),
    ]
)


def test_one_triangle_is_read_and_the_gradient_is_pytorchs():
    a = gaussian(4, 4) + 5 * numpy.eye(4)
    lower, upper, gradient = run(
        lambda a: (
            np.linalg.cholesky(a),
            np.linalg.cholesky(a, upper=True),
            sg.grad(lambda a: np.linalg.cholesky(a).sum())(a),
        ),
        a,
    )
    assert_close(lower, numpy.linalg.cholesky(a))
    assert_close(upper, numpy.linalg.cholesky(a, upper=True))
    tensor = import_torch().tensor(a, requires_grad=True)
    import_torch().linalg.cholesky(tensor).sum().backward()
    assert_close(gradient, tensor.grad)


@by_each_method
def test_a_matrix_that_is_not_definite_gives_nan(target):
    a = numpy.array([[[1, 2], [2, 1]], [[1, 1], [1, 1]], [[4, 0], [0, 9]]], "bfloat16")
    failed = [[numpy.nan, 0], [numpy.nan, numpy.nan]]
    assert_close(run(np.linalg.cholesky, a, target=target), [failed, failed, [[2, 0], [0, 3]]])


@by_each_method
def test_a_nearly_singular_kernel_matrix(target):
    a = hilbert(150) + 1e-13 * numpy.eye(150)
    factor = run(np.linalg.cholesky, a, target=target)
    assert_small(factor @ factor.T - a, 1e-15)
