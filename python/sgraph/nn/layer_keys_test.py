import dataclasses
from typing import Any

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import nn, random
from tests.oracles import run

KEY = numpy.array([1, 2], "uint32")
X = numpy.ones((2, 50), "float32")


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: Any
    apply: Any = sg.tree.static()

    def __call__(self, x, *args, **kwargs):
        return self.apply(x * self.weight, *args, **kwargs)


def stack(apply, remat=False):
    return nn.Stack(Layer(np.ones(3), apply), remat)


def drop(x, key):
    return nn.dropout(key, x, 0.5)


def test_each_layer_gets_its_own_key_wherever_it_is_passed():
    def results(x, key):
        want, rows, keys = x, x, random.split(key)
        for i in range(3):
            want = drop(want, random.fold_in(key, i))
            rows = np.stack([drop(row, random.fold_in(k, i)) for row, k in zip(rows, keys)])
        got = [
            stack(drop)(x, key),
            stack(drop)(x, KEY),
            stack(sg.jit(drop), remat=True)(x, key=key),
            stack(lambda x, _, keys: drop(x, keys["drop"]))(x, "train", {"drop": key, "n": "a"}),
            sg.grad(lambda x: stack(drop, remat=True)(x, key).sum())(x),
        ]
        return want, got, rows, stack(sg.vmap(drop))(x, keys)

    want, got, rows, got_rows = run(results, X, KEY, quick=True)
    assert 0 < (want != 0).mean() < 0.3
    numpy.testing.assert_array_equal(got, [want] * 5)
    numpy.testing.assert_array_equal(got_rows, rows)


def test_two_numbers_that_are_no_key_arrive_unchanged():
    def layer(x, sizes, key):
        return x + sizes.sum() + 0 * random.normal(key)

    assert (run(lambda x, key: stack(layer)(x, KEY, key), X, KEY) == 10).all()


@pytest.mark.parametrize(
    "program",
    [
        lambda x, key: stack(lambda x: drop(x, key))(x),
        lambda x, key: stack(lambda x: sg.jit(drop)(x, random.split(key)[1]), remat=True)(x),
        lambda x, key: stack(lambda x, seed: drop(x, random.key(seed)))(x, 7),
        lambda x, key: stack(lambda x: x * random.bernoulli(key, 0.5, x.shape) / 0.5)(x),
        lambda x, key: stack(drop).scan(lambda f, c, _: ((f(*c), c[1]), None), (x, key)),
    ],
)
def test_a_shared_mask_is_refused(program):
    with pytest.raises(sg.ArgumentError, match="all layers draw one mask"):
        sg.trace(program, X, KEY)


def test_other_draws_are_accepted():
    def split_in_turn(layer, carry, _):
        key, own = random.split(carry[1])
        return (layer(carry[0], own), key), None

    def results(x, key):
        mask = random.bernoulli(key, 0.5, x.shape)
        features = stack(lambda x: x * random.normal(key, x.shape))(x)
        return [
            stack(lambda x: x * mask)(x) == mask,
            np.isclose(features, random.normal(key, x.shape) ** 3),
            stack(drop).scan(split_in_turn, (x, key))[0][0] == 0,
            stack(drop).scan(lambda f, x, i: (f(x, random.fold_in(key, i)), None), x, np.arange(3))[
                0
            ]
            == 0,
        ]

    shared, features, *dropped = run(results, X, KEY, quick=True)
    assert shared.all() and features.all() and min(map(numpy.mean, dropped)) > 0.7
