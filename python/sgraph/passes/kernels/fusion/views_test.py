import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels.fusion.views import view_of

X = numpy.arange(4 * 6 * 32).reshape(4, 6, 32)


@pytest.mark.parametrize(
    ("move", "rank"),
    [
        (lambda xp, x: x.reshape(24, 32), 1),
        (lambda xp, x: x[1:3], 1),
        (lambda xp, x: x[:, 1::2, 3:], 2),
        (lambda xp, x: x[2, 3, 4], 1),
        (lambda xp, x: xp.broadcast_to(x[:, :1], (5, 4, 3, 32)).reshape(5, 2, 2, 3, 32), 4),
        (lambda xp, x: xp.broadcast_to(x[..., None], (4, 6, 32, 3)), 2),
        (lambda xp, x: x.transpose(1, 0, 2), 3),
    ],
)
def test_a_view_has_the_elements_of_what_it_stands_for(move, rank):
    def check(x):
        view = view_of(move(np, x))
        sizes, strides = zip(*view.axes)
        places = view.offset + sum(map(numpy.multiply, numpy.indices(sizes), strides))
        assert view.base is x and len(sizes) == rank
        assert places.ravel().tolist() == numpy.ravel(move(numpy, X)).tolist()

    sg.trace(check, X)


def test_short_runs_and_uneven_reshapes_are_stored_first():
    def check(x):
        for y in x.T, x[:, :5].reshape(20, 32), -x:
            assert view_of(y).base is y

    sg.trace(check, X)
