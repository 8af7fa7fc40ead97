import sgraph as sg
import sgraph.numpy as np
from sgraph.core.editor import Editor
from sgraph.passes.kernels.fusion.groups import find_groups

X = sg.f32[8, 50, 60]


def shapes(function, *types):
    groups = find_groups(Editor(sg.trace(function, *types)), 1024)
    return [(group.columns, group.batch) for group in groups]


def test_rows_can_be_used_at_once_and_columns_only_by_the_next_group():
    assert shapes(lambda x: (x - x.max(-1, keepdims=True)).sum((0, 1)), X) == [(60, 1)]
    assert shapes(lambda x: (x - x.max(1, keepdims=True)).sum(1), X) == [(60, 8)] * 2
    assert shapes(lambda x: (x - x.max()).sum(), sg.f32[1 << 18]) == [(1 << 18, None)] * 2


def test_reductions_of_one_array_share_a_group_if_their_axes_agree():
    assert shapes(lambda x: (x.min(2), x.max(2), x.sum(1)), X) == [(60, 8)]
    assert shapes(lambda x: (x.min(2), x.max((1, 2))), X) == [(60, None), (3000, None)]


def test_a_use_from_outside_closes_a_group():
    def detour(x):
        y = np.sin(x)
        return (y + y[::-1]).sum(2)

    assert shapes(detour, X) == [(None, None), (60, None)]


def test_a_long_chain_is_divided():
    def chain(x):
        for _ in range(400):
            x = np.sin(x)
        return x

    assert len(shapes(chain, X)) == 3
