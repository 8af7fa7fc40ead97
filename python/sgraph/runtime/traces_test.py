import collections
import gc
import itertools
import random
import types
import weakref

import numpy
import pytest

import sgraph as sg

ONE = numpy.float32(1)
COUNT = 0


def compiles(jitted):
    return len(jitted.explain().splitlines()) - 1


def test_an_equal_value_is_not_traced_again_and_a_flag_keeps_both_programs():
    traces = []

    def f(x):
        traces.append(x)
        return x * sum(config["rates"]) * weights[0] * sign

    jitted = sg.jit(f)
    for step in range(6):
        config, weights = {"rates": (float("2"), 10**3 * step**0)}, numpy.ones(2, "float32")
        sign = (-1) ** step
        assert float(jitted(ONE)) == 1002 * sign
    assert len(traces) == compiles(jitted) == 2 and "sign was 1, now -1" in jitted.explain()


def test_values_that_are_only_equal_are_told_apart():
    jitted, results = sg.jit(lambda x: (x * value, numpy.signbit(value))), []
    for value in (1, 1.0, True, 0.0, -0.0):  # noqa: B007 - the function reads it.
        product, is_negative = jitted(numpy.bool_(True))
        results.append((product.dtype.kind, bool(is_negative)))
    assert results == [("i", False), ("f", False), ("b", False), ("f", False), ("f", True)]


def test_the_same_graph_is_not_compiled_again():
    jitted = sg.jit(lambda x: x * (2 if step < 3 else 1) + helper(x))
    results = []
    for step in range(6):  # noqa: B007 - the function reads it.
        helper = lambda x: x + numpy.ones((), "float32")
        results.append(float(jitted(ONE)))
    assert results == [4, 4, 4, 3, 3, 3] and compiles(jitted) == 2


def test_stale_programs_are_released():
    class Weights:
        def __init__(self, value):
            self.value = sg.put(numpy.float32(value))

    weights = Weights(1)
    jitted = sg.jit(lambda x: x * weights.value)
    jitted(ONE)
    buffer, first, weights = weights.value, weakref.ref(weights), Weights(2)
    assert float(jitted(ONE)) == 2
    gc.collect()
    assert first() is None
    assert float(sg.jit(lambda x: x + 1, donate=0)(buffer)) == 2  # No graph has it any more.


def test_counters_and_logs_trace_once_for_each_signature():
    calls, table, seen, notes = [], collections.Counter(), set(), types.SimpleNamespace(a=0, b=0)
    count, box = 0, [0]

    def f(x):
        global COUNT
        nonlocal count
        calls.append(x)
        seen.add(x.shape)
        COUNT += 1
        count = count + 1
        table["f"] += 1
        box[0] += 1
        notes.a += 1
        notes.b = notes.b + 1
        notes.last = x
        print("trace", count, len(calls))
        return x

    jitted = sg.jit(f)
    for size in [1, 2] * 3:
        jitted(numpy.ones(size))
    assert len(calls) == count == table["f"] == box[0] == notes.a == notes.b == 2


def record(log, notes, x):
    log.append(x)
    notes["calls"] = notes.get("calls", 0) + 1


def test_notes_that_it_may_read_settle_and_the_rest_is_still_watched():
    log, notes, cache, scratch = [], {"rate": 1.0}, {}, types.SimpleNamespace()

    def f(x):
        record(log, notes, x)
        if x.shape not in cache:
            cache[x.shape] = numpy.full(x.shape, 2, "float32")
        scratch.hidden, scratch.size, scratch.ones = x + 1, x.size, numpy.ones(x.shape, "float32")
        return (scratch.hidden * cache[x.shape] * scratch.ones).sum() / scratch.size * notes["rate"]

    jitted = sg.jit(f)
    for _ in range(2):
        traces = len(log)
        assert {float(jitted(numpy.ones(size, "float32"))) for size in [1, 2] * 6} == {4}
    assert len(log) == traces and compiles(jitted) == 2
    notes["rate"] = 2.0
    cache[1,][:] = 3
    assert float(jitted(numpy.ones(1, "float32"))) == 12


def counting():
    state = types.SimpleNamespace(step=0)

    def f(x):
        state.step += 1
        return x * (1 if state.step < 4 else 2)

    return f


def accumulating():
    total = numpy.zeros((), "float32")
    return lambda x: x * numpy.add(total, 1, out=total)


def drawing(source, draw):
    return lambda x: x * draw(source)


def reseeded():
    numpy.random.seed(0)
    return lambda x: x * numpy.random.uniform()


@pytest.mark.parametrize(
    "make",
    [
        counting,
        accumulating,
        reseeded,
        lambda: drawing(numpy.random.default_rng(0), lambda rng: rng.uniform()),
        lambda: drawing(random.Random(0), lambda rng: rng.random()),
        lambda: drawing(itertools.count(), next),
        lambda: drawing(iter([1, 1, 1, 2, 3]), next),
        lambda: drawing((i // 3 for i in range(9)), next),
        lambda: drawing([1, 2, 3, 4, 5], lambda items: items.pop()),
    ],
)
def test_a_result_that_depends_on_what_it_changes_is_the_plain_functions(make):
    jitted = sg.jit(make())
    got, plain = [float(jitted(ONE)) for _ in range(5)], make()
    assert got == [plain(ONE) for _ in range(5)]


@pytest.mark.filterwarnings("ignore::sgraph.RecompileWarning")
def test_it_does_not_compile_for_ever():
    rng = numpy.random.default_rng(0)
    noisy = sg.jit(lambda x: x + rng.normal())
    with pytest.raises(sg.TracerError, match=r"changes rng each time.*sgraph\.random"):
        for _ in range(20):
            sg.trace(noisy, ONE)


def test_a_generator_that_it_seeds_or_leaves_alone_costs_nothing():
    rng, traces = numpy.random.RandomState(), []

    def seeded(x):
        traces.append(x)
        rng.seed(0)
        return x * rng.uniform()

    for jitted in sg.jit(seeded), sg.jit(lambda x: traces.append(x) or x * (rng is not None)):
        traces.clear()
        assert len({(rng.uniform() and float(jitted(ONE))) for _ in range(6)}) == 1
        assert len(traces) <= 2


def test_tracing_again_and_again_for_one_graph_warns():
    jitted = sg.jit(lambda x: x * (step >= 0))
    with pytest.warns(sg.RecompileWarning, match="only to give a graph that it had.*step was"):
        for step in range(130):  # noqa: B007 - the function reads it.
            jitted(ONE)
