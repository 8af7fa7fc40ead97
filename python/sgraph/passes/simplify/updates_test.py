import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.pass_checks import after, assert_same_without, equations

X = numpy.arange(12, dtype="float32").reshape(4, 3)


@pytest.mark.parametrize("row", [1, -1, 7])
def test_one_window_is_updated_in_place_and_left_out_if_it_does_not_fit(row):
    def function(x, i):
        at = x.at[i]
        methods = at.set, at.add, at.multiply, at.min, at.max
        return [method(x[2], mode="drop") for method in methods], x.at[1:3].add(2)

    assert "stablehlo.scatter" not in sg.lower(sg.trace(function, X, row), target="cuda")
    updated, _ = assert_same_without("simplify", function, X, numpy.int32(row))
    expected = X.copy()
    expected[row : row + 1 or None] += X[2]
    numpy.testing.assert_array_equal(updated[1], expected)


def test_a_literal_start_needs_no_gather_unless_it_must_be_clamped():
    inside = lambda x: x.at[1:, 1:].add(1)
    assert not equations(after("simplify", inside, X), "gather")
    clamped = lambda x: (
        ops.dynamic_slice(x, [np.full((), 9) + 0, 1], [2, 2], mode="clip"),
        inside(x),
    )
    assert assert_same_without("simplify", clamped, X)[0].tolist() == X[2:, 1:].tolist()
