import functools
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import collectives as cc
from sgraph.primitives.runtime_check import check
from tests.mesh_model import AXES, ROWS
from tests.processes import python

ONE = numpy.ones(2, "float32")


@functools.cache
def accumulate():
    offset = numpy.arange(100, dtype="float32")
    return sg.compile(
        sg.trace(lambda state, x: state + cc.psum(x, ROWS) * (x[0] * 0 + offset)[1], ONE, ONE),
        mesh=sg.Mesh(ROWS),
        donate=0,
    )


def test_results_feed_the_next_step_in_the_same_memory():
    mesh = sg.Mesh(ROWS)
    first = states = mesh.replicate(ONE)
    addresses = [numpy.from_dlpack(state).ctypes.data for state in states]
    for _ in range(50):
        states = accumulate().run(zip(states, [ONE, 2 * ONE]))
    assert (mesh.fetch(states) == 151).all() and first[1].is_deleted()
    assert [numpy.from_dlpack(state).ctypes.data for state in states] == addresses


def test_no_replica_starts_unless_all_can():
    good, other = sg.Mesh(ROWS).replicate(ONE)
    gone = sg.put(ONE, other.device)
    gone.delete()
    for lists, message in [
        ([(good, ONE)], "each of 2 replicas, got 1"),
        ([(good, ONE), other], "replica 1: expected a tuple of arguments"),
        (
            [(good, ONE), (other, ONE[:1])],
            r"replica 1: argument x of lambda: expected f32\[2\], got f32\[1\]",
        ),
        (
            [(good, ONE), (other, good)],
            "replica 1: argument x of lambda: expected a buffer on cpu:1, got one on cpu:0",
        ),
        ([(good, ONE), (gone, ONE)], "was deleted"),
        ([(good, ONE), (other, other)], "cannot be donated"),
    ]:
        with pytest.raises(sg.Error, match=message):
            accumulate().run(lists)
    with pytest.raises(sg.ArgumentError, match=r"2 replicas. Call .run"):
        accumulate()(good, ONE)
    assert accumulate().run([[good, np.ones(2)], [other, ONE]])[1].numpy().tolist() == [3, 3]


@pytest.mark.parametrize("size", [2, 20_000])
def test_runs_from_several_threads_do_not_mix(size):
    mesh = sg.Mesh(*AXES)
    graphs = [
        sg.trace(lambda x, axis=axis: cc.pmean(cc.pmax(x, axis), AXES) + 1, sg.f64[size])
        for axis in AXES
    ]
    executables = [sg.compile(graph, mesh=mesh) for graph in graphs]

    def work(number):
        states = mesh.replicate(numpy.full(size, 1000.0 * number))
        for _ in range(40):
            states = executables[number % 2].run(zip(states))
        return set(mesh.fetch(states).flat)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [{1000 * number + 40} for number in range(6)]


def test_a_failed_check_on_one_replica_strands_no_other():
    graph = sg.trace(lambda x: cc.psum(check([x], x > 0, "negative", None)[0], ROWS), sg.f32[()])
    good, bad = sg.compile(graph, mesh=sg.Mesh(ROWS)).run([(3.0,), (-1.0,)])
    for result in (good, bad):
        assert float(sg.ignore_checks(result)) == 2
        with pytest.raises(sg.CheckError, match="negative"):
            float(result)


def test_a_late_replica_blocks_neither_the_launch_nor_ctrl_c():
    assert (
        python("""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        axis = sg.Axis("a", 2)
        def function(x):
            return sg.collectives.psum(sg.while_loop(lambda x: x > 0, np.cos, x), axis)
        results = sg.compile(sg.trace(function, 1.0), mesh=sg.Mesh(axis)).run([(0.0,), (1.0,)])
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            results[0].wait()
        except KeyboardInterrupt:
            print("interrupted")
    """)
        == "interrupted"
    )


def test_one_replica_also_has_run():
    graph = sg.trace(np.negative, sg.f32[()])
    assert (
        float(sg.compile(graph, mesh=None).run([(1.0,)])[0])
        == float(sg.compile(graph, mesh=sg.Mesh())(1.0))
        == -1
    )


def test_bad_options():
    mesh = sg.Mesh(ROWS)
    for options in [
        {"mesh": ROWS},
        {"mesh": mesh, "client": sg.default_client()},
        {"mesh": mesh, "device": mesh.devices[0]},
    ]:
        with pytest.raises(sg.Error):
            sg.compile(sg.trace(np.negative, ONE), **options)


def test_sizes_whose_sum_overflows_are_refused():
    graph = sg.trace(lambda x: sum(np.sort(np.full(2**54, x) + i) for i in range(300)), 1.0)
    with pytest.raises(sg.OutOfMemoryError, match="no machine"):
        sg.compile(graph)
