import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.primitives.preconditions import require, require_range
from tests.oracles import primitives


def positive(x):
    return require(x, x > 0, "expected a positive number")


def fails(fn, *args):
    with pytest.raises(sg.CheckError, match="expected a positive number"):
        sg.tree.map(numpy.asarray, sg.jit(fn)(*args))


def test_a_derivative_fails_even_where_the_value_is_not_computed():
    good, bad = numpy.float32([1, 2]), numpy.float32([1, -2])
    gradient = sg.grad(lambda x: 3 * positive(x).sum())
    tangent = lambda x: sg.jvp(positive)((x,), (2 * x,))[1]
    assert sg.jit(gradient)(good).numpy().tolist() == [3, 3]
    assert sg.jit(tangent)(good).numpy().tolist() == [2, 4]
    fails(gradient, bad)
    fails(tangent, bad)


def test_one_lane_fails_a_batch_unless_it_is_inactive():
    x = numpy.float32([1, -2])
    fails(sg.vmap(positive), x)
    fails(sg.vmap(lambda x: require(np.ones(3), x > 0, "expected a positive number")), x)
    guarded = sg.vmap(lambda x: sg.cond(x > 0, positive, np.negative, x))
    assert sg.jit(guarded)(x).numpy().tolist() == [1, 2]
    assert sg.jit(guarded)(-abs(x)).numpy().tolist() == [1, 2]


def test_a_range_that_holds_every_value_of_the_dtype_adds_nothing():
    within = lambda high: primitives(sg.trace(lambda i: require_range(i, -9, high, ""), sg.u8[2]))
    assert within(255) == [] and within(254) == ["require_range"]


def test_a_condition_is_bool():
    with pytest.raises(sg.TypeMismatchError, match="expected a bool condition"):
        sg.trace(lambda x: require(x, x, ""), sg.f32[2])
