"""The rows for the other functions are beside their primitives."""

import numpy
import pytest

import sgraph as sg
from sgraph import ops
from tests.op_table import A, Op, case, table_test


def slice_in_dim(x, start, size, axis=0):
    return x.swapaxes(0, axis)[int(start) :][:size].swapaxes(0, axis)


def update_in_dim(x, update, start, axis=0):
    result = x * 1
    slice_in_dim(result, start, update.shape[axis], axis)[...] = update
    return result


test_op = table_test(
    [
        Op(
            ops.dynamic_slice_in_dim,
            [case(A(2, 4), numpy.array(-3), 2, -1), case(A(3), 1, 2)],
            slice_in_dim,
            slice_in_dim,
            ["float64", "int32"],
            bad=[case(A(3), 2, 2), case(A(3), 0, 1, 1), case(A(3), 0.0, 1)],
        ),
        Op(
            ops.dynamic_update_slice_in_dim,
            [case(A(2, 4), A(2, 2), numpy.array(-3), -1), case(A(3), A(2), 1)],
            update_in_dim,
            update_in_dim,
            ["float64", "int32"],
            bad=[case(A(3), A(2), 2), case(A(3), A(), 0)],
        ),
    ]
)


def test_python_numbers_stay_weak():
    assert ops.gather([1.0, 2.0], 0).weak
    assert ops.scatter([1.0, 2.0], 0, 3).weak
    assert not ops.scatter([1.0, 2.0], 0, numpy.float16(3)).weak


X, NEW = numpy.float32([10, 20, 30]), numpy.float32([1, 2])


@pytest.mark.parametrize(
    ("function", "clipped"),
    [
        (lambda x, i, **mode: ops.dynamic_slice(x, [i], [2], **mode), [20, 30]),
        (lambda x, i, **mode: ops.dynamic_slice_in_dim(x, i, 2, **mode), [20, 30]),
        (lambda x, i, **mode: ops.gather(x, i, 0, [2], **mode), [20, 30]),
        (lambda x, i, **mode: ops.dynamic_update_slice(x, NEW, [i], **mode), [10, 1, 2]),
        (lambda x, i, **mode: ops.dynamic_update_slice_in_dim(x, NEW, i, **mode), [10, 1, 2]),
        (lambda x, i, **mode: ops.scatter(x, i, NEW, 0, [2], **mode), [10, 1, 2]),
    ],
)
def test_a_window_that_does_not_fit_fails_unless_it_may_move(function, clipped):
    plain = sg.jit(function)
    assert plain(X, 1).numpy().tolist() == plain(X, -2).numpy().tolist() == clipped
    for start in (2, -1, -4):
        with pytest.raises(sg.CheckError, match=r'(?s)window of 2 .*"clip".*gather_scatter_test'):
            plain(X, start).wait()
    moved = sg.jit(lambda x, i: [function(x, start, mode="clip") for start in (i, 7)])(X, 7)
    assert [y.numpy().tolist() for y in moved] == [clipped] * 2
