import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import primitives, run

EXPRESSIONS = {
    "square": lambda lib, n: lib.arange(n) ** 2,
    "np.square": lambda lib, n: lib.square(lib.arange(-n, 0)),
    "product": lambda lib, n: lib.arange(n)[::-1][:2, None] * lib.arange(1, n, 9),
    "steps": lambda lib, n: -(lib.arange(n) * 20_000 + 5) - lib.arange(n) * 20_000,
    "shift": lambda lib, n: lib.arange(n) << 15,
    "list": lambda lib, n: lib.array([1, n]) * n,
    "full": lambda lib, n: lib.full(2, n) * n,
    "indices": lambda lib, n: lib.indices((n,))[0] * n,
}


def test_what_fits_is_numpys_in_int32_and_needs_no_check():
    graph = sg.trace(lambda: {name: f(np, 46_000) for name, f in EXPRESSIONS.items()})
    assert "require_range" not in primitives(graph)
    for name, got in run(graph).items():
        assert got.dtype == numpy.int32
        numpy.testing.assert_array_equal(got, EXPRESSIONS[name](numpy, 46_000))


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_what_does_not_fit_fails(name):
    with pytest.raises(sg.CheckError, match=r"(?s)dtype=np.int64.*default_integers_test"):
        run(lambda: EXPRESSIONS[name](np, 70_000), quick=True)


def test_bounds_that_are_too_wide_refuse_nothing():
    got = run(lambda: (np.arange(70_000)[:9] ** 2, np.arange(2) ** 99, np.arange(-1, 1) ** 99))
    assert [x.tolist() for x in got] == [[n * n for n in range(9)], [0, 1], [-1, 0]]


def test_a_named_dtype_wraps_as_in_numpy():
    def named(lib):
        counts = lib.arange(70_000, dtype="int32")
        return counts**2, counts * lib.arange(70_000).astype("int32"), lib.full(1, 9, "int32") << 30

    for got, expected in zip(run(lambda: named(np)), named(numpy)):
        numpy.testing.assert_array_equal(got, expected)
