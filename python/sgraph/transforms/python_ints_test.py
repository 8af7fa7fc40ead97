import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import random
from tests.oracles import run

PARAMS = {"w": 0.5, "b": 1}
USES = [
    lambda p: p["w"] + p["b"],
    lambda p: p["w"] * (2 * p["b"] - 1) ** 2,
    lambda p: np.sum(np.stack([p["b"], 2]) * p["w"]),
    lambda p: np.exp(p["b"]),
    sg.jit(lambda p: p["w"] / p["b"]),
    lambda p: sg.cond(p["w"] > 0, lambda: p["w"], lambda: p["b"] * 1.0),
    lambda p: sg.fori_loop(0, 3, lambda _, x: x * p["b"], p["w"]),
]


@pytest.mark.parametrize("loss", USES)
def test_an_int_that_is_used_as_a_real_number_is_refused(loss):
    with pytest.raises(sg.TypeMismatchError, match=r"\['b'\] is a Python int.*Write 0.0"):
        sg.grad(loss)(PARAMS)


@pytest.mark.parametrize(
    "derivative",
    [
        sg.value_and_grad,
        sg.jacfwd,
        sg.jacrev,
        sg.hessian,
        lambda f: sg.jit(sg.grad(f)),
        lambda f: lambda p: sg.vjp(f)((p,), 1.0),
        lambda f: lambda p: sg.grad(sg.trace(f, p)),
        lambda f: lambda p: sg.scan(lambda p, _: (p, sg.grad(f)(p)), p, length=2),
    ],
)
def test_each_transform_refuses_it(derivative):
    with pytest.raises(sg.TypeMismatchError, match="is a Python int"):
        derivative(USES[0])(PARAMS)


def test_indices_counts_seeds_and_integer_arrays_get_none():
    def loss(p):
        total = np.arange(3.0)[p["b"]] * p["w"] + np.where(p["b"] > 0, p["w"], 0) * p["steps"]
        total += 0 * random.uniform(random.fold_in(random.key(p["b"]), p["b"]))
        total += sg.fori_loop(0, p["b"], lambda _, x: 2 * x, p["w"], max_steps=2)
        return total + sg.stop_gradient(p["b"]) * p["w"], p["b"] / 2

    params = {**PARAMS, "steps": numpy.int32(3), "unused": 0}
    gradient, _ = run(sg.grad(loss, has_aux=True), params)
    assert gradient == {"w": 7, "b": None, "steps": None, "unused": None}
