import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests import oracles
from tests.run_time import assert_refuses

X = numpy.array([10.0, 20, 30, 40])
FEWER, EXACT, MORE = numpy.array([[0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 1]])
SIZED = {
    "nonzero": lambda np, m, **size: np.nonzero(m.reshape(2, 2), **size)[1],
    "where": lambda np, m, **size: np.where(m, **size)[0],
    "flatnonzero": lambda np, m, **size: np.flatnonzero(m, **size),
    "argwhere": lambda np, m, **size: np.argwhere(m, **size)[:, 0],
    "compress": lambda np, m, **size: np.compress(m, X, **size),
    "extract": lambda np, m, **size: np.extract(m, X, **size),
    "repeat": lambda np, m, **size: np.repeat(X, m, **size),
    "unique": lambda np, m, **size: np.unique(np.maximum(np.cumsum(m), 1), **size),
    "unique_all": lambda np, m, **size: np.unique_all(np.maximum(np.cumsum(m), 1), **size).values,
}


@pytest.mark.parametrize("function", SIZED.values(), ids=SIZED)
def test_a_result_is_cut_or_padded_only_on_request(function):
    def sized(**options):
        return lambda mask: function(np, mask, size=2, **options)

    exact = function(numpy, EXACT).tolist()
    known = "unique" not in function.__code__.co_names[0]
    got = assert_refuses(sized(truncate=True), EXACT, [FEWER], "pass a fill_value", known=known)
    assert got.tolist() == exact
    got = assert_refuses(sized(fill_value=-1), FEWER, [MORE], "pass truncate=True", known=known)
    assert got.tolist() == [*function(numpy, FEWER), -1]
    got = oracles.run(sized(fill_value=-1, truncate=True), MORE, quick=True)
    assert got.tolist() == function(numpy, MORE)[:2].tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda x, m: x[np.nonzero(m, size=2)],
        lambda x, m: np.compress(m, x, size=2),
        lambda x, m: np.repeat(x, m, size=2),
    ],
)
def test_a_gradient_alone_is_checked(function):
    gradient = lambda mask: sg.grad(lambda x: function(x, mask).sum())(X)
    got = assert_refuses(gradient, EXACT, [FEWER, MORE], "size=2", known=False)
    assert got.tolist() == EXACT.tolist()


@pytest.mark.parametrize("function", [np.flatnonzero, lambda m, size: np.repeat(X, m, size=size)])
def test_an_empty_result_is_checked(function):
    assert_refuses(lambda mask: function(mask, size=0), 0 * EXACT, [FEWER], "size=0")


@pytest.mark.parametrize("function", [np.nonzero, np.unique, np.unique_counts])
def test_a_size_that_no_data_can_fill_raises_while_tracing(function):
    with pytest.raises(sg.ArgumentError, match="at most 4 elements"):
        sg.trace(lambda x: function(x, size=5), X)
    assert "require" not in str(sg.trace(lambda x: function(x, size=4, fill_value=0), X))
