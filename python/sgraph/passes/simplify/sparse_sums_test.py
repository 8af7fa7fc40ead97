import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.pass_checks import after, assert_same_without, equations, run_for


@pytest.mark.parametrize(
    ("dtype", "index"), [("float32", [[1, 1], [0, 3]]), ("bfloat16", [1, 3, 1])]
)
def test_the_gradient_of_an_index_in_a_loop_touches_only_its_rows(dtype, index):
    def gradient(table, index):
        return sg.grad(lambda t: sg.scan(lambda c, i: (c, t[i] * 2), 0, index)[1].sum())(table)

    table, index = numpy.ones((5, 3), dtype), numpy.int32(index)
    body = equations(after("simplify", gradient, table, index), "scan")[-1].params["body_graph"]
    whole = [e.primitive.name for e in body.equations if body.types[e.outputs[0]].shape == (5, 3)]
    assert whole == ["scatter"]
    got = assert_same_without("simplify", gradient, table, index)
    assert got[:, 0].tolist() == (2 * numpy.bincount(index.ravel(), minlength=5)).tolist()


def test_an_array_that_is_also_used_elsewhere_stays():
    def function(x, index):
        counts = np.zeros(4).at[index].add(1)
        return counts, x + counts

    assert len(equations(after("simplify", function, sg.f32[4], sg.i32[9]), "scatter")) == 1


def test_many_updates_to_a_small_array_are_summed_first():
    function = lambda x, index: x + np.zeros(1).at[index].add(1)
    assert run_for("cpu", function, numpy.float32([2**24]), numpy.int32([0, 0])) == 2**24 + 2


def test_the_gradients_of_adjacent_slices_are_joined():
    def gradient(x):
        return sg.grad(
            lambda x: sum((part**n).sum() for n, part in enumerate(np.split(x, 4, 1), 2))
        )(x)

    x = numpy.arange(24.0).reshape(3, 8)
    graph = after("simplify", gradient, x)
    assert [len(e.inputs) for e in equations(graph, "concatenate")] == [4]
    assert not equations(graph, "pad")
    powers = numpy.repeat([2, 3, 4, 5], 2)
    assert (assert_same_without("simplify", gradient, x) == powers * x ** (powers - 1)).all()


def test_padded_arrays_that_overlap_or_leave_gaps():
    paddings = [
        ((1, 2), (0, 3)),
        ((1, 2), (2, 1)),
        ((1, 2), (1, 2)),
        ((1, 2), (3, 0)),
        ((3, 0), (2, 1)),
    ]

    def sums(xp, x):
        return [xp.pad(x, p) + xp.pad(x * 2, q) for p in paddings for q in paddings]

    x = numpy.arange(1.0, 5).reshape(2, 2)
    numpy.testing.assert_array_equal(run_for("cpu", lambda x: sums(np, x), x), sums(numpy, x))
