import numpy
import pytest

import sgraph as sg
from sgraph import collectives, debug

X = numpy.float32([10, 20, 30])
A, B = sg.Axis("a", 2), sg.Axis("b", 2)


def messages(results):
    found = []
    for result in results:
        with pytest.raises(sg.CheckError) as caught:
            result.wait()
        found.append(caught.value.message[:12])
    return found


def test_every_replica_reports_the_earliest_failure_and_keeps_its_state():
    def step(x, i):
        total = collectives.psum(x[i], A)
        return x + debug.check(total, total < 40, "a later check")

    executable = sg.compile(sg.trace(step, X, 0), mesh=sg.Mesh(A, B), donate=0)
    results = executable.run([(X + n, i) for n, i in enumerate([0, 0, 0, 9])])
    assert messages(results) == ["an index is "] * 4
    results = sg.ignore_checks(results)
    assert [x.numpy().tolist() for x in results] == [(X + n).tolist() for n in range(4)]
    results = executable.run([(x, 0) for x in results])
    assert [x.numpy()[0] for x in results] == [32, 35, 34, 37]


def test_a_failed_argument_of_one_replica_fails_them_all():
    mesh = sg.Mesh(A)
    failed = sg.compile(sg.trace(lambda x, i: x[i], X, 0), device=mesh.devices[1])(X, 9)
    total = sg.compile(sg.trace(lambda x: collectives.psum(x, A), X[0]), mesh=mesh)
    assert messages(total.run([(X[0],), (failed,)])) == ["an index is "] * 2


def test_replicas_without_checks_exchange_nothing_more():
    lowered = lambda fn: sg.lower(sg.trace(fn, X, 0), sg.Mesh(A))
    assert "all_reduce" in lowered(lambda x, i: x[i])
    assert "all_reduce" not in lowered(lambda x, i: x[i % 3])
