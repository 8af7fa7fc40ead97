import functools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    adjoint,
    assert_orthonormal,
    assert_small,
    by_each_method,
    gaussian,
    hilbert,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_close,
    assert_trees_close,
    check_derivatives,
    run,
)


def invariants(svd, a, full_matrices):
    u, s, vh = svd(a, full_matrices)
    k = s.shape[-1]
    rest = u[..., k:]
    return s, u[..., :, :k, None] * vh[..., None, :k, :], rest @ adjoint(rest)


test_op = table_test(
    [
        row("svd", [case(A(2, 2, 3), False)], invariants, ["complex128"], bad=[case(A(2), True)]),
        row("svdvals", [case(A(3, 3))], bad=[case(A())]),
    ]
)


@pytest.mark.parametrize(("m", "n", "dtype"), [(30, 21, "float64"), (12, 17, "complex64")])
@by_each_method
def test_hard_matrices(m, n, dtype, target):
    x, k, eps = gaussian(m, n, dtype=dtype), min(m, n), numpy.finfo(dtype).eps
    cases = [x, x * 0, x * 0 + 1, x[:, :3] @ x[:3], x * (numpy.arange(n) % 2), x * 1e30, x * 1e-25]
    a = numpy.stack([*cases, hilbert(30)[:m, :n], numpy.eye(m, n) + x * eps]).astype(dtype)
    result, expected = run(np.linalg.svd, a, target=target), numpy.linalg.svdvals(a)
    scale = numpy.maximum(expected[:, :1], 1e-30)
    assert_small((result.S - expected) / scale, 20 * eps)
    product = result.U[..., :k] * result.S[:, None] @ result.Vh[:, :k]
    assert_small((product - a) / scale[:, None], 20 * eps)
    assert_orthonormal(result.U, 20 * eps)
    assert_orthonormal(result.Vh, 20 * eps)


def test_derivatives_of_full_matrices():
    # PyTorch ignores the further columns.
    ours, numpys = (
        functools.partial(invariants, xp.linalg.svd, full_matrices=True) for xp in (np, numpy)
    )
    check_derivatives(ours, gaussian(4, 2), reference=numpys)


@by_each_method
def test_small_values_keep_their_relative_accuracy(target):
    s = numpy.logspace(0, -100, 6)
    q = numpy.linalg.qr(gaussian(6, 6))[0]
    assert_small(
        run(np.linalg.svdvals, (q * s)[:, [3, 5, 0, 2, 1, 4]], target=target) / s - 1, 1e-14
    )


def test_a_hermitian_matrix_is_read_from_its_lower_triangle():
    a = gaussian(3, 3)
    s = run(lambda a: np.linalg.svd(a, compute_uv=False, hermitian=True), a, quick=True)
    assert_close(s, numpy.linalg.svd(a, compute_uv=False, hermitian=True))


def test_gradients_with_repeated_and_zero_values():
    weights = gaussian(3, 3)

    def squares(a):
        return (np.linalg.svdvals(a) ** 2).sum()

    def polar(a):
        u, _, vh = np.linalg.svd(a)
        return (u @ vh * weights).sum()

    a = numpy.diag([2.0, 2, 0])
    gradients = run(
        lambda a, b: (sg.grad(squares)(a), sg.grad(polar)(b)), a, numpy.eye(3), quick=True
    )
    assert_trees_close(gradients, (2 * a, (weights - weights.T) / 2))
