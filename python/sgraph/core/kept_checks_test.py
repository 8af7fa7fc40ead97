import numpy
import pytest

import sgraph as sg
from sgraph import debug

X = numpy.float32([1, 2])


def checked(x):
    return debug.check(x, x > 0, "positive")


def custom(x):
    function = sg.custom_jvp(checked)
    function.defjvps(lambda dx, out, x: dx)
    return function(x)


CALLS = [
    sg.jit(checked),
    sg.trace(checked, X),
    sg.vmap(sg.trace(checked, X[0]), axis_size=2),
    sg.vmap(checked),
    sg.remat(checked),
    sg.grad(lambda x: checked(x).sum()),
    sg.hessian(lambda x: checked(x).sum()),
    lambda x: sg.jvp(checked)((x,), (x,))[1],
    custom,
    lambda x: sg.cond(x[0] != 0, checked, abs, x),
    lambda x: sg.scan(lambda c, y: (c, checked(y)), 0.0, x)[0],
    lambda x: sg.while_loop(lambda x: abs(x[0]) < 2, lambda x: 2 * checked(x), x),
]


@pytest.mark.parametrize("call", CALLS)
def test_the_result_of_a_call_with_a_check_must_be_used(call):
    with pytest.raises(sg.TracerError, match=r"has a debug\.check in it"):
        sg.trace(lambda x: (call(x), call(x))[1], X)
    with pytest.raises(sg.CheckError, match="positive"):
        sg.jit(lambda x: call(x))(-X).wait()


def test_other_results_may_be_dropped():
    def f(x):
        x = checked(x)
        sg.jit(abs)(x)
        sg.vmap(abs)(x)
        sg.while_loop(lambda x: x[0] < 2, lambda x: 2 * x, x, max_steps=1)
        return x

    assert sg.jit(f)(X).numpy().tolist() == [1, 2]
