import numpy
import pytest
import torch

import sgraph as sg
from sgraph.numpy import taking
from tests.op_table import A, Op, case, table_test
from tests.oracles import run
from tests.run_time import at_run_time, through_positions

I = numpy.array  # noqa: E741
SOME = ["float64", "int32"]


def put_along_axis(arr, indices, values, axis):
    if torch.is_tensor(arr):
        flat = arr.ravel() if axis is None else arr
        indices = indices % flat.shape[axis or 0]
        return flat.scatter(axis or 0, indices, values.expand(indices.shape)).reshape(arr.shape)
    arr = arr.copy()
    numpy.put_along_axis(arr, indices, values, axis)
    return arr


def torch_choose(a, choices, mode="raise"):
    index = torch.tensor(numpy.choose(a.numpy(), range(len(choices)), mode=mode))
    return sum(choice * (index == i) for i, choice in enumerate(choices))


test_op = table_test(
    [
        Op(
            at_run_time(taking.take),
            [
                case(A(2, 3), I([[0, -1], [2, 2]]), 1),
                case(A(2, 3), 4),
                case(A(200), I([-128, 127], "int8"), mode="wrap"),
                case(A(3), I([-7, -1, 9]), mode="wrap"),
                case(A(3), I([-7, -1, 9]), mode="clip"),
                case(A(0, 2), [], 0),
            ],
            torch=through_positions(numpy.take),
            dtypes=SOME,
            bad=[case(A(3), 3), case(A(3), [True]), case(A(3), 0, 1), case(A(0), 0, mode="wrap")],
        ),
        Op(
            taking.take_along_axis,
            [
                case(A(2, 3), I([[0, -1], [2, 2]])),
                case(A(3, 1), I([[0, 2]]), 0),
                case(A(2, 3), I([[1]]), 1),
                case(A(2, 3), I([5, 0]), None),
            ],
            torch=through_positions(numpy.take_along_axis),
            dtypes=SOME,
            bad=[case(A(2, 3), I([0])), case(A(2, 3), I([[0]] * 3)), case(A(3), [3])],
        ),
        Op(
            taking.put_along_axis,
            [case(A(2, 3), I([[0, -1], [2, 1]]), A(2, 1), 1), case(A(2, 2), I([3]), A(), None)],
            put_along_axis,
            put_along_axis,
            SOME,
            bad=[case(A(3), [0], 1, 0, inplace=True)],
        ),
        Op(
            taking.choose,
            [
                case(I([[0], [2]]), [A(3), A(), A(2, 1)]),
                case(I([-1, 3]), [A(2), A(2)], mode="wrap"),
                case(I([-1, 3]), [A(2), A(2)], mode="clip"),
                case(I(True), [A(), A()]),
            ],
            torch=torch_choose,
            dtypes=SOME,
            bad=[case([-1], [A(1)]), case([0], []), case([0], [A(1)], mode="fill")],
        ),
    ]
)


def test_a_mode_allows_indices_out_of_range():
    def apply(i):
        taken = [taking.take([1, 2], i, mode=mode) for mode in ("clip", "wrap")]
        chosen = [taking.choose(i, [1, 2], mode=mode) for mode in ("clip", "wrap")]
        return *taken, *chosen, taking.take([1, 2], i, mode="fill", fill_value=0)

    got = [y.tolist() for y in run(apply, I([-1, 2**40]))]
    assert got == [[1, 2], [2, 1], [1, 2], [2, 1], [2, 0]]


@pytest.mark.parametrize(
    ("function", "outside"),
    [
        (lambda x, i: taking.take(x, i), [-3, 2]),
        (lambda x, i: taking.take(x, i, mode="raise"), [-3, 2]),
        (lambda x, i: taking.take_along_axis(x, i, 0), [-3, 2]),
        (lambda x, i: taking.put_along_axis(x, i, 0, 0), [-3, 2]),
        (lambda x, i: taking.choose(i, list(x)), [-1, 2]),
    ],
)
def test_a_run_time_index_out_of_range_fails(function, outside):
    apply, x = sg.jit(function), I([1.0, 2.0])
    apply(x, I([0, 1])).wait()
    for index in outside:
        with pytest.raises(sg.CheckError, match=r'(?s)out of range.*mode="clip".*taking_test.py'):
            apply(x, I([0, index])).wait()
