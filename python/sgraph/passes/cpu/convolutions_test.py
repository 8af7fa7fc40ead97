import numpy

import sgraph as sg
from sgraph import nn, ops, random
from tests.oracles import assert_trees_close, primitives, run
from tests.pass_checks import assert_same_without

RNG = numpy.random.default_rng(0)
WITHOUT_KERNELS = sg.Target("cpu", kernels=False)


def whole(*shape):
    return RNG.integers(-3, 4, shape).astype("float64")


def test_a_layer_with_its_channels_last_needs_no_transpose():
    graph = sg.trace(
        nn.Conv.__call__, nn.Conv.init(random.key(0), 3, 4, (3, 3)), sg.f32[2, 8, 8, 3]
    )
    names = primitives(sg.optimize(graph, WITHOUT_KERNELS))
    assert "channels_last_conv" in names and "transpose" not in names


def test_gradients_of_every_rank_with_groups_and_strides(monkeypatch):
    monkeypatch.setenv("SGRAPH_KERNELS", "off")

    def loss(operands):
        results = [ops.conv(x, w, 2, 1, feature_group_count=2) for x, w in operands]
        return sum((y * y).sum() for y in results)

    operands = [(whole(2, 4, *[5] * rank), whole(6, 2, *[2] * rank)) for rank in range(4)]
    assert_same_without("cpu/convolutions", sg.value_and_grad(loss), operands)


def test_the_optimized_graph_can_still_be_transformed():
    x, w = whole(2, 3, 5), whole(4, 3, 2)
    graph = sg.trace(lambda x, w: (ops.conv(x, w) ** 2).sum(), x, w)
    slopes = lambda g: run(
        sg.vmap(sg.grad(lambda *a: g(*a), (0, 1)), (0, None)), numpy.stack([x, -x]), w
    )
    assert_trees_close(slopes(sg.optimize(graph, WITHOUT_KERNELS)), slopes(graph))
