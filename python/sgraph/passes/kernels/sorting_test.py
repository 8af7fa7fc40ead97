import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.op_table import edge_values
from tests.pass_checks import equations, run_for

ON, OFF = (sg.Target("cpu", kernels=kernels) for kernels in (True, False))
RNG = numpy.random.default_rng(0)
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
ORDERED = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64"]


def calls(function, *args, name="sgraph.sort"):
    found = equations(sg.optimize(sg.trace(function, *args), ON), "foreign_call")
    return [e for e in found if e.params["name"] == name]


def sample(dtype, shape):
    """Ties, edge values and values that differ only in their last bits."""
    with numpy.errstate(all="ignore"):
        if "complex" in dtype:
            part = "float32" if dtype == "complex64" else "float64"
            return RNG.choice(edge_values(part)[:5], (*shape, 2)).view(dtype)[..., 0]
        near = 1 + RNG.integers(0, 50, 50) * 2.0 ** RNG.choice([-52, -23, 0], 50)
        pool = [edge_values(dtype), near.astype(dtype), RNG.normal(50, 9, 200).astype(dtype)]
        if "float" in dtype:
            pool.append(-pool[0])
        return RNG.choice(numpy.concatenate(pool), shape)


def comparable(x):
    return x.astype("float32") if x.dtype.name == "bfloat16" else x


def assert_same_bits(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def test_sort_and_argsort_are_stable_for_every_dtype_and_axis():
    shapes = [(3000,), (40, 70), (5, 9, 3), (2, 1100)]
    arrays = [
        sample(dtype, shapes[index])
        for dtype in [*ORDERED, "complex64", "complex128"]
        for index in RNG.choice(len(shapes), 2, replace=False)
    ]
    axes = [int(RNG.integers(x.ndim)) for x in arrays]
    function = lambda xs: [(np.sort(x, a), np.argsort(x, a)) for x, a in zip(xs, axes)]
    assert len(calls(function, arrays)) == 2 * len(arrays)
    for (values, order), x, axis in zip(run_for(ON, function, arrays), arrays, axes):
        expected = numpy.argsort(comparable(x), axis, kind="stable")
        numpy.testing.assert_array_equal(order, expected, x.dtype.name)
        if x.dtype.name != "bfloat16":  # XLA gives its NaNs one form as it moves them.
            assert_same_bits(values, numpy.take_along_axis(x, expected, axis))
        numpy.testing.assert_array_equal(
            comparable(values), numpy.take_along_axis(comparable(x), expected, axis)
        )


def test_several_keys_payloads_and_derivatives_agree_with_xla():
    def function(a, b, c, z):
        along_rows = ops.iota("int32", a.shape, 0)
        return (
            ops.sort((a, b, c, z, along_rows, a), num_keys=2),
            ops.sort((a, a, ops.iota("int64", a.shape, 1), c), num_keys=3),
            np.lexsort([c, b, a], 0),
            np.argsort(b, descending=True),
            sg.grad(lambda v: (np.sort(v) * np.arange(60)).sum())(b),
        )

    args = [sample(dtype, (7, 60)) for dtype in ("bool", "float32", "int16", "complex128")]
    assert len(calls(function, *args)) == 5
    on, off = (sg.tree.leaves(run_for(target, function, *args)) for target in (ON, OFF))
    for got, expected in zip(on, off, strict=True):
        assert_same_bits(got, expected)


def test_an_argsort_stores_neither_an_iota_nor_the_sorted_keys():
    (call,) = calls(np.argsort, sg.f32[100])
    assert len(call.inputs) == 1 and call.params["types"] == (sg.i32[100],)


def test_top_k_agrees_with_a_stable_sort():
    sizes = [((3, 700), 5), ((40000,), 30), ((20, 9), 9), ((2, 300), 200), ((50,), 0), ((99,), 1)]
    cases = [(sample(dtype, shape), k) for dtype in ORDERED for shape, k in sizes]
    arrays = [x for x, _ in cases]
    function = lambda xs: [ops.top_k(x, k)[1] for x, (_, k) in zip(xs, cases)]
    assert len(calls(function, arrays, name="sgraph.top_k")) == len(cases)
    for got, (x, k) in zip(run_for(ON, function, arrays), cases):
        backwards = numpy.argsort(comparable(x)[..., ::-1], kind="stable")[..., ::-1]
        numpy.testing.assert_array_equal(got, x.shape[-1] - 1 - backwards[..., :k], x.dtype.name)


@pytest.mark.parametrize("shape", [(5,), (100, 1), (0, 100)])
def test_trivial_sorts_stay_with_xla(shape):
    assert not calls(np.sort, sg.f32[shape])


def test_a_donated_operand_keeps_its_zeros_and_nans():
    x = sample("float32", (50000,))
    got = sg.compile(sg.trace(np.sort, x), target=ON, donate=0)(sg.put(x))
    assert_same_bits(got.numpy(), x[numpy.argsort(x, kind="stable")])


def test_a_product_still_equals_itself_after_it_is_sorted():
    def function(x):
        product, total = (lambda: x * 0.3), (lambda: x * 0.7 + x[::-1])
        greatest = [lambda y: np.sort(y)[-1], lambda y: ops.top_k(y, 2)[0][0]]
        return [make() - pick(make()) for make in (product, total) for pick in greatest]

    run = sg.jit(function, target=ON)
    for x in (RNG.random((30, 200)) * 1e10).astype("float32"):
        assert [shifted.numpy().max() for shifted in run(x)] == [0] * 4
