import functools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.passes.target import INSTRUCTION_SETS, held_to
from tests.pass_checks import equations, in_each_context, primitives_after, run_for

ON, OFF = (sg.Target("cpu", kernels=flag) for flag in (True, False))
LAYOUTS = [("NCHW", "OIHW", "NCHW"), ("NHWC", "HWIO", "NHWC")]


def whole(rng, shape, dtype="float32"):
    """Small whole numbers, whose sums are exact in any order."""
    return rng.integers(-2, 3, shape).astype(dtype)


def with_gradients(conv, x, w, cotangent):
    y, gradients = sg.vjp(conv)((x, w), cotangent)
    return y, *gradients


def random_case(rng, dtype):
    rank, groups = rng.integers(4), rng.choice([1, 1, 2, 9, 17])
    channels, features = rng.choice([1, 1, 2, 5, 18], 2)
    space, window = rng.integers(7, 30 // max(rank, 1), rank), rng.integers(1, 4, rank)
    shapes = (2 if rank else 130, groups * channels, *space), (groups * features, channels, *window)
    texts = [names + "DHW"[:rank] for names in ("NC", "OI", "NC")]
    orders = [rng.permutation(rank + 2) for _ in texts]
    strides, dilation, window_dilation = rng.choice([1, 1, 2, 3], (3, rank)).tolist()
    padding = [(int(rng.integers(-1, 4)), int(rng.integers(1, 3))) for _ in range(rank)]

    def conv(x, w):
        x, w = (np.transpose(a, numpy.argsort(o).tolist()) for a, o in zip((x, w), orders))
        y = ops.conv(x, w, strides, padding, dilation, window_dilation, None, int(groups))
        return np.transpose(y, orders[2].tolist())

    x, w = (whole(rng, [shape[i] for i in order], dtype) for shape, order in zip(shapes, orders))
    return conv, (x, w, whole(rng, sg.trace(conv, x, w).out_types[0].shape, dtype))


def assert_equal(results, expected):
    for got, want in zip(sg.tree.leaves(results), sg.tree.leaves(expected), strict=True):
        numpy.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    ("dtype", "count"), [("float32", 16), ("float64", 4), ("float16", 2), ("complex64", 2)]
)
def test_random_convolutions_and_gradients_agree_with_xla(dtype, count):
    rng = numpy.random.default_rng(count)
    convs, arguments = zip(*(random_case(rng, dtype) for _ in range(count)))

    def function(arguments):
        return [with_gradients(conv, *own) for conv, own in zip(convs, arguments)]

    graph = sg.optimize(sg.trace(function, arguments), ON)
    assert len(equations(graph, "channels_last_conv")) <= count // 4  # The tiny ones.
    expected = run_for(OFF, function, arguments)
    for instruction_set in INSTRUCTION_SETS if dtype == "float32" else ["avx512"]:
        assert_equal(run_for(held_to(ON, instruction_set), function, arguments), expected)


def test_values_agree_with_numpy():
    rng = numpy.random.default_rng(0)
    x, w = rng.normal(size=(3, 21, 19, 5)), rng.normal(size=(3, 3, 5, 20))
    windows = numpy.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))
    conv = functools.partial(ops.conv, dimension_numbers=LAYOUTS[1])
    expected = numpy.einsum("nhwcij,ijcf->nhwf", windows, w)
    for context, got in run_for(ON, in_each_context(conv), x, w).items():
        numpy.testing.assert_allclose(got, expected, 0, 1e-13, err_msg=context)


@pytest.mark.parametrize("layouts", LAYOUTS)
@pytest.mark.parametrize("groups", [1, 2, 8])
def test_the_usual_layouts_need_nothing_but_kernels(layouts, groups):
    sizes = {"N": 2, "H": 8, "W": 8, "C": 8}, {"H": 3, "W": 3, "I": 8 // groups, "O": 8}
    x, w = (sg.f32[tuple(map(own.get, text))] for own, text in zip(sizes, layouts))

    def twice(x, w):
        for _ in range(2):
            x = ops.conv(x, w, 1, "SAME", None, None, layouts, groups)
        return x

    graph = sg.optimize(sg.trace(functools.partial(with_gradients, twice), x, w, x), ON)
    names = [e.params["name"] for e in equations(graph, "foreign_call")]
    assert sorted(names) == ["sgraph.conv"] * 4 + ["sgraph.conv_weights_gradient"] * 2
    assert len(graph.equations) == 7  # The two gradients of the weights are added.


def test_weights_that_are_larger_than_the_result_change_places_with_it():
    rng = numpy.random.default_rng(0)
    x, w = whole(rng, (1, 6, 7, 20)), whole(rng, (3, 2, 20, 9))
    conv = lambda x, w: ops.conv(x, w, (2, 1), 1, (1, 2), dimension_numbers=LAYOUTS[1])
    (call,) = sg.optimize(sg.trace(conv, x, w), ON).equations
    assert call.params["name"] == "sgraph.conv_weights_gradient"
    assert_equal(run_for(ON, conv, x, w), run_for(OFF, conv, x, w))


def test_a_result_that_is_used_in_two_layouts_is_computed_once():
    def both(x, w):
        y = ops.conv(x, w, dimension_numbers=LAYOUTS[1])
        return y, y.transpose(3, 0, 1, 2)

    rng = numpy.random.default_rng(0)
    x, w = whole(rng, (2, 6, 5, 3)), whole(rng, (2, 2, 3, 4))
    calls = equations(sg.optimize(sg.trace(both, x, w), ON), "foreign_call")
    assert [e.params["name"] for e in calls].count("sgraph.conv") == 1
    assert_equal(run_for(ON, both, x, w), run_for(OFF, both, x, w))


@pytest.mark.parametrize(
    ("x", "w", "options"),
    [
        (sg.f32[1, 1, 16], sg.f32[1, 1, 3], {}),
        (sg.i32[1, 2, 80], sg.i32[2, 2, 3], {}),
        (sg.f32[0, 2, 8], sg.f32[2, 2, 3], {}),
        (sg.f32[1, 0, 8], sg.f32[2, 0, 3], {}),
        (sg.f32[1, 1, 4, 4, 4, 4], sg.f32[1, 1, 2, 2, 2, 2], {}),
        (sg.f32[1, 1, 8], sg.f32[1, 1, 2], {"lhs_dilation": 5000}),
        (sg.f32[1, 1, 80], sg.f32[1, 1, 2], {"rhs_dilation": 2**29, "padding": 2**28}),
    ],
)
def test_what_the_kernels_lack_stays_with_xla(x, w, options):
    assert "foreign_call" not in primitives_after(ON, functools.partial(ops.conv, **options), x, w)
