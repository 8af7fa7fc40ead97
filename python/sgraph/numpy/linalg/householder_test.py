import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.numpy.linalg.householder import triangularize
from tests.matrix_cases import (
    adjoint,
    assert_orthonormal,
    assert_small,
    by_each_method,
    gaussian,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_trees_close,
    check_derivatives,
    run,
)


def spans(qr, a):
    """Past the columns of `a`, only the span is determined."""
    q, r = qr(a, "complete")
    rest = q[..., a.shape[-1] :]
    return q[..., : a.shape[-1]], r, rest @ adjoint(rest)


test_op = table_test(
    [
        row(
            "qr",
            [case(A(2, 3, 2)), case(A(2, 3))],
            dtypes=["complex128"],
            bad=[case(A(2)), case(A(2, 2), "raw")],
        ),
    ]
)


@pytest.mark.parametrize("mode", ["complete", "r"])
@by_each_method
def test_the_signs_are_numpys(mode, target):
    a = gaussian(3, 7, 4)
    a[1], a[2] = numpy.triu(a[1]), 0
    assert_trees_close(
        run(lambda a: np.linalg.qr(a, mode), a, target=target), numpy.linalg.qr(a, mode), 1e-14
    )


@by_each_method
def test_q_is_orthonormal_whatever_the_rank_and_scale(target):
    x = gaussian(20, 20)
    a = numpy.stack([x * 0 + 1, x * 1e30, x * 1e-25, x * numpy.logspace(-19, 19, 20)]).astype(
        "float32"
    )
    result = run(np.linalg.qr, a, target=target)
    assert_orthonormal(result.Q, 2e-6)
    assert_small((result.Q @ result.R - a) / abs(a).max(-2, keepdims=True), 4e-6)


def test_derivatives_of_the_complete_mode():
    # PyTorch does not differentiate it.
    check_derivatives(
        lambda a: spans(np.linalg.qr, a),
        gaussian(4, 2),
        reference=lambda a: spans(numpy.linalg.qr, a),
    )


def test_pivoting_reveals_the_rank():
    a = gaussian(6, 2) @ gaussian(2, 5) * numpy.arange(5)
    q, r = run(lambda a: triangularize(a, pivoting=True), a)
    assert_small(q @ r - a, 1e-14)
    assert_small(r[2:], 1e-14)


def test_only_derivatives_that_need_a_dependent_column_are_nan():
    a = gaussian(4, 2) @ numpy.array([[1, 0.3, 0.7], [0.2, 1, 0.9]])

    def rebuilt(a, count):
        q, r = np.linalg.qr(a)
        return (q[:, :count] @ r[:count, :count]).sum()

    def derivatives(a):
        return [d(rebuilt)(a, count) for count in (2, 3) for d in (sg.grad, sg.jacfwd)]

    got = run(derivatives, a, quick=True)
    assert_trees_close(got[:2], [numpy.ones((4, 3)) * [1, 1, 0]] * 2)
    assert all(numpy.isnan(x).any() for x in got[2:])
