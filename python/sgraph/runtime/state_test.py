import pytest

import sgraph as sg
from sgraph.runtime.state import donation, fitting_results

V = sg.f32[2]
WEIGHTS = {"w": V, "b": V}


def test_weights_are_not_taken_for_a_part_of_the_optimizers_state():
    state = (sg.i32[()], WEIGHTS, WEIGHTS)
    graph = sg.trace(lambda w, s, x: (x, s, w), WEIGHTS, state, V)
    assert fitting_results(graph, [0, 1]) == {0: [range(6, 8)], 1: [range(1, 6)]}
    assert len(fitting_results(graph, [0])[0]) == 3
    # Nor is an array taken for a part of the weights.
    assert fitting_results(graph, [0, 1, 2])[2] == [range(1)]


@pytest.mark.parametrize(
    ("function", "donate", "restored"),
    [
        (lambda a, b: (a.sum(), a), [0], {1: 0}),
        (lambda a, b: (b, a), [0], {0: 0, 1: 0}),
        (lambda a, b: (a, b), [0, 1], {0: 0, 1: 1}),
        (lambda a, b: a.sum(), [0, 1], {}),
        (lambda a, b: (a, b), [], {}),
    ],
)
def test_each_result_that_fits_gives_a_donated_argument_back(function, donate, restored):
    found = donation(sg.trace(function, V, V), donate)
    assert (found.inputs, dict(found.restored)) == (set(donate), restored)


def test_arrays_that_come_back_in_another_tree_go_by_their_types():
    graph = sg.trace(lambda s: [s[1], s[0]], (V, sg.i32[2]))
    assert dict(donation(graph, [0]).restored) == {0: 1, 1: 0}
