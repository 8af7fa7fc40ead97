import numpy
import pytest

import sgraph as sg
from sgraph.primitives.foreign_call import call_kernel

X = numpy.array([[3, 1, 2], [6, 5, 4]], "float32")


def running_sum(x, axis=1, **options):
    settings = {"operation": 0, "axis": axis, "reverse": False}
    return call_kernel("sgraph.cumulative", [x], [x.type], flops=7000, **settings, **options)[0]


def test_attributes_reach_the_kernel_and_results_come_back():
    def function(x):
        types = [sg.i32[2, 3], x.type]
        return call_kernel("sgraph.sort", [x], types, flops=1, keys=1, sources=iter([-1, 0]))

    order, values = sg.jit(function)(X)
    numpy.testing.assert_array_equal(order, X.argsort())
    numpy.testing.assert_array_equal(values, numpy.sort(X))


def test_an_operand_that_is_overwritten_is_copied_if_it_is_needed_again():
    graph = sg.trace(lambda x: (running_sum(x, in_place={0: 0}), x + 1), X)
    assert "output_operand_alias" in sg.lower(graph, target="cpu")
    x = sg.put(X)
    numpy.testing.assert_array_equal(sg.compile(graph)(x), (X.cumsum(1), X + 1))
    numpy.testing.assert_array_equal(x, X)


def test_the_cost_counts_kernels():
    assert sg.compile(sg.trace(lambda x: running_sum(running_sum(x)), X)).cost["flops"] == 14000


@pytest.mark.parametrize("target", ["portable", "cuda"])
def test_other_targets_refuse_a_kernel_by_name(target):
    with pytest.raises(sg.Error, match=r"CPU kernel 'sgraph\.cumulative'.*before sg\.optimize"):
        sg.lower(sg.trace(running_sum, X), target=target)


def test_a_kernel_that_is_missing_or_refuses_its_call_raises():
    with pytest.raises(sg.Error, match=r"'sgraph\.unknown', which this host does not have"):
        sg.jit(lambda x: call_kernel("sgraph.unknown", [x], [x.type], flops=1))(X)
    with pytest.raises(sg.Error, match=r"sgraph\.cumulative: expected an axis"):
        sg.jit(lambda x: running_sum(x, axis=2))(X).numpy()


def test_a_transform_says_to_come_before_the_passes():
    for transformed in sg.grad(lambda x: running_sum(x).sum()), sg.vmap(running_sum):
        with pytest.raises(sg.Error, match=r"sgraph\.cumulative.*before sg\.optimize"):
            sg.trace(transformed, X)
