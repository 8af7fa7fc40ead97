import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.core.editor import Editor
from sgraph.core.primitive import input_p
from sgraph.passes.kernels.views import view_of

X = numpy.arange(120, dtype="int8").reshape(4, 5, 6)


def view(function, *args):
    graph = sg.trace(function, *args)
    return view_of(Editor(graph).tracer(graph.outputs[0]))


@pytest.mark.parametrize(
    "function",
    [
        lambda _, x: x.transpose(2, 0, 1)[1:, ::2],
        lambda _, x: x[:, :, 2:].reshape(20, 2, 1, 2),
        lambda _, x: x.reshape(3, 40).T.astype("float16").astype("float32"),
        lambda np, x: np.broadcast_to(x[1, :, None], (2, 5, 3, 6)).reshape(2, 5, 3, 2, 3),
    ],
)
def test_strides_give_the_value(function):
    found, expected = view(lambda x: function(np, x), X), function(numpy, X)
    assert found.base.primitive is input_p
    got = numpy.lib.stride_tricks.as_strided(
        X.ravel()[found.offset :], expected.shape, found.strides
    )
    numpy.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda x: x.T.reshape(30, 4), "reshape"),
        (lambda x: x.astype("float32").astype("float16").T, "convert"),
        (lambda x: np.abs(x)[:, :1], "slice"),
    ],
)
def test_what_must_be_stored(function, name):
    assert view(function, X).base.primitive.name == name


def test_a_row_that_a_clamped_index_picks():
    pick = lambda axis: lambda x, i: ops.dynamic_slice_in_dim(x, i, 1, axis, mode="clip").T
    found = view(pick(0), X, numpy.int32(1))
    assert (found.base.shape, found.strides[:2], found.row.shape) == (X.shape, (1, 6), ())
    assert view(pick(1), X, numpy.int32(1)).row is None
