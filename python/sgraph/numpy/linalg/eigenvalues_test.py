import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    WIDE,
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
    run,
)


def projectors(eigh, x, *options):
    w, v = eigh(x + adjoint(x), *options)
    return w, v[..., :, None, :] * v.conj()[..., None, :, :]


test_op = table_test(
    [
        row("eigh", [case(A(2, 3, 3), "U")], projectors, WIDE, bad=[case(A(2, 2), "X")]),
        row("eigvalsh", [case(A(3, 3))], lambda f, x: f(x + adjoint(x))),
    ]
)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@by_each_method
def test_hard_spectra(dtype, target):
    n, eps = 33, numpy.finfo(dtype).eps
    q = numpy.linalg.qr(gaussian(n, n, dtype=dtype))[0]
    k = numpy.arange(n)
    spectra = [k - 16, k % 2, k * 0, 1 + k * eps, 1 + k * eps**0.5, 0.3**k, k * 1e30, k * 1e-25]
    wilkinson = numpy.diag(abs(k - 16)) + numpy.eye(n, k=1) + numpy.eye(n, k=-1)
    a = numpy.stack([*(q * w @ adjoint(q) for w in spectra), wilkinson, numpy.ones((n, n))])
    a = ((a + adjoint(a)) / 2).astype(dtype)
    result, expected = run(np.linalg.eigh, a, target=target), numpy.linalg.eigvalsh(a)
    w, v = result.eigenvalues, result.eigenvectors
    scale = numpy.maximum(abs(expected).max(-1, keepdims=True), 1e-30)
    assert_small((w - expected) / scale, 20 * eps)
    assert_small((a @ v - v * w[:, None]) / scale[:, None], 20 * eps)
    assert_orthonormal(v, 20 * eps)


def test_one_triangle_is_read():
    a = gaussian(3, 3, dtype="complex128")
    results = run(lambda a: [np.linalg.eigvalsh(a, side) for side in "LU"], a, quick=True)
    assert_trees_close(results, [numpy.linalg.eigvalsh(a, side) for side in "LU"])


def test_gradients_with_repeated_values():
    def squares(a):
        return (np.linalg.eigvalsh(a) ** 2).sum()

    def of_span(a):
        v = np.linalg.eigh(a).eigenvectors[:, :2]
        return (v @ v.T)[0, 2]

    a = numpy.diag([1.0, 1, 3])
    gradients = run(lambda a: [sg.grad(f)(a) for f in (squares, of_span)], a, quick=True)
    assert_trees_close(gradients, [2 * a, [-0.25 * numpy.fliplr(numpy.diag([1, 0, 1]))]])
