"""The comparisons with PyTorch are in tests/discrete_networks_test.py."""

import dataclasses

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import checkpoint, logic, optim
from tests.circuits import all_inputs
from tests.oracles import check_derivatives, run
from tests.run_time import assert_refuses


def test_a_single_gate_learns_xor_and_survives_a_checkpoint(tmp_path):
    x, optimizer = all_inputs(2), optim.adam(0.2)
    y = x[:, 0] ^ x[:, 1]

    def step(_, both):
        gradients = sg.grad(lambda n: np.mean((n.layers[0](x)[:, 0] - y) ** 2))(both[0])
        return optimizer.update(gradients, both[1], both[0])

    def train():
        network = logic.GateNetwork.init(sg.random.key(0), 2, [1])
        return sg.fori_loop(0, 100, step, (network, optimizer.init(network)))[0]

    network = run(train, quick=True)
    assert str(logic.harden(network).simplify()) == "g0 = x0 xor x1\noutput = g0"
    checkpoint.save(tmp_path / "xor", network)
    loaded = checkpoint.load(tmp_path / "xor", like=sg.tree.map(numpy.zeros_like, network))
    assert logic.harden(loaded) == logic.harden(network)


def test_starts_dtypes_and_a_single_class():
    x = all_inputs(3)

    def everything(key):
        wires = logic.GateLayer.init(key, 3, 5, start="pass_through", dtype="bfloat16")
        voters = logic.GateNetwork((wires,), temperature=2.0)
        answers = voters(x, hard=True), voters.predict(x, hard=True), voters(x[:0])
        return logic.GateLayer.init(key, 3, 500).logits, wires.parents(), wires(x), answers

    logits, parents, soft, (scores, answers, empty) = run(
        everything, sg.put(sg.random.key(0)), quick=True
    )
    assert abs(logits.mean()) < 0.05 and abs(logits.std() - 1) < 0.05
    assert soft.dtype == "bfloat16" and abs(soft.astype(float) - x[:, parents[0]]).max() < 0.06
    votes = x[:, parents[0]].sum(1)
    assert (scores[:, 0] == (votes - 2.5) / 2).all() and (answers == (votes > 2)).all()
    assert empty.shape == (0, 1)


KEY = sg.random.key(0)
LAYER = logic.GateLayer.init(KEY, 3, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: logic.GateLayer.init(KEY, 0, 4), "inputs of at least 1"),
        (lambda: logic.GateLayer.init(KEY, 3, 2**30), "wires"),
        (lambda: logic.GateLayer.init(KEY, 3, 4, start="ones"), "pass_through"),
        (lambda: logic.GateLayer(np.ones((16, 2)), numpy.array([[0, 1], [1, 2]]), 3), "distinct"),
        (lambda: logic.GateLayer(np.ones((16, 1)), numpy.array([[0], [3]]), 3), "from 0 to 2"),
        (lambda: LAYER(np.ones(4)), "expected 3 inputs"),
        (lambda: LAYER(np.ones(3), hard=1), "True or False"),
        (lambda: sg.tree.map(lambda x: x[None], LAYER)(np.ones(3)), "vmap"),
        (lambda: dataclasses.replace(LAYER, wiring=LAYER.wiring * 1.0)(np.ones(3)), "integers"),
        (lambda: logic.GateNetwork.init(KEY, 3, []), "at least one layer"),
        (lambda: logic.GateNetwork.init(KEY, 3, [4], classes=3), "multiple of 3"),
        (lambda: logic.GateNetwork.init(KEY, 3, [4], temperature=-1), "above 0"),
        (lambda: logic.GateNetwork((LAYER,), temperature=0)(np.ones(3)), "above 0"),
        (lambda: logic.GateNetwork((LAYER, LAYER))(np.ones(3)), "layer 1 to take the 4"),
        (lambda: logic.GateNetwork(LAYER)(np.ones(3)), "tuple of one or more"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(sg.Error, match=message):
        call()


def test_an_input_that_is_no_probability_raises():
    network = sg.put(logic.GateNetwork.init(sg.random.key(0), 2, [2]))
    for apply in (lambda x: network(x), lambda x: network.layers[0](x)):
        assert_refuses(apply, [0.0, 1], [[0, 255], [-1, 1], [numpy.nan, 0]], "inputs from 0 to 1")


@pytest.mark.parametrize(
    "wiring", [[[0, 0, 1], [1, 2, 2]], [[0, 1, 2], [3, 4, -3]], [[0, 1, 2], [3, 4, 6]]]
)
def test_traced_wiring_without_distinct_taps(wiring):
    rng, wiring = numpy.random.default_rng(0), numpy.array(wiring, "int32")
    logits, x = rng.normal(size=(16, 3)), rng.uniform(size=(2, 3))

    def layer(x, wiring):
        return logic.GateLayer(logits, np.asarray(wiring), 3)(x)

    check_derivatives(lambda x: layer(x, wiring), x)
    numpy.testing.assert_allclose(run(layer, x, wiring), run(lambda x: layer(x, wiring), x))
    with pytest.raises(sg.CheckError, match="distinct numbers from 0 to 5"):
        run(sg.grad(lambda x, wiring: layer(x, wiring).sum()), x, wiring)
