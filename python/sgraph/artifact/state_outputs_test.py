import collections

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.artifact.state_outputs import state_outputs
from sgraph.artifact.stored import Stored

V = sg.f32[2]
Pair = collections.namedtuple("Pair", "output state")


def step(state, x, i):
    state = state + x[i]
    return np.tanh(state), state


STEP = sg.trace(step, V, V, sg.i32[()])


@pytest.mark.parametrize("donate", [[0], [0, 1]])
def test_export_asks_which_result_is_the_state(donate, tmp_path):
    with pytest.raises(sg.ArgumentError, match=r"result\[0\] and at result\[1\].*state=\{0: 1\}"):
        sg.export(STEP, tmp_path / "step.sgraph", donate=donate)
    assert not list(tmp_path.iterdir())
    with pytest.raises(sg.ArgumentError, match="the donated a and b"):
        state_outputs(sg.trace(lambda a, b: a + b, V, V), [0, 1], None)


@pytest.mark.parametrize(
    ("options", "updated_by"),
    [
        ({"state": {0: 1}}, 1),
        ({"donate": 0, "state": -1}, 1),
        ({"donate": 0, "state": {}}, None),
        ({"state": {"step": {0: 0}}}, 0),
    ],
)
def test_the_named_result_is_stored_as_the_state(options, updated_by, tmp_path):
    sg.export({"step": STEP}, tmp_path / "step.sgraph", **options)
    first, second, _ = Stored(tmp_path / "step.sgraph", "load").entries[0]["inputs"]
    assert (first["donated"], first.get("updated_by"), second["donated"]) == (
        True,
        updated_by,
        False,
    )


@pytest.mark.parametrize("target", ["cpu", sg.Target("cpu", disable="simplify")])
def test_a_loaded_step_keeps_its_state_through_a_failure(target, tmp_path):
    sg.export(STEP, tmp_path / "step.sgraph", state={0: 1})
    x = numpy.float32([1, 2])
    _, state = sg.load(tmp_path / "step.sgraph", target=target)(sg.put(x), x, numpy.int32(2))
    with pytest.raises(sg.CheckError, match="state_outputs_test.py"):
        state.wait()
    assert sg.ignore_checks(state).numpy().tolist() == [1, 2]


def test_a_place_is_a_path_of_indices_keys_and_fields():
    graph = sg.trace(lambda s: {"a": Pair(s, s), "b": s}, (V, V))
    assert state_outputs(graph, [0], "b") == {0: range(4, 6)}
    assert state_outputs(graph, [0], ("a", "state")) == {0: range(2, 4)}
    assert state_outputs(sg.trace(np.negative, V), [0], ()) == {0: range(1)}


@pytest.mark.parametrize(
    ("donate", "state", "message"),
    [
        ([], 1, "is for one donated argument"),
        ([0], 2, "expected an index, key or field"),
        ([0], "state", "expected an index, key or field"),
        ([0], 1.5, "expected an index, key or field"),
        ([0], (), "cannot be the next value of state"),
        ([0], (0, "real"), "expected an index, key or field"),
        ([], {2: 0}, r"expected i32\[\] for i, got f32\[2\]"),
        ([], {0: 1, 1: 1}, "a result of its own"),
        ([], {3: 0}, "3 positional arguments"),
    ],
)
def test_a_state_that_does_not_fit_is_refused(donate, state, message):
    with pytest.raises(sg.Error, match=message):
        state_outputs(STEP, donate, state)
