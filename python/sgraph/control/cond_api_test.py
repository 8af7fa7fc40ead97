import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import primitives, run


def test_cond_takes_trees_and_captures():
    function = sg.jit(
        lambda p, x, w: sg.cond(p, lambda d: {"y": d["x"] * w}, lambda d: {"y": -d["x"]}, {"x": x})
    )
    assert [float(function(p, 2.0, 3.0)["y"]) for p in (True, False, 5, 0)] == [6, -2, 6, -2]


BRANCHES = [lambda: 10, lambda: 20, lambda: 30]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_switch_indexes_like_a_list_unless_it_is_asked_to_clamp(dtype):
    plain = sg.jit(lambda i: sg.switch(i, BRANCHES))
    clamping = sg.jit(lambda i: sg.switch(i, BRANCHES, mode="clip"))
    limits = numpy.iinfo(dtype)
    for i in {max(limits.min, i) for i in (limits.min, -4, -3, -1, 1, 2, 3, limits.max)}:
        assert int(clamping(numpy.array(i, dtype))) == BRANCHES[min(max(i, 0), 2)]()
        if -3 <= i < 3:
            assert int(plain(numpy.array(i, dtype))) == BRANCHES[i]()
        else:
            with pytest.raises(sg.CheckError, match=r'(?s)3 functions.*"clip".*cond_api_test.py'):
                plain(numpy.array(i, dtype)).wait()


def test_switch_refuses_a_literal_out_of_range_and_an_unknown_mode():
    with pytest.raises(sg.OutOfRangeError, match="the index 7 is out of range"):
        sg.trace(lambda: sg.switch(7, BRANCHES))
    with pytest.raises(sg.ArgumentError, match="expected the mode"):
        sg.trace(lambda: sg.switch(0, BRANCHES, mode="wrap"))


def test_work_written_in_a_branch_stays_there():
    graph = sg.trace(
        lambda x: sg.cond(x > 0, lambda: np.exp(x) + np.arange(9.0).sum(), lambda: x), sg.f32[()]
    )
    assert primitives(graph.equations[-1].params["branch_graphs"][1]) == [
        "exp",
        "iota",
        "reduce_sum",
        "add",
    ]


def test_an_untaken_branch_does_no_work():
    def endless(x):
        return sg.while_loop(lambda y: y > 0, lambda y: y * 1, x)

    assert run(lambda x: sg.cond(x > 5, endless, np.negative, x), 1.0) == -1


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: sg.cond(np.ones(2) > 0, int, int), r"scalar for the predicate, got bool\[2\]"),
        (lambda: sg.cond(1.0, int, int), "bool or int"),
        (lambda: sg.cond(True, int, 3), "expected a function"),
        (lambda: sg.cond(True, lambda: 1, lambda: (1,)), "one structure"),
        (lambda: sg.cond(True, np.sin, np.sin, "text"), r"operands\[0\]"),
        (lambda: sg.switch(0, []), "at least one"),
    ],
)
def test_bad_calls(action, message):
    with pytest.raises(sg.Error, match=message):
        action()
