import copy
import operator
import pickle

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import run


def test_attributes_and_conversions():
    buffer = sg.put(numpy.array([[1.5, 2]], "float32"))
    assert (buffer.dtype, buffer.shape, buffer.ndim, buffer.size, buffer.nbytes, len(buffer)) == (
        "float32",
        (1, 2),
        2,
        2,
        8,
        1,
    )
    assert buffer.device == sg.default_client().devices[0] and buffer.wait().is_ready()
    assert repr(buffer) == "Buffer([[1.5, 2. ]], f32[1,2], cpu:0)"
    assert numpy.asarray(buffer, "int8").tolist() == [[1, 2]]
    assert (
        float(sg.put(1.5)),
        int(sg.put(2)),
        bool(sg.put(False)),
        complex(sg.put(1j)),
        f"{sg.put(0.5):.2f}",
    ) == (1.5, 2, False, 1j, "0.50")
    with pytest.raises(sg.ShapeError, match="one element"):
        float(buffer)


def test_writing_to_what_numpy_returned_changes_nothing():
    buffer = sg.put(numpy.zeros(2))
    buffer.numpy()[:] = 1
    assert not buffer.numpy().any()


@pytest.mark.parametrize(
    "action",
    [
        operator.neg,
        lambda b: b + 1,
        lambda b: 2 * b,
        lambda b: b @ b,
        lambda b: b == 0,
        lambda b: b[0],
        pickle.dumps,
    ],
)
def test_there_is_no_arithmetic(action):
    with pytest.raises(sg.TypeMismatchError, match="Buffer"):
        action(sg.put(numpy.ones(2)))


def test_a_tracer_on_either_side_captures_it():
    buffer = sg.put(numpy.ones(2))
    assert run(lambda x: buffer + x * buffer, 2.0).tolist() == [3, 3]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "complex64"])
def test_dlpack_shares_memory_that_outlives_the_buffer(dtype):
    array = numpy.arange(6).reshape(2, 3).astype(dtype)
    buffer = sg.put(array)
    first, second, copied = (
        numpy.from_dlpack(buffer),
        numpy.from_dlpack(buffer),
        numpy.from_dlpack(buffer, copy=True),
    )
    buffer.delete()
    assert (
        numpy.shares_memory(first, second)
        and not numpy.shares_memory(first, copied)
        and not first.flags.writeable
    )
    assert (first.dtype, first.tolist()) == (dtype, array.tolist())


def test_a_deleted_buffer_raises_everywhere_but_its_copy_lives():
    buffer = sg.put(1.0)
    duplicate = copy.deepcopy(buffer)
    buffer.delete()
    for action in (
        float,
        numpy.asarray,
        numpy.from_dlpack,
        sg.Buffer.wait,
        sg.put,
        np.asarray,
        sg.jit(np.sin),
    ):
        with pytest.raises(sg.BufferStateError, match="was deleted"):
            action(buffer)
    assert (repr(buffer), float(duplicate)) == ("Buffer(deleted, f32[], cpu:0)", 1)


def test_only_frozen_memory_is_shared_and_donation_leaves_it_alone():
    source = sg.put(numpy.ones(50_000, "float32"))
    view, owner = source._view(), source.numpy()
    owner.flags.writeable = False
    shared = sg.put(view)
    assert shared._address() == source._address() and not view.flags.writeable
    assert sg.put(owner)._address() != owner.ctypes.data
    assert sg.jit(lambda x: x + 1, donate=0)(shared).numpy().min() == 2 and view.max() == 1


def test_equality_with_anything_like_an_array_raises():
    class Column:
        def __array__(self, dtype=None, copy=None):
            return numpy.arange(2)

    buffer = sg.put(numpy.arange(2))
    for other in [0, 1], (0, 1), range(2), Column():
        for compare in operator.eq, operator.ne:
            with pytest.raises(sg.TypeMismatchError, match="only holds data"):
                compare(other, buffer)
    assert buffer not in (None, "text")


def test_ignore_checks_gives_the_same_memory_without_the_failure():
    failed = sg.jit(lambda x, i: x[i])(numpy.float32([1, 2]), 5)
    same = sg.ignore_checks({"x": failed, "other": 3})
    assert (float(same["x"]), same["other"]) == (2, 3)
    assert float(sg.jit(lambda x: x + 1)(same["x"])) == 3
    with pytest.raises(sg.CheckError):
        failed.wait()
    same["x"].delete()
    assert failed.is_deleted()
    with pytest.raises(sg.TracerError, match="expected the results of a run"):
        sg.trace(sg.ignore_checks, sg.f32[2])
