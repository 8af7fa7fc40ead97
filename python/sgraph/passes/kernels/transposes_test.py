import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.pass_checks import equations, run_for

ON = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)
DTYPES = ["bool", "uint8", "bfloat16", "float32", "int64", "complex64", "complex128"]


def selected(function, *args, name="sgraph.transpose"):
    calls = equations(sg.optimize(sg.trace(function, *args), ON), "foreign_call")
    return [e.params["name"] for e in calls].count(name)


def test_any_permutation_and_dtype_agrees_with_numpy():
    arrays, orders = [], []
    for dtype in DTYPES * 5:
        shape = (*RNG.choice([1, 2, 3, 4, 5], RNG.integers(3)), *RNG.integers(91, 130, 2))
        shape = tuple(RNG.permutation(shape))
        arrays.append(RNG.integers(0, 2 if dtype == "bool" else 250, shape).astype(dtype))
        orders.append(RNG.permutation(len(shape)).tolist())

    function = lambda arrays: list(map(np.transpose, arrays, orders))
    assert selected(function, arrays) > len(arrays) / 2
    for got, x, order in zip(run_for(ON, function, arrays), arrays, orders):
        numpy.testing.assert_array_equal(got, x.transpose(order), strict=True)


def in_a_loop(x):
    return sg.fori_loop(0, 3, lambda _, y: y.T, x)


def in_a_call(x):
    return sg.trace(lambda y: y.T, x)(x)[0]


@pytest.mark.parametrize(
    ("function", "shape", "count"),
    [
        (lambda x: x.T, (100, 100), 1),
        (lambda x: x.T.ravel(), (100, 100), 1),
        (lambda x: x.transpose(0, 2, 1, 3), (2, 50, 4, 32), 1),
        (lambda x: np.sort(x, 0), (100, 100), 2),
        (in_a_loop, (100, 100), 1),
        (lambda x: x * x.T, (256, 256), 1),
        (lambda x: (x + 1).T, (2001, 1031), 1),
        (lambda x: x.T, (30, 30), 0),
        (lambda x: x.T, (1, 10000), 0),
        (lambda x: x.mT, (1000, 3, 3), 0),
        (lambda x: x * x.T, (250, 250), 0),
        (lambda x: x.T[:2], (256, 256), 0),
        (lambda x: np.broadcast_to(x, (256, 256)).T, (256,), 0),
        (lambda x: ops.dot_general(x.T, x, (((1,), (0,)), ((), ()))), (256, 256), 0),
        (in_a_call, (100, 100), 0),
    ],
)
def test_it_is_selected_for_copies_and_where_a_fusion_misses_the_cache(function, shape, count):
    assert selected(function, sg.f32[shape]) == count


def test_a_sum_with_a_transpose_takes_one_pass():
    def function(x, y, z):
        return x + y.T, x - y.mT * 1, y - x.T, z.transpose(2, 1, 0) - z

    x, y, z = (
        RNG.random((131, 77), "float32"),
        RNG.random((77, 131), "float32"),
        RNG.random((70, 3, 70)),
    )
    assert selected(function, x, y, z, name="sgraph.transpose_and_add") == 3
    for got, expected in zip(run_for(ON, function, x, y, z), function(x, y, z)):
        numpy.testing.assert_array_equal(got, expected, strict=True)


def test_a_donated_operand_is_read_before_it_is_written():
    x = RNG.random((256, 256), "float32")
    for function, expected in (
        (lambda x: x.T, x.T),
        (lambda x: x + x.T, x + x.T),
        (in_a_loop, x.T),
    ):
        got = sg.compile(sg.trace(function, x), target=ON, donate=0)(sg.put(x))
        numpy.testing.assert_array_equal(got, expected)
