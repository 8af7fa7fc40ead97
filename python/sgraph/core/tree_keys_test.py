import collections
import dataclasses

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np

LAYERS = {"in": numpy.float32(1), "hidden": numpy.float32(10), "out": numpy.float32(100)}
REVERSED = dict(reversed(LAYERS.items()))


def apply(layers):
    x = 0
    for bias in layers.values():
        x = 2 * x + bias
    return x


def test_leaves_are_sorted_and_the_order_comes_back():
    leaves, structure = sg.tree.flatten(LAYERS)
    assert leaves == [10, 1, 100] and list(sg.tree.unflatten(structure, leaves)) == list(LAYERS)
    other = sg.tree.structure(REVERSED)
    assert (structure, hash(structure)) == (other, hash(other))
    assert structure.details() != other.details()
    assert list(sg.tree.map(max, REVERSED, LAYERS).items()) == list(REVERSED.items())


def test_jit_sees_each_order_and_returns_the_one_that_was_built():
    jitted = sg.jit(lambda layers: {"z": apply(layers), "a": layers})
    for layers in [LAYERS, REVERSED, dict(sorted(LAYERS.items()))] * 2:
        result = jitted(layers)
        assert float(result["z"]) == apply(layers) and list(result) == ["z", "a"]
        assert [(k, float(v)) for k, v in result["a"].items()] == list(layers.items())
    by_keyword = sg.jit(lambda **layers: apply(layers))
    assert [float(by_keyword(**layers)) for layers in (LAYERS, REVERSED) * 2] == [124, 421] * 2


def test_transforms_loops_and_optimizers_keep_it():
    def f(layers):
        gradient, adam = sg.grad(apply)(layers), sg.optim.adam(0.1)
        trees = [
            gradient,
            adam.update(gradient, adam.init(REVERSED), layers)[0],
            sg.vmap(dict)(sg.tree.map(np.atleast_1d, layers)),
            sg.cond(True, dict, dict, layers),
            sg.scan(lambda carry, _: (carry, None), layers, length=1)[0],
            sg.while_loop(lambda carry: False, dict, layers),
            sg.trace(dict, layers)(REVERSED),
        ]
        assert all(list(tree) == list(LAYERS) for tree in trees)
        return gradient

    assert list(map(float, sg.jit(f)(LAYERS).values())) == [4, 2, 1]


def test_executables_and_artifacts_keep_it_and_take_any_order(tmp_path):
    graph = sg.trace(lambda layers: {"z": apply(layers), "a": layers["in"]}, LAYERS)
    sg.export(graph, tmp_path / "f.sgraph")
    loaded = sg.load(tmp_path / "f.sgraph")
    for run in sg.compile(graph), loaded, sg.compile(loaded.graph):
        for layers in LAYERS, REVERSED:
            assert [(k, float(v)) for k, v in run(layers).items()] == [("z", 124), ("a", 1)]


def test_equal_keys_of_other_types_are_other_keys():
    jitted = sg.jit(lambda table: table)
    keys = [1, 1.0, True, numpy.int8(1), 0.0, -0.0, (1,), (1.0,), "a", numpy.str_("a")]
    for key in keys * 2:
        assert repr(list(jitted({key: 0}))) == repr([key])
    assert len({sg.tree.structure({key: 0}) for key in keys}) == 8
    with pytest.raises(sg.TypeMismatchError, match=r"keys \[1\], got a dict with keys \[True\]"):
        sg.compile(sg.trace(dict, {1: 0}))({True: 0})


def test_a_subclass_of_dict_comes_back_with_its_attributes():
    class Params(dict):
        training = True

        def __init__(self, weight):
            super().__init__(weight=weight)
            self.weight = weight

    params = Params(2.0)
    jitted = sg.jit(lambda p: p.weight * p.training)
    assert float(jitted(params)) == 2
    params.training = False
    assert float(jitted(params)) == 0
    counts = sg.jit(lambda d: d)(collections.defaultdict(list, a=1))
    assert counts["b"] == [] and sg.tree.structure(params) == sg.tree.structure({"weight": 1})


@dataclasses.dataclass
class Model:
    weight: object
    training = True


def test_graphs_and_loops_refuse_another_value_of_an_attribute(tmp_path):
    def evaluating(model):
        model.training = False
        return model

    graph = sg.trace(lambda m: m.weight * m.training, evaluating(Model(1.0)))
    sg.export(graph, path := tmp_path / "f.sgraph")
    for run in sg.compile(graph), sg.load(path), sg.load(path, types=[Model]):
        assert float(run(evaluating(Model(1.0)))) == 0
        with pytest.raises(sg.TypeMismatchError, match="training"):
            run(Model(1.0))
    with pytest.raises(sg.TypeMismatchError, match="training is unset before a step but False"):
        sg.while_loop(lambda m: False, evaluating, Model(1.0))
