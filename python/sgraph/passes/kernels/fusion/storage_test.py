import sgraph as sg
import sgraph.numpy as np
from tests.fusions import calls

X, W = sg.f32[64, 128], sg.f32[128, 128]


def whole_results(function, *types):
    found = calls(function, *types)
    return [sum(type.size == X.size for type in call.params["types"]) for call in found]


def test_a_layer_norm_stores_only_its_result_for_the_backward_pass():
    def loss(x, w):
        centered = x - x.mean(-1, keepdims=True)
        return ((centered / np.sqrt((centered**2).mean(-1, keepdims=True))) @ w @ w)[0, 0]

    assert whole_results(sg.grad(loss, (0, 1)), X, W) == [1, 1]


def test_what_xla_might_round_otherwise_is_stored():
    def centered(f):
        return lambda x: (y := f(x)) - y.max(0)

    functions = [abs, lambda x: x * 3, lambda x: x * 3 + 1, np.exp]
    assert [whole_results(centered(f), X) for f in functions] == [[0], [0], [1], [1]]


def test_values_that_are_computed_again_do_not_pile_up():
    def residuals(x):
        for _ in range(20):
            x = x - x.mean(0)
        return x

    assert max(len(call.params["attributes"][1][1]) for call in calls(residuals, X)) < 6 * 20


def test_a_kernel_computes_the_cheap_values_that_xla_would_store_for_it():
    def loss(b, x, w):
        return (np.maximum(x + b, 0) @ w)[0, 0]

    (call,) = calls(sg.grad(loss), sg.f32[128], X, W)
    assert len(call.inputs) == 3  # x, b and the cotangent, and no mask.
