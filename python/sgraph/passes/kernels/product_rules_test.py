import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels.product_rules import rules_for

X = sg.f32[8, 8]


def names(function, *types, wants=lambda _: True, accepts=lambda _: True):
    graph = rules_for("product", wants, accepts)(sg.trace(function, *types))
    sg.verify(graph)
    return [equation.primitive.name for equation in graph.equations]


def test_transposes_on_both_sides_are_absorbed():
    assert names(lambda x: (x.T @ x).T, X) == ["foreign_call"]


def test_a_product_with_other_users_is_computed_once():
    assert names(lambda x: [(y := x @ x), y.T], X) == ["foreign_call", "transpose"]


def test_a_product_writes_in_the_order_that_the_next_needs():
    function = lambda x, w: np.tensordot(x @ x, w, ((0, 2), (0, 1)))
    assert names(function, sg.f32[3, 8, 8], sg.f32[3, 8, 20]) == ["foreign_call"] * 2


def test_what_the_kernel_declines_stays():
    assert names(np.matmul, X, X, wants=lambda _: False) == ["dot_general"]
    assert names(np.matmul, X, X, accepts=lambda _: False) == ["dot_general"]
    assert names(np.matmul, X, sg.f32[8, 0]) == ["dot_general"]
