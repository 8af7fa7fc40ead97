import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import (
    BOOL,
    NUMBERS,
    REALS,
    A,
    Op,
    case,
    edge_values,
    elementwise,
    table_test,
)
from tests.oracles import assert_close, run


def numpy_power(x, y):
    """NumPy refuses a negative exponent even for a base of 1 or -1."""
    return numpy.power(x, numpy.where(y < 0, y & 1, y) if x.dtype.kind == "i" else y)


test_op = table_test(
    [
        elementwise(np.add, 2),
        elementwise(np.subtract, 2, dtypes=NUMBERS, bad=[case(True, False)]),
        elementwise(np.multiply, 2),
        elementwise(np.divide, 2, low=0.5),
        elementwise(np.negative, dtypes=NUMBERS),
        elementwise(np.positive, dtypes=NUMBERS),
        elementwise(np.square, dtypes=NUMBERS),
        elementwise(np.reciprocal, low=0.5, reference=lambda x: 1 / x, dtypes=NUMBERS),
        elementwise(np.absolute),
        elementwise(np.maximum, 2, dtypes=REALS + BOOL, signed_zeros=False),
        elementwise(np.minimum, 2, dtypes=REALS + BOOL, signed_zeros=False),
        elementwise(np.real),
        elementwise(np.imag, torch=lambda x: (x + 0j).imag),
        elementwise(np.conjugate, torch="conj", dtypes=NUMBERS),
        elementwise(np.sign, torch="sgn", dtypes=NUMBERS),
        elementwise(
            np.power,
            2,
            low=0.1,
            edges=["float64", "float32", "uint8"],
            reference=numpy_power,
            torch="pow",
            dtypes=NUMBERS,
            bad=[case(numpy.int32(2), -1)],
        ),
        Op(
            np.power,
            [
                case(*numpy.meshgrid(edge_values("int32"), numpy.int32([0, 1, 2, 7, 2**31 - 1]))),
                case(*numpy.meshgrid(numpy.int32([-1, 1]), edge_values("int32"))),
            ],
            reference=numpy_power,
            dtypes=["int32"],
            smooth=False,
            name="power of integers",
        ),
        Op(
            np.clip,
            [
                case(A(5), A(high=-1), A(5, low=1)),
                case(A(5), None, 1),
                case(A(5), 1, None),
                case(A(5), 2, 1),
            ],
            dtypes=REALS,
        ),
    ]
)


def test_large_integer_exponent_of_a_float_keeps_its_digits():
    x = numpy.array([1.0001, -1.0001], "float32")
    assert_close(run(lambda x: x**10001, x), x.astype("float64") ** 10001)


def test_clip_takes_bounds_beyond_an_integer_dtype():
    x = numpy.array([0, 255], "uint8")
    assert run(lambda x: np.clip(x, -5, 300) - np.clip(x, -1, 5), x).tolist() == [0, 250]


def test_a_power_of_python_ints_that_meets_a_float_has_pythons_value():
    scaled = sg.jit(lambda x, n: (x * 10**n, 1 / 2**n, n**-2))
    for n in (-3, 3, 18, 70):
        got = [float(result) for result in scaled(numpy.float64(2), n)]
        assert got == pytest.approx([2 * 10**n, 1 / 2**n, n**-2], rel=1e-6, abs=0)
    assert float(scaled(numpy.float64(1), 15)[0]) == 10**15
    assert run(lambda: np.power(2, [-1, -2])).tolist() == [0.5, 0.25]


@pytest.mark.parametrize(
    ("function", "exponent"),
    [
        (lambda n: 10**n, -3),
        (lambda n: 0.5 + (10**n + 1), -3),
        (lambda n: 2 ** -np.arange(3) + n, 0),
        (lambda n: np.arange(3) ** n, numpy.int32(-1)),
        (lambda n: np.arange(3).at[2].power(n), numpy.int32(-1)),
    ],
)
def test_an_integer_result_of_a_negative_power_is_an_error(function, exponent):
    with pytest.raises(sg.CheckError, match=r"negative power is no integer.*2\.0 \*\* n"):
        run(function, exponent)


def test_a_known_negative_exponent_raises_while_tracing():
    with pytest.raises(sg.ArgumentError, match="negative power"):
        np.power(numpy.int32(2), numpy.int32([-1, -2]))


def test_large_integers_are_not_rounded_before_a_float_is_added():
    seconds = numpy.int32([1_700_000_000, 1_700_000_010])
    got = run(lambda t, start: (t - 1.7e9, t + -start), seconds, numpy.float32(1.7e9))
    assert [(x.dtype, x.tolist()) for x in got] == [("float32", [0, 10])] * 2
