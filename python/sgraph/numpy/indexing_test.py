import numpy
import pytest
import torch

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import A, Op, case, table_test
from tests.oracles import run


def getitem(x, index):
    return x[index]


def torch_getitem(x, index):
    """PyTorch has no negative steps, and places the axes of index arrays differently."""
    index = sg.tree.map(lambda i: i.numpy() if torch.is_tensor(i) else i, index)
    return x.ravel()[torch.tensor(numpy.arange(x.numel()).reshape(x.shape)[index].copy())]


S, I = numpy.s_, numpy.array  # noqa: E741
INDICES = [
    S[I([[0, 0], [-1, 2]]), 1:],
    S[1, ::-2],
    S[..., None, -1],
    S[None, 5:1:-1, :0],
    S[-100:100:2],
    S[()],
    S[2:1],
    S[:, numpy.int8(1)],
    S[::-1, I(-2, "int8")],
    S[[0, -1], None, I([[1], [4]], "uint64")],
    S[[]],
    S[[True, False, True, True], 3],
]

test_op = table_test(
    [
        Op(
            getitem,
            [case(A(4, 5), index) for index in INDICES],
            getitem,
            torch_getitem,
            bad=[
                case(A(4), index)
                for index in (
                    *(4, -5, S[0, 0], S[..., ...], S[::0], 1.0, S[:1.5], "a", 2**70, [2**70]),
                    *([0, 4], [0.0], [[0], [0, 1]], [True], [numpy.int8(4), 0], [None], {0}),
                )
            ]
            + [case(A(2, 2), ([0, 1], [0, 1, 1])), case(A(0), I(0))],
        ),
    ]
)


def test_random_slices():
    rng = numpy.random.default_rng(0)
    x = numpy.arange(7)

    def bound():
        return None if rng.random() < 0.3 else int(rng.integers(-9, 10))

    indices = [slice(bound(), bound(), bound() or None) for _ in range(100)]
    for index, got in zip(indices, run(lambda x: [x[i] for i in indices], x, quick=True)):
        assert got.tolist() == x[index].tolist(), index


@pytest.mark.parametrize("index", [3, [0, 3], I([[3]]), np.asarray([3]), range(2, 4)])
def test_a_static_index_out_of_range_is_an_index_error(index):
    with pytest.raises(IndexError, match=r"index 3 is out of range for axis 1 of f32\[2,3\]"):
        np.zeros((2, 3))[0, index]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
def test_a_run_time_index_is_in_range_or_fails(dtype):
    x, limits = I([1.0, 2.0, 3.0]), numpy.iinfo(dtype)
    read, gradient = sg.jit(getitem), sg.jit(sg.grad(lambda x, i: x[i].sum()))
    for index in {max(limits.min, i) for i in (limits.min, -4, -3, -1, 0, 2, 3, limits.max)}:
        i = I([1, index], dtype)
        if -3 <= index < 3:
            assert read(x, i).numpy().tolist() == x[i].tolist()
            assert gradient(x, i).numpy().tolist() == numpy.eye(3)[i].sum(0).tolist()
            continue
        for function in (read, gradient):
            with pytest.raises(sg.CheckError, match=r'(?s)axis 0 of f64.3.*"clip".*indexing_test'):
                function(x, i).wait()


def test_each_axis_is_checked_and_a_python_int_is_not_narrowed_first():
    read, x = sg.jit(lambda x, i, j: x[i, :, j]), numpy.zeros((2, 3, 4))
    for i, j, axis in [(2, 0, 0), (0, 4, 2), (2**32, 0, 0)]:
        with pytest.raises(sg.CheckError, match=f"axis {axis} of"):
            read(x, i, j).wait()


def test_a_count_past_the_end_raises_while_tracing():
    with pytest.raises(sg.OutOfRangeError, match="index 4 is out of range"):
        sg.trace(lambda x: x[np.arange(5)], sg.f32[3])


def test_a_mode_clamps_or_fills_on_purpose():
    def apply(x, i):
        modes = [{"mode": "clip"}, {"mode": "promise_in_bounds"}, {"fill_value": 0}]
        return [x.at[i].get(**mode) for mode in modes]

    got = [y.tolist() for y in run(apply, I([1.0, 2.0, 3.0]), I([-1, -3, -4, 3]))]
    assert got == [[3, 1, 1, 3], [3, 1, 1, 3], [3, 1, 0, 0]]


def test_repeated_indices_add_up_in_the_gradient():
    _, (got,) = run(sg.vjp(lambda x: x[[0, 0]]), (I([1.0]),), I([0.2, 0.3]))
    assert got.tolist() == [0.5]


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x, i: x[x > 0], r"np\.where"),
        (lambda x, i: x[i : i + 2], "dynamic_slice"),
        (lambda x, i: [1, 2][i], r"np\.asarray\(array\)\[i\]"),
        (lambda x, i: numpy.ones(3)[i], r"np\.asarray\(array\)\[i\]"),
        (lambda x, i: x.__setitem__(i, 0), r"x\.at\[i\]\.set\(v\)"),
    ],
)
def test_errors_give_advice(function, advice):
    with pytest.raises(sg.Error, match=advice):
        sg.trace(function, sg.f32[3], sg.i32[()])
