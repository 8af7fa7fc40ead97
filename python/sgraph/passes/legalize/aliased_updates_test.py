import itertools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.pass_checks import TARGETS, equations, in_each_context, run_for

X = numpy.float32([4, 1, 3, 9, 7, 2, 8, 5])
ORDER = numpy.int32([6, 0, 3, 1, 5, 2, 7, 4])


def put(y, index, values):
    if isinstance(y, sg.Tracer):
        return y.at[index].set(values)
    y = y.copy()
    y[index] = values.copy()
    return y


SOURCES = {
    "gather": lambda xp, x, order: x[order],
    "sort": lambda xp, x, order: xp.sort(x),
    "cumsum": lambda xp, x, order: xp.cumsum(x),
    "product": lambda xp, x, order: x * 2,
}
UPDATES = {
    "shift": lambda y, _: put(y, numpy.s_[1:], y[:-1]),
    "equal values": lambda y, again: put(y, numpy.s_[1:], again[:-1]),
    "reversal": lambda y, _: put(y, numpy.s_[:4], y[3::-1]),
    "rows": lambda y, _: put(y.reshape(4, 2), numpy.s_[1:], y[:6].reshape(3, 2)),
    "row": lambda y, _: put(y.reshape(2, 4), 0, y[3::-1]),
    "product": lambda y, _: put(y.reshape(2, 4), 0, y[:2] @ y.reshape(2, 4)[:, ::-1]),
    "transpose": lambda y, _: put(y.reshape(4, 2), numpy.s_[:2], y.reshape(4, 2)[:2].T),
    "reshaped after": lambda y, _: put(y, numpy.s_[1:5], y[1] + y[:4]).reshape(2, 4),
}
CASES = list(itertools.product(SOURCES, UPDATES))


def case(xp, names, x, order):
    source = lambda: SOURCES[names[0]](xp, x, order)
    return UPDATES[names[1]](source(), source())


def wrong_cases(target):
    function = lambda xs, order: [case(np, names, x, order) for names, x in zip(CASES, xs)]
    results = run_for(target, function, [X.copy() for _ in CASES], ORDER)
    return [c for c, got in zip(CASES, results) if (got != case(numpy, c, X, ORDER)).any()]


@pytest.mark.parametrize("target", TARGETS)
def test_updates_that_read_their_own_array(target):
    assert wrong_cases(target) == []


def test_the_plugin_still_has_the_fault():
    unguarded = sg.Target("portable").without_faults("aliased_updates")
    assert ("gather", "shift") in wrong_cases(unguarded)


@pytest.mark.parametrize("target", TARGETS)
def test_through_calls_loops_and_run_time_offsets(target):
    def function(x, start):
        y = np.sort(x)
        write = sg.jit(lambda y, values: y.at[1:].set(values))
        moved = ops.dynamic_update_slice(y, ops.dynamic_slice(y, [start], [7]), [start + 1])
        return [write(y, y[:-1]), y.at[1:].set(sg.jit(lambda y: y[:-1])(y)), moved], y.at[1:].min(
            y[:-1]
        )

    y = numpy.sort(X)
    for context, (sets, least) in run_for(
        target, in_each_context(function), X, numpy.int32(0)
    ).items():
        for got in (*sets, least):
            numpy.testing.assert_array_equal(got, put(y, numpy.s_[1:], y[:-1]), context)


def test_updates_that_cannot_overlap_their_reads_are_left_alone():
    def function(table, other, row, i):
        return [
            table.at[i].set(row),
            table.at[i].set(np.sin(table[i - 1]) + row),
            table.at[i].set(other[i][::-1]),
            table.at[2:5].add(1),
            table.at[i, 0].set(table.sum()),
        ]

    graph = sg.trace(function, sg.f32[8, 4], sg.f32[8, 4], sg.f32[4], sg.i32[()])
    assert not equations(sg.optimize(graph, "cpu"), "cond")


def test_a_gpu_gets_a_barrier():
    graph = sg.optimize(sg.trace(lambda y: y.at[1:].set(y[:-1]), X), "cuda")
    assert equations(graph, "barrier") and not equations(graph, "cond")


@pytest.mark.parametrize("target", TARGETS)
def test_one_array_that_is_passed_twice(target):
    def function(x):
        y = np.sort(x)
        shift = lambda a, b: a.reshape(4, 2).at[1:].set(b[:6].reshape(3, 2)).ravel()
        step = lambda _, s: (shift(*s), s[1])
        return sg.jit(shift)(y, y), sg.fori_loop(0, 1, step, (y, y))[0], shift(x, x)

    for got, y in zip(run_for(target, function, X.copy(), donate=0), [numpy.sort(X)] * 2 + [X]):
        numpy.testing.assert_array_equal(got, put(y, numpy.s_[2:], y[:6]))


def test_a_call_stores_only_the_operands_that_reach_its_update():
    def function(y):
        write = sg.jit(lambda y, values, other: (y.at[1:].set(values), -other))
        return write(y, y[:-1], y[2:])

    (branch,) = equations(sg.optimize(sg.trace(function, X), "cpu"), "cond")
    assert branch.params["branch_graphs"][0].out_types == (sg.f32[7],)
