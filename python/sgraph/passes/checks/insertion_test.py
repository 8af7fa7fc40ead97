import numpy
import pytest

import sgraph as sg
from sgraph.primitives.preconditions import require, require_range
from tests.oracles import primitives


def test_a_precondition_becomes_a_check():
    run = sg.jit(lambda x, i: require(x, x > 0, "not positive") + require_range(i, 0, 2, "outside"))
    one, two = numpy.float32(1), numpy.int32(2)
    assert float(run(one, two)) == 3
    for args, message in [((-one, two), "not positive"), ((one, -two), "outside")]:
        with pytest.raises(sg.CheckError, match=message):
            run(*args).wait()


def test_a_value_is_checked_once_and_a_proven_precondition_leaves_nothing():
    def twice(i):
        return require_range(i, 0, 2, "first") + require_range(i, 0, 5, "second")

    assert primitives(sg.optimize(sg.trace(twice, sg.i32[2]), "cpu")).count("check") == 1
    graph = sg.trace(lambda x, i: require(x, i % 2 < 2, ""), sg.f32[2], sg.u8[2])
    assert primitives(sg.optimize(graph, "cpu")) == []


def test_an_empty_range_holds_nothing():
    with pytest.raises(sg.CheckError, match="never"):
        sg.jit(lambda i: require_range(i, 0, -1, "never"))(numpy.uint8(0)).wait()


def test_calls_with_the_same_findings_still_share_their_graph():
    read = sg.jit(lambda x, i: x[i])
    graph = sg.trace(
        lambda x, i: [read(x, k) for k in (i, i % 2, i + 1, i % 3)], sg.f32[3], sg.i32[()]
    )
    called = [g for e in sg.optimize(graph, "cpu").equations if (g := e.params.get("call_graph"))]
    assert [g.effectful for g in called] == [True, False, True, False] and len(set(called)) == 2


def test_a_target_can_leave_the_checks_out():
    unchecked = sg.jit(lambda x, i: x[i], target=sg.Target("cpu", disable="checks"))
    assert float(unchecked(numpy.float32([1, 2]), 5)) == 2


def test_the_text_of_a_graph_speaks_of_a_check_only_if_it_has_one():
    text = lambda fn: str(sg.optimize(sg.trace(fn, sg.f32[8], sg.i32[()]), "cpu"))
    assert "check" in text(lambda x, i: x[i]) and "check" not in text(lambda x, i: x[i % 8])
