import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import FLOATS, INTS, A, Op, case, edge_values, elementwise, table_test
from tests.oracles import primitives, run

FUNCTIONS = [np.floor_divide, np.remainder, np.fmod, np.divmod]


def with_a_quotient(dtype):
    x, y = numpy.meshgrid(edge_values(dtype), edge_values(dtype))
    exists = (y != 0) & ((x != numpy.iinfo(dtype).min) | (y != -1))
    return case(x[exists], y[exists])


INTEGER_CASES = [
    case(A(2, 3), A(3, low=0.5)),
    case(A(0, 2), A(1, low=0.5)),
    *map(with_a_quotient, ["int32", "uint8", "int64"]),
]

test_op = table_test(
    [
        elementwise(np.remainder, 2, dtypes=FLOATS),
        elementwise(np.fmod, 2, dtypes=FLOATS),
        elementwise(np.floor_divide, 2, torch=lambda x, y: (x / y).floor(), dtypes=FLOATS),
        Op(
            np.divmod,
            [case(A(4), A(4))],
            torch=lambda x, y: ((x / y).floor(), x % y),
            dtypes=FLOATS,
        ),
        *[
            Op(
                f,
                INTEGER_CASES,
                getattr(numpy, f.__name__),
                dtypes=INTS,
                smooth=False,
                name=f"{f.__name__} of integers",
            )
            for f in (np.fmod, np.divmod)
        ],
    ]
)


def test_floor_division_and_remainder_signs():
    x, y = numpy.array([[-7, 7], [2, -2]], "int32")
    assert [a.tolist() for a in run(divmod, x, y)] == [[-4, -4], [1, -1]]


def test_remainder_keeps_its_derivative_at_a_multiple():
    got = run(
        sg.grad(lambda x, y: (x % y).sum()), numpy.array([4.0, -4.0]), numpy.array([-2.0, 2.0])
    )
    assert got.tolist() == [1, 1]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_an_integer_divided_by_zero_is_an_error(function):
    for x, y in [(numpy.int32([7, 8]), numpy.int32([1, 0])), (7, 0)]:
        with pytest.raises(sg.CheckError, match=r"(?s)divided by zero.*ops.div.*division_test.py"):
            run(lambda x, y: function(x, y), x, y)
    for zero in (0, False, [1, 0], numpy.uint8([0, 1])):
        with pytest.raises(sg.ArgumentError, match="divided by zero"):
            function(np.arange(2), zero)


def test_the_least_integer_has_a_remainder_by_minus_one_and_no_quotient():
    x, y = numpy.int32([-(2**31), -1])
    assert run(np.remainder, x, y) == 0
    for pair in [(x, y), (-(2**63), -1)]:
        with pytest.raises(sg.CheckError, match="// -1 does not fit"):
            run(lambda x, y: x // y > 0, *pair)


def test_a_divisor_that_cannot_be_zero_is_not_checked():
    types = sg.i32[4], sg.i32[4]
    known = sg.trace(lambda x, y: (x // 3, x % [1, -2, 3, 4], x[:0] // y[0]), *types)
    assert "require" not in primitives(known)
    guarded = sg.trace(lambda x, y: (x // np.maximum(y, 1), x % (np.arange(4) + 1)), *types)
    assert "check" not in primitives(sg.optimize(guarded, "cpu"))


def test_large_integers_are_not_rounded_before_they_are_divided_by_a_float():
    seconds = numpy.int32([1_700_000_039, 1_700_000_040])
    got = run(lambda t: (t % 60.0, t // 3e5), seconds)
    assert [(x.dtype, x.tolist()) for x in got] == [("float32", [59, 0]), ("float32", [5666] * 2)]
