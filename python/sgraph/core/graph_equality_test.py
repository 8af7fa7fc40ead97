import numpy

import sgraph as sg
import sgraph.numpy as np
from sgraph.core.graph_equality import same_graph


def graph(number=0.0, element=1.0, function=np.sin, type=sg.f32[2]):
    custom = sg.custom_jvp(lambda x: x)
    custom.defjvps(lambda dx, out, x: dx * function(x))

    def f(x):
        looped = sg.fori_loop(0, 2, lambda _, x: x * number, x)
        return custom(looped + numpy.float32([element, numpy.nan]))

    return sg.trace(f, type)


def test_two_traces_of_one_function_are_the_same():
    assert same_graph(graph(), graph())


def test_any_difference_counts_at_any_depth():
    for other in (
        graph(number=-0.0),
        graph(element=2),
        graph(function=np.cos),
        graph(type=sg.f64[2]),
    ):
        assert not same_graph(graph(), other)
