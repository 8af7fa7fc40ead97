import jax
import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import debug, nn, ops
from tests.oracles import assert_trees_close, primitives, run

X = numpy.array([[-1.0, 0.0, 4.0], [0.25, -9.0, 0.0]])
W = numpy.array([2.0, -1.0, 0.5])
Z = X * (1 + 0.5j)


@sg.custom_jvp
def root_by_jvp(x):
    return np.sqrt(x)


@sg.custom_vjp
def root_by_vjp(x):
    return np.sqrt(x)


@sg.custom_vjp
def clip_gradient(x):
    return x


clip_gradient.defvjp(lambda x: (x, None), lambda _, g: (np.clip(g, -2, 2),))
root_by_jvp.defjvp(lambda p, t: (root_by_jvp(p[0]), t[0] / (2 * root_by_jvp(p[0]))))
root_by_vjp.defvjp(lambda x: (np.sqrt(x), x), lambda x, g: (0.5 * g * x**-0.5,))


def twice(x, w):
    y = np.log(x) * w
    return np.where(x > 0, y, 0) + np.where(x > 1, y * y, 1)


def inside_and_outside(x, w):
    y = np.tanh(x) * w[0]
    return np.where(y > 0, np.sqrt(y), 0) + y


def inside_and_in_a_piece(x, w):
    y = np.log(x) * w
    return np.where(x > 0, y, 0) + y[0, 2] * y[[1], [0]]


def repeated_roots(x, w):
    return sg.scan(lambda c, v: (np.sqrt(c) * v * v, None), x, w)[0]


def by_rows(x, w):
    return sg.scan(lambda _, row: (None, np.sqrt(row) * w), None, x)[1]


def chosen_in_a_loop(x, w):
    def step(c, v):
        c = np.sqrt(c) * v * v
        return c, np.where(x > 0, c, 0)

    return sg.scan(step, x, w)[1]


def captured_by_a_loop(x, w):
    y = np.log(x)
    return sg.scan(lambda c, v: (c + np.where(x > 0, y * v, 0), None), np.zeros_like(x), w)[0]


def bounded_while(x, w):
    def step(state):
        return state[0] + 1, np.sqrt(state[1]) * w[0]

    return sg.while_loop(lambda state: state[0] < 2, step, (0, x), max_steps=3)[1]


def outside_a_branch(x, w):
    def one(v):
        y = np.log(v) * w[0]
        return sg.cond(v > 0, lambda: y * y, lambda: v)

    return np.stack([one(x[0, 0]), one(x[0, 1]), one(x[0, 2])]) + sg.vmap(one)(x[1])


def positive(chain):
    return lambda x, w: np.where(x > 0, chain(x, w), 0)


CASES = {
    "long chain": positive(lambda x, w: np.tanh(np.exp(np.sqrt(x) * np.log(x)) / x) ** 1.5),
    "both sides": lambda x, w: np.where(x > 0, np.log(x), np.sqrt(1 - x) / (x - 4)),
    "nested": lambda x, w: np.where(x != 0, np.where(x > 0, np.log(x), np.sqrt(-x)) / x, w),
    "shared by two": twice,
    "inside and outside": inside_and_outside,
    "inside and in a piece": inside_and_in_a_piece,
    "row parameter": positive(lambda x, w: w * np.log(x)),
    "scalar parameter": positive(lambda x, w: x ** w[0]),
    "chain before a broadcast": lambda x, w: np.where((w > 0) & (x > 0), np.sqrt(w) * np.log(x), 0),
    "scalar condition": lambda x, w: np.where(w[1] > 0, np.sqrt(w[1]) * x, x),
    "sum in the chain": lambda x, w: np.where(w > 0, np.log(w * (1 + x * x)).sum(0) ** 2, 0),
    "layout": lambda x, w: np.where(x.T.ravel()[::-1] > 0, np.sqrt(x).T.ravel()[::-1] * w[0], 0),
    "pieces": lambda x, w: np.where(
        np.concatenate([x[0], w]) > 0, np.concatenate([np.log(x)[0], np.sqrt(w)]), 0
    ),
    "gather": lambda x, w: np.where(w[[1, 0, 1]] > 0, np.sqrt(w)[[1, 0, 1]], 0),
    "einsum": positive(lambda x, w: np.einsum("ij,ij->ij", np.log(x), np.sqrt(x) * w)),
    "select": lambda x, w: np.select([x > 0, x < 0], [np.log(x), w * np.log(-x)], 0),
    "masked sum": lambda x, w: np.sum(w * np.log(x), where=x > 0) + np.mean(1 / x, where=x != 0),
    "masked loss": lambda x, w: nn.mse_loss(w * np.log(x), x, where=x > 0),
    "masked softmax": lambda x, w: ops.softmax(np.where(x > 0, np.log(x) * w, -np.inf)) * w,
    "maximum": lambda x, w: np.maximum(np.log(x * x), -3) + np.clip(1 / (x * x), 0, 5),
    "library": positive(lambda x, w: nn.silu(nn.gelu(np.logaddexp(np.log(x), w)))),
    "chain in a call": positive(sg.jit(lambda x, w: np.sqrt(x) * w)),
    "select in a call": lambda x, w: sg.jit(np.where)(x > 0, np.sqrt(x) * w, 0),
    "remat": lambda x, w: sg.remat(lambda y: np.where(x > 0, y * y, 0))(sg.remat(np.log)(x) * w),
    "custom_jvp": positive(lambda x, w: root_by_jvp(x) * w),
    "carry": positive(repeated_roots),
    "rows": positive(by_rows),
    "select in a loop": chosen_in_a_loop,
    "captured by a loop": captured_by_a_loop,
    "while": positive(bounded_while),
    "chain in a branch": positive(lambda x, w: sg.cond(w[0] > 0, np.log, np.sqrt, x) * w),
    "select in a branch": lambda x, w: sg.cond(
        w[0] > 0, lambda y: np.where(x > 0, y, 0), lambda y: y, np.log(x) * w
    ),
    "outside a branch": outside_a_branch,
    "vmap": lambda x, w: sg.vmap(positive(lambda x, w: np.log(x) * w), (0, None))(x, w),
}


def total(function):
    return lambda x, w: np.sum(np.sin(function(x, w)))


def along(dx, dw, gradients):
    return np.sum(gradients[0] * dx) + np.sum(gradients[1] * dw)


@pytest.mark.parametrize("name", CASES)
def test_derivatives_match_differences_that_stay_on_one_side(name):
    f, rng = total(CASES[name]), numpy.random.default_rng(0)
    # The zeros lie on a boundary, so they do not move. A NaN there would still reach the sums.
    dx, dw, step = rng.normal(size=X.shape) * (X != 0), rng.normal(size=3), 1e-4
    gradient = sg.grad(f, (0, 1))

    def slope(x, w):
        return along(dx, dw, gradient(x, w))

    def forward(x, w):
        return sg.jvp(f)((x, w), (dx, dw))[1]

    def derivatives(x, w):
        values = sg.vmap(lambda t: f(x + t * dx, w + t * dw))(
            np.asarray([-1, 0, 1]) * numpy.float64(step)
        )
        second = [along(dx, dw, sg.grad(g, (0, 1))(x, w)) for g in (slope, forward)]
        return values, [slope(x, w), forward(x, w)], [*second, sg.jvp(slope)((x, w), (dx, dw))[1]]

    (before, at, after), first, second = run(derivatives, X, W, quick=True)
    numpy.testing.assert_allclose(first, (after - before) / (2 * step), rtol=1e-5)
    numpy.testing.assert_allclose(second, (after - 2 * at + before) / step**2, rtol=1e-4)


def root(x):
    return np.where(x > 0, np.sqrt(x), 0)


ROOT_SLOPES = numpy.array([[0, 0, 0.25], [1, 0, 0]])


def test_each_transform_and_precision():
    def derivatives(x):
        ones, linear = np.ones_like(x), sg.linearize(sg.trace(root, x))
        return [
            *(sg.grad(lambda x: root(x).sum())(x.astype(t)) for t in ("float16", "bfloat16")),
            sg.grad(lambda x: np.where(x > 0, np.sqrt(x.astype("float16")), 0).sum())(x),
            sg.grad(lambda x: np.where(x > 0, root_by_vjp(x), 0).sum())(x),
            sg.grad(lambda x: np.where(x > 0, clip_gradient(np.sqrt(x)), 0).sum())(x),
            sg.vjp(root)((x,), ones)[1][0],
            sg.jacrev(root)(x).sum((0, 1)),
            sg.jacfwd(root)(x).sum((0, 1)),
            sg.vmap(sg.vmap(sg.grad(root)))(x),
            sg.linearize(root)(x)[1](ones),
            sg.transpose(linear[1], 1)(linear[0](x)[1], ones)[0],
            sg.jvp(lambda x: np.sqrt(np.where(x > 0, x, 0)))((x,), (ones,))[1],
        ]

    for got in run(derivatives, X):
        numpy.testing.assert_array_equal(got.astype(float), ROOT_SLOPES)
    hessian = run(sg.hessian(lambda x: root(x).sum()), X.ravel())
    numpy.testing.assert_allclose(hessian, numpy.diag([0, 0, -1 / 32, -2, 0, 0]))


def test_complex_numbers():
    def f(np, z, safe):
        return np.sum(
            np.abs(np.where(z != 0, np.log(safe) / safe, 1)) + np.where(z != 0, (1 / safe).imag, 0)
        )

    with jax.enable_x64():
        want = jax.grad(lambda z: f(jax.numpy, z, jax.numpy.where(z != 0, z, 1)))(Z)
    assert_trees_close(run(sg.grad(lambda z: f(np, z, z)), Z), numpy.asarray(want))


def test_the_side_that_is_taken_keeps_its_nan_and_infinity():
    def gradients(x):
        functions = [
            lambda x: np.where(x <= 0, np.sqrt(x) ** 2, 0),
            lambda x: np.where(x <= 0, 0 * np.sqrt(x), x),
            lambda x: root(x) + 0 * np.sqrt(x),
            lambda x: (x > 0) * np.sqrt(x),
            lambda x: np.where(x < 0, 0, np.sqrt(x)),
        ]
        return np.stack([sg.grad(lambda x, f=f: f(x).sum())(x) for f in functions])

    got = run(gradients, numpy.array([-1.0, 0.0]))
    assert numpy.isnan(got[:-1]).all() and got[-1].tolist() == [0, numpy.inf]


def test_a_seed_that_is_also_a_primal_leaves_the_primal_alone():
    def f(x):
        return np.where(x > 0, x, 0) * np.log(x)

    value, _ = run(lambda x: sg.jvp(f)((x,), (x,)), numpy.float64(0))
    assert numpy.isnan(value)


def test_products_that_need_no_guard_get_none():
    def selects(function):
        graph = sg.grad(sg.trace(lambda x: function(x).sum(), sg.f32[3, 3]))
        return primitives(graph).count("select")

    assert selects(lambda x: np.sqrt(x)[1:] * np.log(x)[:2]) == 0
    assert selects(lambda x: nn.relu(np.tanh(x) @ x + 1)) == 1
    assert selects(lambda x: np.where(x > 0, x * 2, 0)) == 1
    assert selects(lambda x: nn.leaky_relu(np.log(x))) == 2
    assert selects(lambda x: root(x)) == 2


def test_effects_happen_once(capfd):
    def f(x):
        return root(debug.print(x, "seen")).sum()

    run(lambda x: (sg.jvp(f)((x,), (x,))[1], sg.grad(f)(x)), W)
    assert capfd.readouterr().out.count("seen") == 2


def test_check_nans_passes_over_what_a_guard_discards():
    def f(x):
        return np.where(x > 0, ops.barrier(np.log(np.sqrt(x))), 0).sum()

    got = run(debug.check_nans(sg.grad(f)), numpy.array([0.0, 2.0]))
    numpy.testing.assert_allclose(got, [0, 0.25])

    def by_lanes(x):
        return sg.vmap(lambda v: sg.cond(v >= 0, np.sqrt, lambda v: v, v))(x).sum()

    got = run(debug.check_nans(sg.grad(by_lanes)), numpy.array([0.0, -1, 4]))
    assert got.tolist() == [numpy.inf, 1, 0.25]
