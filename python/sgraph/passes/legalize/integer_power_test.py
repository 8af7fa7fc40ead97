import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.primitives.exponential import pow_p

DTYPES = ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"]


def powers(pairs):
    return [np.power(x, y) for x, y in pairs]


@pytest.mark.parametrize("target", ["cpu", "portable"])
def test_every_bit_of_the_exponent_counts(target):
    pairs = [
        numpy.meshgrid(
            numpy.array([0, 1, 2, 3, -1, -3]).astype(dtype),
            numpy.array([0, 1, 5, 63, 64, 65, 127, numpy.iinfo(dtype).max], dtype),
        )
        for dtype in DTYPES
    ]
    for got, (x, y) in zip(sg.jit(powers, target=target)(pairs), pairs):
        numpy.testing.assert_array_equal(got, x**y, strict=True)


def test_a_negative_exponent_truncates():
    x, y = numpy.meshgrid(numpy.int32([1, -1, 2, -7]), numpy.int32([-1, -2, -65]))
    numpy.testing.assert_array_equal(sg.jit(pow_p.bind)(x, y), numpy.trunc(x ** y.astype(float)))


def test_the_plugin_has_the_fault():
    power = sg.jit(np.power, target=sg.Target("cpu").without_faults("integer_power"))
    x, y = numpy.int32([3, 3]), numpy.int32([5, 65])
    assert (power(x, y).numpy() == x**y).tolist() == [True, False]
