import gc

import numpy
import pytest

import sgraph as sg
from sgraph.runtime import _pjrt, array_guards

SIZE = array_guards.MOST_COMPARED_BYTES // 4 + 1
ONE = numpy.float32(1)


@pytest.fixture(autouse=True)
def lock_soon(monkeypatch):
    monkeypatch.setattr(array_guards, "_BYTES_BEFORE_LOCKING", 0)


def call_often(jitted):
    (result,) = {float(jitted(ONE)) for _ in range(6)}
    return result


def test_an_array_that_is_changed_early_is_read_again_and_never_locked():
    weights = numpy.zeros(SIZE, "float32")
    jitted = sg.jit(lambda x: (x * weights).sum())
    assert float(jitted(ONE)) == float(jitted(ONE)) == 0
    for value in (1, 2):
        weights[SIZE // 3] = value
        assert call_often(jitted) == value


@pytest.mark.parametrize("hold", [lambda x: x[1:], memoryview])
def test_nothing_is_locked_while_a_view_could_write(hold):
    base = numpy.zeros(2 * SIZE, "float32")
    weights, other = base[::2], hold(base)
    jitted = sg.jit(lambda x: (x * weights).sum())
    assert call_often(jitted) == 0
    other[1] = other[2] = 1
    assert call_often(jitted) == 1


@pytest.mark.parametrize("shape", [None, (2, -1)])
def test_a_locked_array_costs_nothing_and_is_given_back(shape, monkeypatch):
    held = {"w": numpy.zeros(2 * SIZE, "float32")}
    held["w"] = held["w"].reshape(shape) if shape else held["w"]
    first, second = (sg.jit(lambda x: (x * held["w"]).sum()) for _ in range(2))
    assert call_often(first) == call_often(second) == 0
    with monkeypatch.context() as patch:
        patch.delattr(_pjrt, "array_digest")
        assert call_often(first) == call_often(second) == 0
    executable = sg.compile(sg.trace(lambda x: (x * held["w"]).sum(), ONE))
    del first
    gc.collect()
    with pytest.raises(ValueError, match="read-only"):
        held["w"][0] = 1
    del second
    gc.collect()
    held["w"][:] = 1
    assert float(executable(ONE)) == 0


@pytest.mark.parametrize("is_frozen", [False, True])
def test_making_it_writable_again_is_noticed(is_frozen):
    weights = numpy.zeros(SIZE, "float32")
    weights.flags.writeable = not is_frozen
    jitted = sg.jit(lambda x: (x * weights).sum())
    assert call_often(jitted) == 0 and not weights.flags.writeable
    weights.flags.writeable = True
    weights[7] = 3
    assert call_often(jitted) == 3


def test_reading_it_for_long_gives_a_warning(monkeypatch):
    monkeypatch.setattr(array_guards, "_BYTES_BEFORE_WARNING", 0)
    weights = numpy.frombuffer(bytearray(4 * SIZE), "float32")
    with pytest.warns(UserWarning, match="reads all of weights on each call"):
        assert call_often(sg.jit(lambda x: x * weights[0])) == 0


def test_only_the_layout_of_an_array_is_watched_if_that_is_all_it_reads():
    data = numpy.zeros(SIZE, "float32")
    assert call_often(sg.jit(lambda x: x * len(data) / data.shape[0])) == 1
    assert data.flags.writeable


def test_a_broadcast_view_is_watched_through_its_base():
    base = numpy.ones(1, "float32")
    view = numpy.broadcast_to(base, 1 << 40)
    jitted = sg.jit(lambda x: x * view[5])
    assert call_often(jitted) == 1
    base[0] = 2
    assert call_often(jitted) == 2
