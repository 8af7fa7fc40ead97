"""Library code whose indices, counts and probabilities cannot be wrong leaves no run-time check."""

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import logic, nn, ops, optim, random

KEY = random.key(0)
MASK = numpy.arange(8) % 3 == 0
LABELS = numpy.arange(8) % 4


def train(model, x, optimizer, loss=lambda y: nn.mse_loss(y, np.zeros_like(y))):
    """The state is an argument of the loop's step, as it would be of a compiled one."""

    def step(_, both):
        gradients = sg.grad(lambda model: loss(sg.tree.leaves(model(x))[0]))(both[0])
        return optimizer.update(gradients, both[1], both[0])

    return sg.fori_loop(0, 3, step, (model, optimizer.init(model)))


def decode(key, x):
    layer = nn.MultiHeadAttention.init(key, 8, 2, causal=True, rotary_base=1e4)
    return layer.decode(x[4:], layer.decode(x[:4], layer.init_cache((), 8))[1])


def circuit(x):
    return logic.Circuit(8, [(6, 0, 1), (1, 8, 2)], [[8], [9]]).predict(x > 0)


RATE = optim.warmup(optim.cosine_schedule(0.1, 9), 2)

# Each takes a key and an f32[8, 8].
PROGRAMS = {
    "dense": lambda k, x: train(nn.Linear.init(k, 8, 8), x, optim.clip(optim.adamw(RATE), norm=1)),
    "convolution": lambda k, x: train(
        nn.Conv.init(k, 8, 2, (3,)),
        x,
        optim.sgd(optim.step_schedule(0.1, 5), 0.9),
        lambda y: nn.max_pool(nn.dropout(k, y, 0.1), (2,)).sum(),
    ),
    "recurrence": lambda k, x: train(nn.LSTM.init(k, 8, 2), x, optim.accumulate(optim.adam(), 2)),
    "attention": lambda k, x: train(
        nn.MultiHeadAttention.init(k, 8, 2, causal=True), x, optim.sgd()
    ),
    "ternary": lambda k, x: train(nn.MatmulFreeBlock.init(k, 8, 8), x, optim.sgd()),
    "gates": lambda k, x: logic.GateNetwork.init(k, 8, [8, 4])(x > 0),
    "circuit": lambda k, x: circuit(x),
    "decode": decode,
    "known labels": lambda k, x: sg.grad(nn.cross_entropy)(x, LABELS, where=x[0] > 0),
    "own labels": lambda k, x: sg.grad(nn.cross_entropy)(x, np.argmax(x, 1), class_weights=[2] * 8),
    "contrastive labels": lambda k, x: nn.cross_entropy(x, np.arange(8)),
    "bool targets": lambda k, x: nn.binary_cross_entropy(x, x > 0, positive_weight=2),
    "embedding": lambda k, x: [nn.Embedding(x)(i) for i in (np.arange(8), np.argsort(x), LABELS)],
    "samples": lambda k, x: [
        random.uniform(k, 2, None, -1, [1, 2]),
        random.truncated_normal(k, -2, 2),
        random.bernoulli(k, 0.1),
        random.rademacher(k),
        random.categorical(k, [0.0, 1.0]),
    ],
    "sampled indices": lambda k, x: [
        x[random.randint(k, 2, 0, 8)],
        x[random.permutation(k, 8)],
        x[random.choice(k, 8, 2)],
        x[random.choice(k, 8, 2, replace=False)],
        x[random.choice(k, 2, 2, p=[0.1, 0.9])],
        x[random.categorical(k, [0.0, 1.0], shape=2, replace=False)],
        random.choice(k, x, 2),
    ],
    "known sizes": lambda k, x: [
        x[np.nonzero(MASK)],
        x[MASK],
        np.repeat(x, LABELS, 0),
        np.bincount(LABELS),
    ],
    "room for all": lambda k, x: [
        x[np.nonzero(x, size=64, fill_value=0)],
        np.unique_all(x, size=64, fill_value=0),
        np.compress(x[0], x, 0, size=2, fill_value=0, truncate=True),
        np.bincount(np.argmax(x, 1), size=8),
    ],
    "editing": lambda k, x: [
        np.delete(x, np.argmax(x[0]), 0),
        np.insert(x, np.argmax(x[0]), 0, 0),
        np.roll(x, np.argmax(x)),
    ],
    "flat indices": lambda k, x: [
        x[np.unravel_index(np.argmax(x), x.shape)],
        x.ravel()[np.ravel_multi_index((np.argmax(x, 0), np.argmin(x, 0)), x.shape)],
    ],
    "statistics": lambda k, x: [
        np.median(x),
        np.nanmedian(x, 0),
        np.percentile(x, [10, 90]),
        np.average(x, 0, LABELS),
        np.cov(x, aweights=LABELS),
        np.corrcoef(x),
        np.histogram(x, 4, (0, 1)),
        np.histogram(x, [0, 1, 3]),
        np.count_nonzero(x),
    ],
    "tables": lambda k, x: [
        np.searchsorted(x[0], x, sorter=np.argsort(x[0])),
        np.digitize(x, [0, 1]),
        np.digitize(x, np.arange(3)),
        np.interp(x, numpy.arange(8), x[0]),
        np.interp(x, np.arange(8), x[0]),
        np.interp(x, x[0], x[1], period=2),
        np.isin(x, x[0]),
        np.geomspace(1, 8, 4),
    ],
    "layout": lambda k, x: [
        *[np.pad(x, 9, mode) for mode in ("wrap", "reflect", "symmetric", "edge")],
        x[np.tril_indices(8)],
        x[np.triu_indices(8, 1)],
        x[np.diag_indices(8)],
        np.diag(x[0], 1),
        np.trace(x),
        np.take_along_axis(x, ops.top_k(x, 2)[1], 1),
    ],
    "linear algebra": lambda k, x: [
        np.linalg.solve(x, x),
        np.linalg.cholesky(x),
        np.linalg.qr(x),
        np.linalg.eigh(x),
        np.linalg.svd(x),
        sg.grad(np.linalg.det)(x),
    ],
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_nothing_is_checked(program):
    text = str(sg.optimize(sg.trace(program, KEY, sg.f32[8, 8]), "cpu"))
    assert [line for line in text.splitlines() if "= check" in line] == []


def test_a_free_label_is_checked_once():
    graph = sg.trace(sg.value_and_grad(nn.cross_entropy), sg.f32[8, 8], sg.i32[8])
    assert str(sg.optimize(graph, "cpu")).count("= check") == 1


def test_training_gates_checks_only_the_wiring_that_its_gradient_relies_on():
    def step(key, x):
        return train(logic.GateNetwork.init(key, 8, [8, 4]), x > 0, optim.adam())

    text = str(sg.optimize(sg.trace(step, KEY, sg.f32[8, 8]), "cpu"))
    assert ["as wiring" in line for line in text.splitlines() if "= check" in line] == [True]
