import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import debug
from tests.oracles import primitives, run

SHAPES = [(33,), (64,), (3, 1111), (32 * 1024 + 5,), (100_001,), (301, 997), (2_200_033,)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_one_flag_decides_wherever_it_is(shape):
    size = int(numpy.prod(shape))

    def decide(place):
        flags = np.arange(size).reshape(shape) == place
        return flags.any(), (~flags).all()

    compiled = sg.jit(decide)
    starts = [size // block * block for block in (1, 32, 1024, 4096, 32768)]
    places = [0, size, *starts, *(start - 1 for start in starts)]
    for place in places + numpy.random.default_rng(0).integers(size, size=20).tolist():
        inside = 0 <= place < size
        assert list(map(bool, compiled(place))) == [inside, not inside], place


def test_no_array_of_flags_is_stored_and_a_check_keeps_its_line():
    x = numpy.ones(1_000_003, "float32")
    checked = sg.compile(sg.trace(lambda x: debug.check(x[0], x > 0, "negative"), x))
    assert float(checked(x)) == 1 and checked.memory.temporaries < x.size / 100
    x[-1] = -1
    with pytest.raises(sg.CheckError, match=r"(?s)negative.*flag_reductions_test.py"):
        checked(x).wait()


def test_other_reductions_are_left_alone():
    def others(x):
        return (x > 0).all(1), x.max(), (x[:2, :32] > 0).any(), (x[:0] > 0).all()

    x = numpy.ones((40, 40), "int32")
    assert "reshape" not in primitives(sg.optimize(sg.trace(others, x), "cpu"))
    assert run(others, x)[3]
