import numpy
import pytest
import torch

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import A, Op, case, table_test
from tests.oracles import run

S, I = numpy.s_, numpy.array  # noqa: E741


def row(method, combine, dtypes, low=-3):
    def update(x, index, values):
        return getattr(x.at[index], method)(values)

    def reference(x, index, values):
        """For NumPy arrays and PyTorch tensors, one element at a time."""
        library = torch if torch.is_tensor(x) else numpy
        index = sg.tree.map(lambda i: i.numpy() if torch.is_tensor(i) else i, index)
        elements = list(x.ravel())
        places = numpy.arange(len(elements)).reshape(x.shape)[index]
        for place, value in zip(places.ravel(), library.broadcast_to(values, places.shape).ravel()):
            elements[place] = combine(library, elements[place], value)
        return library.stack(elements).reshape(x.shape)

    def a(*shape):
        return A(*shape, low=low, high=2)

    cases = [
        case(a(3, 4), S[I([0, -1, 0]), 2:0:-1], a(3, 2)),
        case(a(5), S[::-2], a()),
        case(a(), (), a()),
    ]
    bad = [case(A(3), 3, 1), case(A(3), S[:2], A(3)), case(A(3), 0, 1j), case(A(3), 0, None)]
    return Op(update, cases, reference, reference, dtypes, bad=bad, name=f"at.{method}")


test_op = table_test(
    [
        row("set", lambda _, a, b: b, ["float64", "bool"]),
        row("add", lambda _, a, b: a + b, ["float64", "complex64", "bool"]),
        row("subtract", lambda _, a, b: a - b, ["float64", "uint8"]),
        row("multiply", lambda _, a, b: a * b, ["float64", "bool"]),
        row("divide", lambda _, a, b: a / b, ["float64", "bfloat16"], low=0.5),
        row("power", lambda _, a, b: a**b, ["float64", "int32"], low=0.5),
        row("min", lambda library, a, b: library.minimum(a, b), ["float64"]),
        row("max", lambda library, a, b: library.maximum(a, b), ["float64"]),
    ]
)


def test_modes():
    def apply(x, i):
        return [
            x.at[i].set(9, mode="drop"),
            x.at[i].add(10, mode="clip"),
            x.at[[0, 7]].set(9, mode="drop"),
            x.at[7].set(9, mode="drop"),
            x.at[i].get(mode="fill", fill_value=0),
            x.at[[7]].get(mode="fill"),
            x.at[7].get(mode="clip"),
        ]

    got = [y.tolist() for y in run(apply, I([1, 2, 3], "int8"), I([-2, 3, -4]))]
    assert got == [[1, 9, 3], [11, 12, 13], [9, 2, 3], [1, 2, 3], [2, 0, 0], [-128], 3]


@pytest.mark.parametrize("method", ["set", "add", "subtract", "mul", "divide", "power", "max"])
def test_an_update_out_of_range_fails(method):
    update = sg.jit(lambda x, i: getattr(x.at[i, ::2], method)(2.0))
    update(numpy.ones((3, 3)), I([-3, 2])).wait()
    with pytest.raises(sg.CheckError, match=r'(?s)axis 0 of f64.3,3.*"drop".*updates_test.py'):
        update(numpy.ones((3, 3)), I([0, 3])).wait()


@pytest.mark.parametrize(
    ("index", "shape"),
    [
        (lambda m: m, ()),
        (lambda m: m[:, 0], (4,)),
        (lambda m: S[1:, m[0]], (1, 1)),
        (lambda m: S[m[:, 1], ::2], (2,)),
        (lambda m: S[..., m[0, 0]], ()),
    ],
)
def test_a_traced_mask(index, shape):
    rng = numpy.random.default_rng(0)
    x, mask, values = rng.random((3, 4)), rng.random((3, 4)) < 0.5, rng.random(shape)
    got = run(lambda x, mask, values: x.at[index(mask)].add(values), x, mask, values)
    x[index(mask)] += values
    numpy.testing.assert_array_equal(got, x)


def test_a_traced_mask_takes_no_value_for_each_element():
    with pytest.raises(sg.Error, match=r"np\.where"):
        sg.trace(lambda x: x.at[x > 0].set(x), sg.f32[3])


def test_the_dtype_stays():
    assert np.zeros(2).at[0].set(numpy.float64(1)).dtype == "float32"
    assert np.zeros(2, bool).at[0].set(1).dtype == "bool"
    assert np.zeros(2, int).at[0].set(2.0).dtype == "int32"
    assert np.zeros(2, int).at[0].divide(2).dtype == "float32"
    assert np.asarray(1).at[()].add(0.5).weak
    for value in (1.5, np.ones(()), 2**40):
        with pytest.raises(sg.Error, match="int32"):
            np.zeros(2, int).at[0].set(value)


def test_slices_and_scalars_need_no_scatter():
    def update(x, i):
        return x.at[1:3].set(1).at[::2, 1].add(2).at[i, 1:].max(3)

    text = sg.lower(sg.trace(update, sg.f32[5, 4], sg.i32[()]))
    assert "dynamic_update_slice" in text and "stablehlo.scatter" not in text


def test_power_leaves_other_gradients_alone():
    gradient = run(sg.grad(lambda x, p: x.at[1].power(p).sum(), (0, 1)), I([-2.0, 1.0]), I(3.0))
    assert [g.tolist() for g in gradient] == [[1, 3], 0]
