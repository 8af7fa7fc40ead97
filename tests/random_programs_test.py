"""Seeded random nestings of control flow and transforms, against JAX."""

import functools
import random
import types

import jax
import numpy
import pytest

import sgraph as sg
from tests.oracles import assert_trees_close, run

jax.config.update("jax_enable_x64", True)
MAX_STEPS = 4


def jax_while(goes_on, step, init, max_steps):
    """JAX cannot reverse a while loop, but it can this."""
    return jax.lax.fori_loop(
        0, max_steps, lambda _, c: jax.lax.cond(goes_on(c), step, lambda c: c, c), init
    )


SHARED = ["jit", "vmap", "grad", "jacfwd", "jacrev", "hessian", "remat", "custom_jvp", "custom_vjp"]
CONTROL = ["cond", "switch", "scan", "fori_loop"]
SGRAPH = types.SimpleNamespace(
    np=sg.numpy,
    while_loop=sg.while_loop,
    jvp=lambda f, *a: sg.jvp(f)(*a),
    **{n: getattr(sg, n) for n in SHARED + CONTROL},
)
SGRAPH.switch = functools.partial(sg.switch, mode="clip")  # As in JAX.
JAX = types.SimpleNamespace(
    np=jax.numpy,
    while_loop=jax_while,
    jvp=jax.jvp,
    **{n: getattr(jax, n) for n in SHARED},
    **{n: getattr(jax.lax, n) for n in CONTROL},
)


# Each wraps f(x, w), a function of two vectors of length 2, into another. `w` is often captured.
def call(lib, f):
    return lambda x, w: lib.jit(lambda y: f(y, w))(x)


def remat(lib, f):
    return lib.remat(f)


def cond(lib, f):
    return lambda x, w: lib.cond(x[0] > w[1], lambda y: f(y, w), lambda y: f(w, w) * y, x)


def switch(lib, f):
    return lambda x, w: lib.switch(
        lib.np.floor(x[1] * 3).astype("int32"), [lambda: f(x, w), lambda: w, lambda: x * x]
    )


def scan(lib, f):
    def function(x, w):
        carry, ys = lib.scan(
            lambda c, row: (f(c, w) * row, c * row), x, lib.np.stack([w, x]), reverse=True
        )
        return carry + ys[0]

    return function


def fori_loop(lib, f):
    return lambda x, w: lib.fori_loop(0, 2, lambda i, c: f(c, w + i), x)


def while_loop(lib, f):
    def function(x, w):
        start = (x, lib.np.abs(lib.np.sin(x[0] * 5)) * 3)
        return lib.while_loop(
            lambda c: c[1] > 0.5, lambda c: (f(c[0], w), c[1] - 1), start, max_steps=MAX_STEPS
        )[0]

    return function


def vmap(lib, f):
    return lambda x, w: lib.vmap(f, (1, None))(lib.np.stack([x, -x * w, w], 1), w).mean(0)


def grad(lib, f):
    return lambda x, w: sum(lib.grad(lambda x, w: (f(x, w) * x).sum(), (0, 1))(x, w))


def jacrev(lib, f):
    return lambda x, w: lib.jacrev(f)(x, w) @ w


def jvp(lib, f):
    return lambda x, w: sum(lib.jvp(f, (x, w), (w, x)))


def jacfwd(lib, f):
    return lambda x, w: lib.jacfwd(f, 1)(x, w) @ x


def hessian(lib, f):
    return lambda x, w: lib.hessian(lambda x: f(x, w)[0])(x) @ w


def custom_jvp(lib, f):
    function = lib.custom_jvp(lambda x, w: f(x, w))
    function.defjvp(lambda p, t: (f(*p), f(*p) * t[0] + lib.np.cos(p[0]) * t[1]))
    return function


def custom_vjp(lib, f):
    function = lib.custom_vjp(lambda x, w: f(x, w))
    function.defvjp(lambda x, w: (f(x, w), (x, w)), lambda saved, g: (g * f(*saved), g * saved[0]))
    return function


WRAPPERS = [
    call,
    remat,
    cond,
    switch,
    scan,
    fori_loop,
    while_loop,
    vmap,
    grad,
    jacrev,
    jvp,
    jacfwd,
    hessian,
    custom_jvp,
    custom_vjp,
]


def random_nesting(seed):
    """Innermost first. Forward mode may not be outside a custom_vjp."""
    rng = random.Random(seed)
    nesting = [WRAPPERS[seed % len(WRAPPERS)]]
    while len(nesting) < 4:
        choice = rng.choice(WRAPPERS)
        if custom_vjp not in nesting or choice not in (jvp, jacfwd, hessian):
            nesting.append(choice)
    return [*nesting, rng.choice([grad, vmap])]


def program(lib, nesting):
    def base(x, w):
        return lib.np.tanh(x * w[::-1] + lib.np.sin(x[0])) * 0.8

    return functools.reduce(lambda f, wrap: wrap(lib, f), nesting, base)


@pytest.mark.parametrize(
    "seed", range(30), ids=lambda seed: "-".join(f.__name__ for f in random_nesting(seed))
)
def test_against_jax(seed):
    nesting, (x, w) = random_nesting(seed), numpy.random.default_rng(seed).normal(size=(2, 2))
    expected = jax.jit(
        program(JAX, nesting), compiler_options={"xla_backend_optimization_level": 0}
    )(x, w)
    assert_trees_close(run(program(SGRAPH, nesting), x, w, quick=True), expected, 1e-9)
