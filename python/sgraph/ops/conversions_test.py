import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.oracles import primitives, run

SECONDS = 1_700_000_001
SPELLINGS = [
    lambda x, dtype: x.astype(dtype),
    np.asarray,
    np.array,
    ops.convert,
    lambda x, dtype: np.full(1, x, dtype),
    lambda x, dtype: np.full_like(x, x, dtype),
    lambda x, dtype: np.concatenate([x, np.zeros(0, "int8")], dtype=dtype),
    lambda x, dtype: np.sum(x, dtype=dtype, keepdims=True),
    lambda x, dtype: np.mean(x, dtype=dtype, keepdims=True),
    lambda x, dtype: np.cumsum(x, dtype=dtype),
    lambda x, dtype: np.einsum("i->i", x, dtype=dtype),
]


@pytest.mark.parametrize(
    ("source", "value", "target", "expected"),
    [
        ("int64", 2**40 + 5, int, "int64"),
        ("uint64", 2**40 + 5, int, "int64"),
        ("uint32", 2**32 - 1, int, "int64"),
        ("float64", 2**40 + 5, int, "int64"),
        ("float64", SECONDS, float, "float64"),
        ("int64", SECONDS, float, "float64"),
        ("float64", SECONDS, complex, "complex128"),
        ("complex128", SECONDS + 1j, complex, "complex128"),
        ("int8", -5, int, "int32"),
        ("float16", 5, int, "int32"),
        ("float32", -(2**31), int, "int32"),
        ("int32", 2**30, float, "float32"),
        ("bfloat16", 5, float, "float32"),
        ("complex64", 5j, complex, "complex64"),
    ],
)
def test_python_types_keep_the_value(source, value, target, expected):
    x = numpy.array([value], source)
    got = run(lambda x: [spelling(x, target) for spelling in SPELLINGS], x, quick=True)
    assert [(y.dtype, y.tolist()) for y in got] == [(expected, [value])] * len(SPELLINGS)


@pytest.mark.parametrize(
    ("x", "target", "message"),
    [
        (numpy.float32(2**31), int, "does not fit int32"),
        (numpy.float32("nan"), int, "is NaN"),
        (numpy.float64(1e19), int, "does not fit int64"),
        (numpy.uint64(2**63), int, "does not fit int64"),
        (3e9, int, "does not fit int32"),
        (numpy.int32(SECONDS), float, "would round.*np.float64"),
        (numpy.int32(2**31 - 1), complex, "would round.*np.complex128"),
        (SECONDS, float, "would round"),
    ],
)
def test_a_value_that_32_bits_cannot_keep_is_an_error(x, target, message):
    with pytest.raises(sg.CheckError, match=message):
        run(lambda x: x.astype(target), x)


def test_a_python_float_keeps_its_digits():
    assert run(lambda t: t.astype(float) - 1.7e9, float(SECONDS)) == 1


def test_evenly_spaced_samples_are_not_narrowed():
    got = run(
        lambda t: [np.linspace(t, t + 1, 2, dtype=d) for d in (int, float)], numpy.float64(2**40)
    )
    assert [x.tolist() for x in got] == [[2**40, 2**40 + 1]] * 2
    with pytest.raises(sg.CheckError, match="does not fit int32"):
        run(lambda: np.logspace(0, 10, 3, dtype=int))


def test_known_integers_get_the_width_that_they_need():
    def arrays():
        known = [np.array([SECONDS], float), np.asarray(numpy.int32([SECONDS]), float)]
        ranges = [np.arange(SECONDS, SECONDS + 1, dtype=float), np.arange(2**40, 2**40 + 1, 1, int)]
        return [*known, *ranges, np.full(1, 2**40, int), np.array([2**70], float)]

    assert [x.item() for x in run(arrays)] == [SECONDS] * 3 + [2**40] * 2 + [2**70]
    small = [
        np.array([1], int),
        np.array([0.1], float),
        np.arange(3, dtype=float),
        np.sum([1], 0, int),
    ]
    assert [x.type for x in small] == [sg.i32[1], sg.f32[1], sg.f32[3], sg.i32[()]]


def test_small_integers_are_converted_without_a_check():
    def convert(x):
        return (
            (x > 0).astype(float),
            np.arange(9).astype(float),
            (x % 10).astype(float),
            x.astype(int),
        )

    assert "check" not in primitives(sg.optimize(sg.trace(convert, sg.i32[3]), "cpu"))
