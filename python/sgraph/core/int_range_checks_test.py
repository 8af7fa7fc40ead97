import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.core.int_range_checks import integer_targets
from sgraph.core.values import convert_p

add = sg.jit(lambda x, n: x + n)


def test_targets_are_found_through_calls():
    graph = sg.trace(lambda x, y, n: (add(x, n), y * n, n * 0.5), sg.i8[2], sg.u16[2], 1)
    assert integer_targets(graph) == {2: {numpy.dtype("int8"), numpy.dtype("uint16")}}


def test_an_argument_that_does_not_fit_is_never_wrapped():
    x = numpy.ones(2, "int8")
    assert add(x, 100).numpy().tolist() == [101, 101]
    with pytest.raises(
        sg.IntegerOverflowError, match="argument n of lambda: 300 does not fit int8"
    ):
        add(x, 300)
    with pytest.raises(sg.IntegerOverflowError, match="300 does not fit int8"):
        sg.trace(lambda x: add(x, 300), x)
    with pytest.raises(sg.IntegerOverflowError, match="does not fit int32"):
        sg.jit(lambda n: n)(2**40)


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (lambda n: n * n, "int32"),
        (lambda n: np.full(2, n * n), "int32"),
        (lambda n: np.array([1, n * n]), "int32"),
        (lambda n: np.ones(2, "int16") + (n + 1), "int16"),
        (lambda n: np.ones(2, "uint64") * -n, "uint64"),
        (lambda n: add(np.ones(2, "int8"), n + 1), "int8"),
        (lambda n: np.zeros(2, "int32").at[0].set(n * n), "int32"),
        (lambda n: sg.scan(lambda c, x: (c + x, None), n * n, np.arange(2))[0], "int32"),
        (lambda n: sg.scan(lambda c, _: (c * n, c), 1, length=3)[1], "int32"),
        (lambda n: sg.cond(n > 0, lambda: n * n, lambda: np.int32(0)), "int32"),
        (lambda n: sg.vmap(lambda x: n * n)(np.ones(2)), "int32"),
        (lambda n: convert_p(n * n, dtype=numpy.dtype("float32")), "int32"),
    ],
)
def test_a_computed_int_that_does_not_fit_fails_at_run_time(function, dtype):
    with pytest.raises(
        sg.CheckError, match=rf"(?s)Python int does not fit {dtype}.*checks_test.py"
    ):
        sg.jit(function)(70_000).numpy()


def test_an_int_need_not_fit_in_a_branch_that_is_not_taken():
    def square_if_small(n):
        square = n * n
        return sg.cond(n < 1000, lambda: np.int32(1) * square, lambda: np.int32(-1))

    assert int(sg.jit(square_if_small)(70_000)) == -1
