import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import nn, random
from tests import oracles
from tests.run_time import assert_refuses

KEY = random.key(0)


def test_a_layer_of_buffers_can_be_captured_and_converts_its_input():
    ones = lambda key, shape, dtype: np.ones(shape, dtype)
    layer = sg.jit(lambda key: nn.Linear.init(key, 2, 3, weight_init=ones, dtype="bfloat16"))(KEY)
    assert isinstance(layer.weight, sg.Buffer)
    y = oracles.run(lambda x: layer(x), numpy.array([1, 2], "float32"), quick=True)
    assert (y.dtype.name, y.tolist()) == ("bfloat16", [3, 3, 3])
    assert layer(np.ones((0, 4, 2))).shape == (0, 4, 3)


TABLE = nn.Embedding(numpy.array([[1], [2]], "float32"))


def test_an_index_out_of_range_raises():
    gradient = lambda indices: sg.grad(lambda table: table(indices).sum())(TABLE)
    for function in (lambda indices: TABLE(indices), gradient):
        assert_refuses(function, [1, 0], [[2, 0], [0, -1], [2**32, 0]], "from 0 to 1.*where=")


def test_an_index_that_is_left_out_gives_zeros_and_no_gradient():
    def look_up(indices):
        return sg.vjp(lambda table: table(indices, where=indices >= 0))((TABLE,), np.ones((2, 1)))

    rows, (gradient,) = assert_refuses(look_up, [-9, 1], [[-9, 2]], "from 0 to 1", known=False)
    assert rows.tolist() == [[0], [2]] and gradient.weight.tolist() == [[0], [1]]


def test_the_gradient_of_a_frequent_index_is_summed_in_float32():
    gradient = sg.grad(lambda table, indices: table(indices).sum())
    table = nn.Embedding(numpy.ones((1, 1), "bfloat16"))
    assert oracles.run(gradient, table, numpy.zeros(1024, "uint8"), quick=True).weight == 1024


def test_bad_arguments():
    with pytest.raises(sg.ShapeError, match=r"Linear: expected 2 features .* got f32\[2,3\]"):
        nn.Linear.init(KEY, 2, 3)(np.ones((2, 3)))
    with pytest.raises(sg.TypeMismatchError, match="Linear.init: expected a key"):
        nn.Linear.init(2, 3, 4)
    with pytest.raises(sg.TypeMismatchError, match="Embedding: expected integers"):
        nn.Embedding.init(KEY, 2, 3)(np.ones(2))
