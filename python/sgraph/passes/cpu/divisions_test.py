import numpy
import pytest

from sgraph import ops
from tests.pass_checks import assert_same_without


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_quotients_and_remainders_are_exact(dtype):
    limits, rng = numpy.iinfo(dtype), numpy.random.default_rng(0)
    edges = numpy.array([0, 1, -1, 2, 3, limits.min, limits.min + 1, limits.max - 1, limits.max])
    drawn = rng.integers(limits.min, limits.max, 200) >> rng.integers(limits.bits, size=200)
    x, y = numpy.meshgrid(*[numpy.concatenate([edges, drawn]).astype(dtype)] * 2)
    both = lambda x, y: (ops.div(x, y), ops.rem(x, y))
    _, remainders = assert_same_without("cpu/divisions", both, x, y)
    wide, divisors = x.astype("int64")[y != 0], y.astype("int64")[y != 0]
    assert (remainders[y != 0] == numpy.fmod(wide, divisors)).all()
