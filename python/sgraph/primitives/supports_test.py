import numpy
import pytest

import sgraph as sg
from sgraph.primitives.supports import support_p
from tests.oracles import run


@pytest.mark.parametrize("function", [support_p, sg.vmap(lambda x: support_p(x))])
def test_nothing_is_known_outside_a_derivative(function):
    assert run(lambda x: function(x), numpy.zeros((2, 2))).all()
