import itertools

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import debug
from sgraph import pipeline as pl
from tests.pipelines import drain, same

SCALAR = sg.f32[()]


def on_device(*stages, fusable=True):
    """The stages, each a name, a graph and options, between an upload and a download."""
    p = pl.Pipeline(pl.Backpressure(8, 64))
    p.add("in", same)
    for name, graph, options in stages:
        p.add(name, graph, fusable=fusable, **options)
    p.add("out", same)
    names = ["in", *(name for name, _, _ in stages), "out"]
    for source, target in itertools.pairwise(names):
        p.connect(
            source, target, transfer="up" if source == "in" else "down" if target == "out" else None
        )
    return p.compile()


def outcomes(run, items):
    for item in items:
        run.try_submit(item)
    return drain(run)


def test_a_chain_is_one_executable_with_no_buffer_between_its_stages():
    vector, weights = sg.f32[4096], numpy.linspace(0, 1, 4096, dtype="float32")
    run = on_device(
        ("square", sg.trace(lambda x: {"y": x * x}, vector), {}),
        (
            "scale",
            sg.trace(lambda d, w: d["y"] * w, {"y": vector}, vector),
            {"bind": {"w": weights}},
        ),
        ("tanh", sg.trace(np.tanh, vector), {}),
    )
    assert run.fusion_groups == [["in"], ["square", "scale", "tanh"], ["out"]]
    before, fused, after = run.executables
    assert (before, after, fused.memory.temporaries) == (None, None, 0)
    assert fused.memory.results == vector.nbytes
    ((outputs, receipt),) = run.map([weights + 1])
    numpy.testing.assert_allclose(
        outputs["out"], numpy.tanh((weights + 1) ** 2 * weights), rtol=1e-5
    )
    assert receipt.copied_bytes == vector.nbytes


def test_a_default_check_in_a_fused_group_names_its_own_stage():
    index, table = sg.i32[()], numpy.arange(3, dtype="int32")
    run = on_device(
        ("count", sg.trace(lambda n, i: (n + 1, i), index, index), {"state": 0}),
        ("look up", sg.trace(lambda i: np.asarray(table)[i], index), {}),
        ("negate", sg.trace(np.negative, index), {}),
    )
    error, value = outcomes(run, [3, 2])
    assert (error.stage, int(value), int(run.state("count"))) == ("look up", -2, 2)


def summing(refused):
    def step(total, x):
        x = sg.cond(x > 0, lambda: debug.print(x, f"refuses {refused}"), lambda: x)
        return total + debug.check(x, x != refused, "refused"), x

    return sg.trace(step, SCALAR, SCALAR)


@pytest.mark.parametrize("fusable", [True, False])
def test_a_failed_check_names_its_stage_and_leaves_states_as_without_fusion(fusable, capsys):
    stages = [(name, summing(n), {"state": 0.0}) for name, n in [("a", 1), ("b", 2), ("c", 4)]]
    run = on_device(*stages, fusable=fusable)
    results = list(run.map([8.0, 1.0, 2.0, 4.0, 16.0], return_errors=True))
    assert [float(results[i][0]["out"]) for i in (0, 4)] == [8, 16]
    assert [(e.stage, e.item, r.stages) for e, r in results[1:4]] == [
        ("a", 1, ["in"]),
        ("b", 2, ["in", "a"]),
        ("c", 4, ["in", "a", "b"]),
    ]
    assert all(isinstance(e.__cause__, sg.CheckError) for e, _ in results[1:4])
    assert [float(run.state(name)) for name in "abc"] == [30, 28, 24]
    printed = [line for line in capsys.readouterr().out.splitlines() if "refuses 1" in line]
    assert printed == [f"refuses 1: {x}" for x in (8.0, 1.0, 2.0, 4.0, 16.0)]


def test_a_check_holds_though_the_next_stage_ignores_its_output():
    checked = sg.trace(lambda x: debug.check(x, x > 0, "not positive"), SCALAR)
    run = on_device(("check", checked, {}), ("drop", sg.trace(lambda x: None, SCALAR), {}))
    good, bad = outcomes(run, [1.0, -1.0])
    assert (good, bad.stage) == (None, "check")


def test_training_matches_a_plain_loop_and_keeps_its_buffers_from_harm():
    def step(rate, params, x):
        loss, slope = sg.value_and_grad(lambda p: np.sum((p["w"] - x) ** 2))(params)
        return {"w": params["w"] - rate * slope["w"]}, loss

    start, rate = {"w": numpy.zeros(3, "float32")}, sg.put(numpy.float32(0.25))
    graph = sg.trace(step, rate, start, sg.f32[3])
    run = on_device(("train", graph, {"bind": {"rate": rate}, "state": start}))
    batches = numpy.random.default_rng(0).normal(size=(6, 3)).astype("float32")
    w, losses = start["w"], []
    for x in batches:
        losses.append(numpy.sum((w - x) ** 2))
        w = w - 0.5 * (w - x)

    found = outcomes(run, [*batches[:3], batches[3].astype("float64")])
    assert "transfer 'up' to 'train' failed on item 3" in str(found.pop())
    run.state("train")["w"].delete()
    with pytest.raises(sg.BufferStateError, match="cannot be donated"):
        sg.jit(lambda x: x, donate=0)(rate)
    found += outcomes(run, batches[3:])
    numpy.testing.assert_allclose(found, losses, rtol=1e-5)
    numpy.testing.assert_allclose(run.state("train")["w"], w, rtol=1e-5)

    rate.delete()
    assert "bound to rate was deleted" in str(outcomes(run, batches[:1])[0])
    with pytest.raises(sg.ArgumentError, match=r"one of \['train'\]; got 'in'"):
        run.state("in")


def test_a_source_on_a_device_takes_only_buffers_that_are_there():
    first, second = sg.Client(devices=2).devices
    p = pl.Pipeline()
    p.add("double", sg.trace(lambda x: 2 * x, SCALAR), device=first)
    p.add("out", sg.trace(lambda x, y: x * y, SCALAR, SCALAR), device=first)
    p.connect("double", "out")
    p.connect("double", "out")
    three = numpy.float32(3)
    good, *bad = outcomes(p.compile(), [sg.put(three, first), sg.put(three, second), three])
    assert (float(good), good.device) == (36, first)
    assert ["Nothing moves without a named transfer" in str(error) for error in bad] == [True] * 2
