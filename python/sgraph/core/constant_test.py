import mmap
import pickle

import numpy
import pytest

import sgraph as sg
from sgraph.core.constant import Constant, is_frozen


def test_an_array_that_can_change_is_copied():
    array = numpy.zeros(3)
    view = array[:]
    view.flags.writeable = False
    memory = bytearray(24)
    sources = [array, view, numpy.broadcast_to(array, (2, 3)), numpy.frombuffer(memoryview(memory))]
    constants = [Constant(source) for source in sources]
    array[:], memory[7] = 1, 64
    assert not any(c.array.any() or c.array.flags.writeable for c in constants)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("size", [3, 1 << 18])
def test_foreign_memory_is_copied_though_it_is_read_only(size, tmp_path):
    path, memory = tmp_path / "weights", bytearray(8 * size)
    path.write_bytes(memory)
    with open(path, "rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    sources = [
        numpy.memmap(path, "float64", "r"),
        read_only(numpy.memmap(path, "float64", "c"))[:],
        numpy.frombuffer(mapped),
        numpy.frombuffer(memoryview(memory).toreadonly()),
        numpy.asarray(memoryview(numpy.frombuffer(memory)).toreadonly()),
    ]
    graph = sg.trace(lambda x: [x + source for source in sources], sg.f64[()])
    compiled = sg.compile(graph)
    memory[:] = numpy.ones(size).tobytes()
    for contents in (memory, b""):  # Reading a map of a file that was cut short kills a process.
        path.write_bytes(contents)
        assert not numpy.any([compiled(0.0), sg.compile(graph)(0.0)])


def test_a_large_read_only_array_and_immutable_memory_are_shared():
    array = read_only(numpy.zeros((512, 512)))
    for source in (array, array[1:], array.T, numpy.frombuffer(bytes(8))):
        assert Constant(source).array is source


def test_a_small_read_only_array_is_a_snapshot():
    array = numpy.zeros(3)
    view, constant = array[:], Constant(read_only(array))
    view[:] = 1
    assert not constant.array.any()


@pytest.mark.parametrize("part", [numpy.s_[:], numpy.s_[:, ::-2]])
def test_a_change_to_a_shared_array_reaches_no_program(part, tmp_path):
    array = numpy.zeros((600, 600))
    view, shared = array[:], read_only(array)[part]
    graph, value = sg.trace(lambda x: x + shared, sg.f64[()]), sg.numpy.asarray(shared)
    compiled = sg.compile(graph)
    view[-1, -1] = 1
    assert not compiled(0.0).numpy().any()
    for use in (
        lambda: sg.compile(graph),
        lambda: sg.export(graph, tmp_path / "a"),
        lambda: sg.put(value),
    ):
        with pytest.raises(sg.ArgumentError, match="has changed since a graph captured it"):
            use()


def test_an_unpickled_array_is_not_frozen_though_it_may_lie_in_bytes():
    array = pickle.loads(pickle.dumps(numpy.zeros(100_000), 4))
    assert not is_frozen(array) and not is_frozen(read_only(array[:]))


def test_a_large_array_is_copied_once_until_it_changes():
    array = numpy.zeros(1000)
    first, second = Constant(array), Constant(array)
    array[-1] = -0.0
    assert first.array is second.array and Constant(array).array is not first.array


def test_byte_order_is_normalised():
    assert (
        Constant(numpy.array([1, 2], ">i4")).array.tobytes() == numpy.array([1, 2], "<i4").tobytes()
    )


def test_bad_arrays():
    with pytest.raises(sg.TypeMismatchError, match="masked"):
        Constant(numpy.ma.ones(2))
    with pytest.raises(sg.OutOfMemoryError):
        Constant(numpy.broadcast_to(numpy.zeros(1), 2**50))
