import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import debug, ops, optim
from tests.oracles import assert_trees_close, run

RNG = numpy.random.default_rng(0)
TABLE, ROWS = RNG.normal(size=(3000, 8)).astype("f"), RNG.normal(size=(3, 8)).astype("f")
GOOD, BAD = numpy.int32([5, 2, 5]), numpy.int32([5, 3000, 5])


def read(results):
    return sg.tree.map(numpy.asarray, sg.ignore_checks(results))


def late_check(state, i):
    """A check on what the update wrote, as a sampler's after a cache's."""
    return state, debug.check(i, (i[1] < 3000) & np.isfinite(state[i[0]]).all(), "out of range")


overwrite = sg.jit(lambda w, i: ops.dynamic_update_slice_in_dim(w, ROWS, i[1]))
STEPS = {
    "elementwise": lambda w, i: (w * 0.5 + w[i].sum(), i),
    "before the check": lambda w, i: late_check(w * 0.5, i),
    "add": lambda w, i: (w.at[i].add(ROWS), i),
    "window": lambda w, i: (overwrite(w, i), i),
    "two updates": lambda w, i: (w.at[i % 7].set(ROWS).at[i].multiply(2), i),
    "undone": lambda w, i: late_check(w.at[i].add(ROWS, mode="drop"), i),
    "undone twice": lambda w, i: late_check(overwrite(w.at[i % 7].max(ROWS), i), i),
    "loop": lambda w, i: (sg.scan(lambda w, k: (w.at[k].add(1), None), w, i)[0], i),
}
IN_PLACE = ["add", "window", "two updates", "undone", "undone twice"]


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("target", ["cpu", "portable"])
def test_a_failed_step_gives_back_the_state_that_it_consumed(name, target):
    graph = sg.trace(STEPS[name], TABLE, GOOD)
    step = sg.compile(graph, donate=0, target=target)
    state, _ = step(sg.put(TABLE), BAD)
    with pytest.raises(sg.CheckError, match="out of range"):
        state.wait()
    numpy.testing.assert_array_equal(read(state), TABLE)
    state, _ = step(sg.ignore_checks(state), GOOD)
    numpy.testing.assert_allclose(state, run(graph, TABLE, GOOD)[0], rtol=1e-6)
    if name in IN_PLACE and target == "cpu":
        assert step.memory.temporaries < TABLE.nbytes / 10


def test_training_goes_on_without_the_step_that_failed():
    optimizer = optim.adam(0.1)

    @sg.jit(donate=(0, 1))
    def step(weights, state, i):
        loss, gradient = sg.value_and_grad(lambda w: (w["table"][i] * w["scale"]).sum())(weights)
        weights, state = optimizer.update(gradient, state, weights)
        return loss, state, weights

    def trained(batches):
        weights = sg.put({"table": TABLE, "scale": 2.0})
        state = sg.put(optimizer.init(weights))
        for batch in batches:
            _, state, weights = step(weights, state, batch)
        return weights, state

    results = trained([GOOD, BAD, GOOD + 1])
    with pytest.raises(sg.CheckError):
        results[1].steps.wait()
    assert_trees_close(read(results), read(trained([GOOD, GOOD + 1])))


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b, i: (b + a[i], a),
        lambda a, b, i: (a + a[i],) * 2,
        lambda a, b, i: (a.at[i].add(1),) * 2,
    ],
)
def test_results_that_are_inputs_or_each_other(function):
    a, b = TABLE, TABLE + 1
    results = sg.jit(function, donate=(0, 1))(*sg.put((a, b)), 3000)
    numpy.testing.assert_array_equal(read(results), (a, b))


def test_a_step_without_checks_is_left_as_it_is():
    step = sg.jit(lambda w, i: w.at[i].add(1, mode="drop") * 2, donate=0)
    numpy.testing.assert_array_equal(step(sg.put(TABLE), 3000), TABLE * 2)


def test_a_later_loop_does_not_see_the_old_state():
    def step(size, i):
        size = abs(size) + np.ones(2, "int32")[i]
        return size, sg.while_loop(lambda n: (n != size) & (n < 9), lambda n: n + 1, 0.0)

    results = sg.jit(step, donate=0)(sg.put(numpy.int32(-2)), 5)
    assert read(results)[1] == 3
