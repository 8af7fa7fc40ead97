import functools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import assert_trees_close, check_derivatives, run

RNG = numpy.random.default_rng(0)
POINT = {"w": RNG.normal(size=(2, 2)), "h": RNG.normal(size=2), "xs": RNG.normal(size=(3, 2))}


def python_scan(step, carry, xs, reverse):
    ys = []
    for x in xs[:: -1 if reverse else 1]:
        carry, y = step(carry, x)
        ys.append(y)
    return carry, numpy.stack(ys[:: -1 if reverse else 1])


@pytest.mark.parametrize("reverse", [False, True])
def test_scan(reverse):
    def function(p, xp=np, scan=sg.scan):
        def step(carry, x):
            h, late, count = carry
            return (xp.tanh(xp.exp(p["w"]) @ h) * x, h * count, count + 1), late * xp.sin(x)

        (h, late, _), ys = scan(
            step, (p["h"], xp.ones(2, "float64"), xp.ones((), "int32")), p["xs"], reverse=reverse
        )
        return h, late, ys

    check_derivatives(function, POINT, reference=lambda p: function(p, numpy, python_scan))


@pytest.mark.parametrize("max_steps", [7, 10**9])
def test_bounded_while(max_steps):
    def grow(p, xp, loop):
        return loop(
            lambda x: (x * x).sum() < 30, lambda x: x * 1.5 + 0.1 * xp.sin(p["w"] @ x), p["h"] + 1
        )

    def python_while(goes_on, step, x):
        while goes_on(x):
            x = step(x)
        return x

    check_derivatives(
        lambda p: grow(p, np, functools.partial(sg.while_loop, max_steps=max_steps)),
        POINT,
        reference=lambda p: grow(p, numpy, python_while),
    )


def test_an_unbounded_while_has_forward_mode_only():
    graph = sg.trace(lambda x: sg.while_loop(lambda y: y < 20, lambda y: y * x, x), sg.f64[()])
    assert_trees_close(sg.compile(sg.jvp(graph))((3.0,), (1.0,)), (27, 27))
    first, second = map(sg.compile, sg.linearize(graph))
    assert float(second(first(3.0)[1], 1.0)) == 27
    with pytest.raises(sg.ArgumentError, match="max_steps"):
        sg.grad(graph)


def test_invariant_values_and_xs_are_not_stacked():
    layer = sg.jit(lambda w, h: np.exp(w) @ h)

    def function(w, h, xs):
        return sg.scan(lambda h, x: (layer(w, h) * x + np.sin(w)[0], None), h, xs)[0].sum()

    first, _ = sg.linearize(sg.trace(function, sg.f32[5, 5], sg.f32[5], sg.f32[100, 5]))
    (scan,) = [e for e in first.equations if e.primitive.name == "scan"]
    assert [first.types[value] for value in scan.outputs] == [
        sg.f32[5],
        sg.f32[100, 5],
        sg.f32[100, 5],
    ]


def test_memory_hardly_depends_on_the_bound():
    def function(x):
        return sg.while_loop(lambda y: y[0] < 9, np.exp, x, max_steps=10**8).sum()

    assert sg.compile(sg.grad(sg.trace(function, sg.f32[100]))).memory.temporaries < 400 * 10**5


def test_a_linear_scan_with_a_counter_transposes():
    def function(xs, start=0.0):
        return sg.scan(lambda c, x: ((c[0] + x * c[1], c[1] + 1), c[0]), (start, 1), xs)[1]

    assert sg.compile(sg.transpose(sg.trace(function, sg.f32[3]), 0))(numpy.ones(3, "float32"))[
        0
    ].numpy().tolist() == [2, 2, 0]
    with pytest.raises(sg.InvalidGraphError, match="does not depend"):
        sg.transpose(sg.trace(lambda xs: function(xs, 1.0), sg.f32[3]), 0)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_the_gradient_of_a_half_precision_value_is_summed_in_float32(dtype):
    def losses(w, xs):
        inner = lambda c, rows: (c, sg.scan(lambda c, x: (c, w * x), 0, rows)[1])
        counted = lambda s: (s[0] + 1, s[1] + (w * xs[s[0]]).astype("float32"))
        return [
            sg.scan(lambda c, x: (c, w * x), 0, xs)[1].sum(),
            sg.scan(lambda c, x: (c, c * x), w, xs)[1].sum(),
            sg.scan(inner, 0, xs.reshape(2, -1))[1].sum(),
            sg.scan(lambda c, x: (c, w[None, None] @ x[None]), 0, xs)[1].sum(),
            sg.scan(lambda c, i: (c, np.stack([w, w * 0])[i]), 0, np.zeros(6144, "i"))[1].sum(),
            sg.while_loop(lambda s: s[0] < len(xs), counted, (0, 0.0), max_steps=7000)[1],
        ]

    gradients = lambda w, xs: [sg.grad(lambda w, i=i: losses(w, xs)[i])(w) for i in range(6)]
    ones = numpy.ones(6144, dtype)
    assert run(gradients, ones[0], ones) == [6144] * 6


def test_a_very_long_loop_sums_a_gradient_in_double_precision():
    gradient = sg.grad(lambda w, xs: sg.scan(lambda c, x: (c, w * x), 0, xs)[1].sum())
    xs = numpy.full(10**6, 0.1, "float32")
    numpy.testing.assert_allclose(run(gradient, xs[0], xs), xs.sum(dtype="float64"), 1e-7)


def test_a_loop_that_takes_no_step_checks_no_index():
    def total(x, k, steps):
        return sg.fori_loop(0, steps, lambda _, y: np.sin(y) * x[k], x[0], max_steps=4)

    gradient, x = sg.jit(sg.grad(total)), numpy.array([0.5, 2.0])
    assert gradient(x, 7, 0).numpy().tolist() == [1, 0]
    numpy.testing.assert_allclose(gradient(x, 1, 1), [2 * numpy.cos(0.5), numpy.sin(0.5)])
    with pytest.raises(sg.CheckError, match="out of range"):
        gradient(x, 7, 1).wait()
