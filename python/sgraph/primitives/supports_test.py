import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.primitives.supports import support_p
from sgraph.transforms.guards import with_guards
from tests.oracles import run

KEPT = numpy.array([[True, False, False], [False, False, False], [True, False, True]])
ROWS = numpy.array([2, 0, 2])

LINEAR = [
    lambda x: -x.T[::-1].ravel() * 2,
    lambda x: x - x.T * 7,
    lambda x: np.broadcast_to(x[:, 1:], (2, 3, 2)).sum(0),
    lambda x: x.sum(0),
    lambda x: np.pad(x, 1),
    lambda x: np.concatenate([x, np.zeros_like(x), x[:1]]),
    lambda x: x[ROWS],
    lambda x: np.zeros((4, 3)).at[ROWS].add(x),
    lambda x: x.at[0].set(0),
    lambda x: np.cumsum(x, 0),
    lambda x: x @ np.ones((3, 2)),
    lambda x: np.einsum("ij,jk->jik", np.ones((2, 3)), x),
    lambda x: np.where(numpy.eye(3, dtype=bool), x, x.T),
    lambda x: ops.complex(x, x.T).real + ops.barrier(x).T,
]


def test_a_support_is_where_positive_numbers_give_a_nonzero():
    def both(x):
        def derivative(seeds):
            values = [function(np.where(KEPT, seeds[0], 0)) for function in LINEAR]
            return [*values, *map(support_p, values)]

        return with_guards(derivative, [x])

    results = run(both, numpy.arange(1, 10, dtype="float32").reshape(3, 3))
    for values, support in zip(results[: len(LINEAR)], results[len(LINEAR) :], strict=True):
        numpy.testing.assert_array_equal(support, values != 0)


@pytest.mark.parametrize("function", [support_p, sg.vmap(lambda x: support_p(x))])
def test_nothing_is_known_outside_a_derivative(function):
    assert run(lambda x: function(x), numpy.zeros((2, 2))).all()
