import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.numpy.linalg.ties import rounding_scales, tied_pairs
from tests.matrix_cases import adjoint, gaussian
from tests.oracles import run

W = gaussian(4, 4) + numpy.arange(4)


def rebuilt(xp, a, f=lambda w: w):
    w, v = xp.linalg.eigh(a)
    return (v * f(w)) @ adjoint(v)


def projector(vectors):
    return vectors @ adjoint(vectors)


def by_quotients(xp, a):
    v = xp.linalg.eigh(a)[1]
    return (v * xp.diagonal(adjoint(v) @ a @ v)) @ adjoint(v)


def by_two_calls(xp, a):
    v = xp.linalg.eigh(a)[1]
    return (v * xp.linalg.eigvalsh(a)) @ adjoint(v)


def factors(xp, a, f, count=4):
    u, s, vh = xp.linalg.svd(a, full_matrices=False)
    return (u[:, :count] * f(s[:count])) @ vh[:count]


def top(xp, a):
    w, v = xp.linalg.eigh(a)
    return w[-1] * projector(v[:, -1:])


PAIR, ONES, NULL = [1, 1, 2, 5], [1, 1, 1, 1], [0, 0, 2, 5]
# The function, the values, and how many orders of derivatives must be finite.
HERMITIAN = {
    "rebuilt": (rebuilt, ONES, 0),
    "logarithm": (lambda xp, a: rebuilt(xp, a, xp.log), PAIR, 0),
    "exponential": (lambda xp, a: rebuilt(xp, a, xp.exp), NULL, 0),
    "quotients": (by_quotients, PAIR, 0),
    "two calls": (by_two_calls, PAIR, 0),
    "symmetric": (lambda xp, a: (xp.linalg.eigvalsh(a) ** 3).sum(), PAIR, 1),
    "greatest": (lambda xp, a: xp.linalg.eigvalsh(a)[-1], PAIR, 2),
    "span": (lambda xp, a: projector(xp.linalg.eigh(a)[1][:, :2]), PAIR, 1),
    "other vector": (top, NULL, 1),
}
GENERAL = {
    "rebuilt": (lambda xp, a: factors(xp, a, lambda s: s), ONES, 0),
    "rebuilt at one zero": (lambda xp, a: factors(xp, a, lambda s: s), [0, 1, 2, 3], 0),
    "polar": (lambda xp, a: factors(xp, a, lambda s: 1), ONES, 1),
    "truncated": (lambda xp, a: factors(xp, a, lambda s: s, 2), NULL, 1),
    "null space": (lambda xp, a: projector(adjoint(xp.linalg.svd(a)[2][2:])), NULL, 1),
    "nuclear norm": (lambda xp, a: xp.linalg.norm(a, "nuc"), ONES, 2),
}


SECOND_ORDER = {"symmetric", "greatest", "rebuilt at one zero", "nuclear norm"}


def check(name, function, values, finite_orders, left, right, direction):
    """Each derivative along `direction` is that of NumPy's differences, or NaN."""
    rows = len(left)
    points = numpy.stack([numpy.eye(rows, 4) * values, left[:, :4] * values @ adjoint(right)])

    def along(xp, a, t):
        result = function(xp, a + t * direction)
        return (result[:4] * W if result.ndim else result).real.sum()

    def derivatives(a):
        def f(t):
            return along(np, a, t)

        t = np.zeros((), "float64")
        first = [sg.grad(f), sg.jacfwd(f)]
        second = [sg.grad(first[0]), sg.hessian(f)] if name in SECOND_ORDER else []
        return np.stack([g(t) for g in first + second])

    for a, got in zip(points, run(sg.vmap(derivatives), points, quick=True)):
        before, at, after = (along(numpy, a, t) for t in (-1e-4, 0, 1e-4))
        want = numpy.repeat([(after - before) / 2e-4, (after - 2 * at + before) / 1e-8], 2)
        want = want[: len(got)]
        assert numpy.isfinite(got[: 2 * finite_orders]).all(), got
        numpy.testing.assert_allclose(numpy.where(numpy.isnan(got), want, got), want, 1e-4, 1e-4)


@pytest.mark.parametrize("name", HERMITIAN)
def test_derivatives_of_eigh_are_right_or_nan(name):
    x = gaussian(4, 4, dtype="complex128" if name in ("span", "logarithm") else "float64")
    q = numpy.linalg.qr(x @ x).Q
    check(name, *HERMITIAN[name], q, q, x + adjoint(x))


@pytest.mark.parametrize("name", GENERAL)
def test_derivatives_of_svd_are_right_or_nan(name):
    rows = 6 if name in ("rebuilt at one zero", "null space", "truncated") else 4
    x = gaussian(rows, 4, dtype="complex128" if name == "polar" else "float64")
    left, right = numpy.linalg.qr(x + 1).Q, numpy.linalg.qr(x[:4].T).Q
    check(name, *GENERAL[name], left, right, x)


def test_a_single_tied_vector_has_no_derivative():
    def f(a):
        return np.linalg.eigh(a)[1][:, 0] @ W[0]

    def g(a):
        return np.linalg.svd(a)[0][:, 0] @ W[0]

    def derivatives(a):
        return [d(h)(a) for h in (f, g) for d in (sg.grad, sg.jacfwd)]

    assert all(numpy.isnan(x).any() for x in run(derivatives, numpy.eye(4), quick=True))


def test_a_single_further_column_has_no_gradient():
    def gradients(a):
        functions = [lambda a: np.linalg.svd(a)[0], lambda a: np.linalg.qr(a, "complete")[0]]
        return [sg.grad(lambda a, f=f: f(a)[:, 3] @ W[0])(a) for f in functions]

    assert numpy.isnan(run(gradients, W[:, :2], quick=True)).all()


def test_a_matrix_that_is_masked_out_gets_zero():
    def f(a):
        totals = sg.vmap(lambda a: (rebuilt(np, a) * W).sum())(a)
        return np.where(np.asarray([True, False]), totals, 0).sum()

    got = run(sg.grad(f), numpy.stack([W + W.T, numpy.eye(4)]), quick=True)
    numpy.testing.assert_allclose(got, [(W + W.T) / 2, 0 * W], atol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rounding_ties_values_but_grading_does_not(dtype):
    def count(a):
        w, v = np.linalg.eigh(a)
        return tied_pairs(w, rounding_scales(a, w, v)).sum((-2, -1))

    x = gaussian(60, 60).astype(dtype)
    q, graded = numpy.linalg.qr(x).Q, numpy.diag(0.5 ** numpy.arange(60))
    a = numpy.stack([q @ q.T, x[:, :1] * x[:, 0], 0 * x + 1, graded, x + x.T]).astype(dtype)
    assert run(count, a).tolist() == [60 * 59, 59 * 58, 59 * 58, 0, 0]
