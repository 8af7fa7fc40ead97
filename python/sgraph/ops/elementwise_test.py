import numpy

import sgraph as sg
from sgraph import ops
from tests.oracles import primitives, run


def test_each_function_is_one_equation():
    functions = [
        ops.neg,
        ops.logistic,
        ops.rsqrt,
        lambda x: ops.select(x > x, x, x),
        lambda x: ops.bitcast(x, "int32"),
    ]
    graphs = [sg.trace(function, sg.f32[2]) for function in functions]
    assert [primitives(graph)[-1] for graph in graphs] == [
        "neg",
        "logistic",
        "rsqrt",
        "select",
        "bitcast",
    ]


def test_integer_division_by_zero_is_minus_one_and_unchecked():
    assert run(lambda n: (ops.div(n, n * 0), ops.rem(n, n * 0)), numpy.int32(7)) == (-1, 7)


def test_converting_floats_to_integers_saturates():
    x = numpy.array([numpy.nan, 1e9, -1e9, -1.9])
    assert run(lambda x: ops.convert(x, "int8"), x).tolist() == [0, 127, -128, -1]
