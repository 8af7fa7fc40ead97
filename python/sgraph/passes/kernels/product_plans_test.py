import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.core.editor import Editor
from sgraph.passes.kernels.product_plans import Axis, plan


def plan_of(function, *shapes, order=None):
    graph = sg.trace(function, *[sg.f32[shape] for shape in shapes])
    return plan(Editor(graph).tracer(graph.outputs[0]), order)


def dot(summed, batch=((), ())):
    return lambda x, y: ops.dot_general(x, y, (summed, batch))


def test_adjacent_axes_merge():
    found = plan_of(dot(((3, 2), (1, 0))), (2, 3, 4, 5), (4, 5, 6, 7))
    assert found[2:] == (Axis(20, 1, 42, 0), Axis(42, 0, 1, 1), Axis(6, 20, 0, 42), [], 0)


def test_heads_of_attention_are_strides():
    values = dot(((3,), (1,)), ((0, 1), (0, 2)))
    found = plan_of(values, (2, 3, 5, 7), (2, 7, 3, 4), order=(0, 2, 1, 3))
    assert (found.rows, found.depth, found.copied) == (Axis(5, 7, 0, 12), Axis(7, 1, 12, 0), 0)
    assert found.batch == [Axis(3, 35, 4, 4), Axis(2, 105, 84, 60)]
    assert plan_of(values, (2, 3, 5, 7), (2, 7, 3, 4), order=(0, 2, 3, 1)) is None


def test_a_broadcast_batch_is_more_rows():
    found = plan_of(np.matmul, (9, 3, 4), (1, 4, 5))
    assert (found.rows.size, found.batch, found.right.base.size) == (27, [], 20)


def test_the_smaller_factor_is_copied_if_the_sums_do_not_line_up():
    assert plan_of(dot(((1, 2), (1, 0))), (2, 4, 5), (5, 4, 9)).copied == 40
    assert plan_of(dot(((1, 2), (1, 0))), (9, 4, 5), (5, 4, 2)).copied == 40


def test_a_broadcast_factor_is_not_copied_for_each_matrix():
    found = plan_of(np.matmul, (300, 40), (9, 40, 5))
    assert (found.batch, found.copied) == ([Axis(9, 0, 200, 1500)], 0)


def test_short_pieces_of_rows_are_joined_only_against_a_wide_matrix():
    assert plan_of(dot(((1,), (0,))), (9, 40, 20), (40, 300)).copied == 7200
    assert plan_of(dot(((1,), (0,))), (9, 40, 20), (40, 30)).copied == 0
