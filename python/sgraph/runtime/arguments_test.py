import numpy
import pytest

import sgraph as sg
from sgraph.runtime import arguments


def test_the_interface_knows_names_and_the_ranges_of_python_ints():
    graph = sg.trace(lambda p, n: p["b"] + n, {"a": sg.f32[2], "b": sg.u8[()]}, 1)
    interface = arguments.Interface.of(graph)
    assert interface.names()[1] == "argument p['b'] of lambda"
    assert interface.bounds() == [None, None, (0, 255)]


def test_a_number_takes_its_inputs_type_if_it_fits():
    assert arguments.host_value(2, sg.f16[()], None, "x").dtype == numpy.float16
    with pytest.raises(sg.IntegerOverflowError, match="n: 300 does not fit uint8"):
        arguments.host_value(300, sg.i64[()], [numpy.dtype("uint8")], "n")
