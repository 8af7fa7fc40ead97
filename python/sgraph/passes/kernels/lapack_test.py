import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels import openblas
from sgraph.passes.target import for_deterministic
from tests.matrix_cases import adjoint, assert_orthonormal, assert_small, gaussian
from tests.oracles import WITH_KERNELS, WITHOUT_KERNELS
from tests.pass_checks import equations, primitives_after, run_for

ALONE = sg.Target(
    "cpu",
    [name for name in WITH_KERNELS.passes if name.startswith("cpu/") and name != "cpu/lapack"],
    kernels=True,
)
DTYPES = ["float32", "float64", "complex64", "complex128"]
la = np.linalg


def kernels(function, *args, target=ALONE):
    graph = sg.optimize(sg.trace(function, *args), target)
    return [e.params["name"].removeprefix("sgraph.") for e in equations(graph, "foreign_call")]


def definite(x):
    return x @ adjoint(x) + x.shape[-1] * numpy.eye(x.shape[-1], dtype=x.dtype)


def assert_near(got, want, bound):
    assert got.shape == want.shape
    assert_small(got - want, bound * abs(want).max(initial=0))


def solves(a, b, p):
    return {
        "solve": la.solve(a, b),
        "transposed": la.solve(a.mT, b),
        "back": sg.vjp(lambda b: la.solve(a, b))((b,), b)[1][0],
        "inv": la.inv(a),
        "det": la.det(a / (a.shape[-1] + 16)),
        "cholesky": la.cholesky(p),
        "upper": la.cholesky(p, upper=True),
        "triangular": la.solve_triangular(p, b, "T"),
        "slogdet": la.slogdet(a)[1],
        "right": la.solve_triangular(p, a.mT, lower=True).mT,
    }


def test_each_primitive_has_its_kernel():
    a = sg.f32[2, 3, 3]
    functions = [la.cholesky, la.det, la.eigh, la.inv, la.qr, la.slogdet, la.svd]
    assert [kernels(f, a)[-1] for f in functions] == [
        *("cholesky", "det", "eigh", "lu_inverse", "qr", "det", "svd")
    ]
    assert kernels(la.solve, a, a) == ["lu", "lu_solve"]
    assert kernels(lambda a: la.solve(a, np.eye(3, k=1)), a) == ["lu", "lu_solve"]
    assert kernels(la.solve_triangular, a, a) == ["triangular_solve"]


def test_the_expansions_serve_where_kernels_cannot(monkeypatch):
    targets = [WITHOUT_KERNELS, for_deterministic(ALONE), "portable", "cuda"]
    monkeypatch.setattr(openblas, "library_path", lambda: None)
    targets.append(sg.Target("cpu", ALONE.disabled, kernels=True))
    assert not any(kernels(la.cholesky, sg.f32[3, 3], target=target) for target in targets)
    assert not kernels(la.eigvalsh, sg.f32[30000, 30000])
    assert not kernels(la.qr, sg.f32[2**31, 1])
    assert not kernels(la.svd, sg.f32[3, 0])


def test_nothing_is_transposed_or_computed_in_vain():
    def views(a, wide):
        return (
            la.cholesky(a, upper=True),
            la.svd(wide),
            la.svd(wide.T, compute_uv=False),
            la.solve(a.T, wide),
        )

    assert "transpose" not in primitives_after(ALONE, views, sg.f32[3, 3], sg.f32[3, 5])
    graph = sg.trace(lambda a: (la.eigh(a)[0], la.svd(a)[1], la.qr(a, "r")), sg.f32[3, 3])
    calls = equations(sg.optimize(graph, ALONE), "foreign_call")
    assert [[x.size for x in call.params["types"]] for call in calls] == [[3], [3], [0, 9]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_solves_agree_with_numpy(dtype):
    random = numpy.random.default_rng(DTYPES.index(dtype))
    problems = []
    for stack, low, high in [((700,), 1, 5), ((2, 3), 5, 17), ((3,), 17, 129), ((), 129, 300)]:
        n, k = random.integers(low, high), random.integers(1, high)
        x = gaussian(*stack, n, n, dtype=dtype)
        a = x + numpy.eye(n, dtype=dtype)[random.permutation(n)] * int(n + 16)
        problems.append((a, gaussian(*stack, n, k, dtype=dtype, seed=1), definite(x)))
    results = run_for(ALONE, lambda problems: [solves(*p) for p in problems], problems)
    for (a, b, p), got in zip(problems, results):
        solve, cholesky = numpy.linalg.solve, numpy.linalg.cholesky
        want = {
            "solve": solve(a, b),
            "transposed": solve(a.mT, b),
            "back": solve(a.mT, b),
            "inv": numpy.linalg.inv(a),
            "det": numpy.linalg.det(a / (a.shape[-1] + 16)),
            "cholesky": cholesky(p),
            "upper": cholesky(p, upper=True),
            "triangular": solve(numpy.triu(p).mT, b),
            "slogdet": numpy.linalg.slogdet(a)[1],
            "right": solve(numpy.tril(p), a.mT).mT,
        }
        for name, value in want.items():
            assert_near(got[name], value, 100 * numpy.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_decompositions_agree_with_numpy(dtype):
    random, bound = numpy.random.default_rng(DTYPES.index(dtype)), 100 * numpy.finfo(dtype).eps
    ranges = [((300,), 1, 6), ((2, 3), 3, 17), ((3,), 6, 80), ((), 80, 200)]
    xs = [gaussian(*s, *random.integers(low, high, 2), dtype=dtype) for s, low, high in ranges]
    problems = [(x, definite(x[..., : min(x.shape[-2:]), : min(x.shape[-2:])])) for x in xs]

    def decompose(a, h):
        return la.qr(a), la.qr(a.mT, "complete"), la.svd(a), la.svd(a, False), la.eigh(h, "U")

    results = run_for(ALONE, lambda problems: [decompose(*p) for p in problems], problems)
    for (a, h), (qr, complete, *svds, (w, v)) in zip(problems, results):
        for x, (q, r) in [(a, qr), (a.mT, complete)]:
            assert_near(q @ r, x, bound)
            assert_orthonormal(q, bound)
        assert_near(qr.R, numpy.linalg.qr(a, "r"), 100 * bound)
        for u, s, vh in svds:
            k = s.shape[-1]
            assert_near(s, numpy.linalg.svdvals(a), bound)
            assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, bound)
            assert_orthonormal(u, bound)
            assert_orthonormal(adjoint(vh), bound)
        assert_near(w, numpy.linalg.eigvalsh(h), bound)
        assert_near(v * w[..., None, :] @ adjoint(v), h, bound)
        assert_orthonormal(v, bound)


@pytest.mark.parametrize("n", [3, 24])
def test_singular_huge_and_infinite_matrices(n):
    a = numpy.stack([definite(gaussian(n, n, dtype="float32"))] * 6)
    a[0, 2, 1], a[1, 0, 0], a[2, 2, 0], a[3], a[4] = numpy.nan, numpy.nan, numpy.inf, 0, 1
    a[5] *= 1e38 / a[5].max()

    def results(a):
        return la.solve(a, a), la.cholesky(a), la.qr(a).R, *la.eigh(a), *la.svd(a), la.slogdet(a)

    x, factor, r, *spectra, (sign, logarithm) = run_for(ALONE, results, a)
    assert not numpy.isfinite(x[:5]).all((1, 2)).any() and numpy.isnan(factor[:5, -1]).all()
    assert not numpy.isfinite(r[:3]).all((1, 2)).any() and numpy.isfinite(r[3:]).all()
    assert all(numpy.isnan(y[:3]).all() and numpy.isfinite(y[3:]).all() for y in spectra)
    assert numpy.isnan(logarithm[:2]).all() and not numpy.isfinite(logarithm[2])
    assert sign[3:].tolist() == [0, 0, 1] and logarithm[3] == logarithm[4] == -numpy.inf
    assert_near(x[5], numpy.eye(n), 1e-5)
    assert_near(logarithm[5], numpy.linalg.slogdet(a[5].astype(float))[1], 1e-6)


def test_gradients_agree_with_finite_differences():
    def loss(xp, a, b):
        p, linalg = a @ a.T + xp.eye(len(a)), xp.linalg
        parts = [linalg.solve(a, b), linalg.slogdet(a)[1], linalg.svdvals(b), *linalg.qr(b)]
        parts += [f(p) for f in (linalg.inv, linalg.cholesky, linalg.eigvalsh)]
        return sum(xp.sin(x).sum() for x in parts)

    a, da = gaussian(2, 23, 23) + [[[6]], [[0]]] * numpy.eye(23)
    b, db = gaussian(2, 23, 7, seed=1)
    gradient = sg.grad(lambda a, b: loss(np, a, b), (0, 1))
    assert {"lu_solve", "triangular_solve", "eigh", "svd"} <= set(kernels(gradient, a, b))
    of_a, of_b = run_for(WITH_KERNELS, gradient, a, b)
    before, after = (loss(numpy, a + t * da, b + t * db) for t in (-1e-6, 1e-6))
    assert_near((of_a * da).sum() + (of_b * db).sum(), (after - before) / 2e-6, 1e-6)
