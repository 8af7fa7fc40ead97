import math

import numpy
import pytest
import scipy.stats

import sgraph as sg
import sgraph.numpy as np
from sgraph import random
from tests import oracles
from tests.jax_random import KEY, assert_same_as_jax
from tests.run_time import assert_refuses

X = numpy.random.default_rng(0).random((3, 6, 2), "float32")
WEIGHTS = numpy.array([0, 1, 0, 2, 5, 0], "float32")


def test_categorical_equals_jax():
    def draw(r, key, x):
        repeated = r.categorical(key, x, 1, (4, 3, 2))
        return r.categorical(key, x), repeated, r.categorical(key, x, 1, (2, 2, 3, 2), False)

    assert_same_as_jax(draw, X, x64=False)


def test_permutation_equals_jax():
    def draw(r, key, x):
        return r.permutation(key, 2000), r.permutation(key, x, 1), r.permutation(key, x, -2, True)

    assert_same_as_jax(draw, X, x64=False)


def test_choice_equals_jax():
    def draw(r, key, x, p):
        weighted = [r.choice(key, 6, (20,), p=p), r.choice(key, x, (3,), False, p, 1)]
        return weighted, r.choice(key, x, (4, 2), axis=1), r.choice(key, 9, (2, 2), False)

    assert_same_as_jax(draw, X, WEIGHTS, x64=False)


def test_frequencies_under_vmap():
    def draw(key):
        pair = random.choice(key, 6, 2, False, WEIGHTS)
        singles = [random.choice(key, 6, p=WEIGHTS), random.categorical(key, np.log(WEIGHTS))]
        return [*singles, pair[0]], pair, random.permutation(key, 3)

    singles, pairs, orders = oracles.run(lambda key: sg.vmap(draw)(random.split(key, 8000)), KEY)
    for samples in singles:
        counts = numpy.bincount(samples, minlength=6)
        assert not counts[WEIGHTS == 0].any()
        assert scipy.stats.chisquare(counts[WEIGHTS > 0], [1000, 2000, 5000]).pvalue > 1e-3
    assert (pairs[:, 0] != pairs[:, 1]).all()
    distinct, counts = numpy.unique(orders, axis=0, return_counts=True)
    assert len(distinct) == math.factorial(3)
    assert scipy.stats.chisquare(counts).pvalue > 1e-3


def test_gradient_reaches_the_chosen_entries():
    weigh = lambda x: (random.permutation(KEY, x) * np.arange(4)).sum()
    gradient, order = oracles.run(
        lambda x: (sg.grad(weigh)(x), random.permutation(KEY, 4)), numpy.ones(4)
    )
    assert gradient[order].tolist() == [0, 1, 2, 3]


def test_nothing_to_draw():
    results = oracles.run(
        lambda: [
            random.permutation(KEY, 0),
            random.permutation(KEY, X[:0]),
            random.choice(KEY, X[:, :0], 0, axis=1),
            random.categorical(KEY, X[:0]),
        ]
    )
    assert [x.shape for x in results] == [(0,), (0, 6, 2), (3, 0, 2), (0, 6)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random.choice(KEY, 3, 4, False), "cannot draw 4 from 3 choices without"),
        (lambda: random.choice(KEY, 0), "cannot draw 1 from 0"),
        (lambda: random.choice(KEY, 3, p=[0.5, 0.5]), "a weight in p for each of 3"),
        (lambda: random.choice(KEY, X, axis=3), "out of range"),
        (lambda: random.permutation(KEY, -1), "got -1"),
        (lambda: random.permutation(KEY, 2.0), "expected an integer"),
        (lambda: sg.trace(random.permutation, KEY, sg.i32[()]), "trac"),
        (lambda: random.categorical(KEY, 1.0), "out of range"),
        (lambda: random.categorical(KEY, X[..., :0]), "cannot draw"),
        (lambda: random.categorical(KEY, X, shape=(3,)), "broadcast"),
        (lambda: random.categorical(KEY, WEIGHTS, shape=7, replace=False), "cannot draw 7 from 6"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(sg.Error, match=message):
        call()


NAN, INF = numpy.nan, numpy.inf


@pytest.mark.parametrize("replace", [True, False])
def test_invalid_weights_and_logits_raise(replace):
    scarce = [] if replace else [[0, 1, 0]]
    bad = [[NAN, 1, 1], [-1, 1, 1], [0, 0, 0], [INF, 1, 1], *scarce]
    pick = lambda p: random.choice(KEY, 3, 2, replace, p)
    assert 1 not in assert_refuses(pick, [1.0, 0, 5], bad, "choice: expected finite weights")
    scarce = [] if replace else [[-INF, 1, -INF]]
    bad = [[[0, 0, 0], row] for row in ([9, NAN, 0], [-INF] * 3, [INF, 0, 0], *scarce)]
    pick = lambda logits: random.categorical(KEY, logits, -1, (2, 2), replace)
    assert 1 not in assert_refuses(pick, [[0, -INF, 3]] * 2, bad, "categorical: expected logits")


def test_weights_and_logits_of_extreme_sizes():
    def draw(rows):
        chosen = [random.choice(KEY, 3, 2000, p=p) for p in rows[:2]]
        return chosen + [random.categorical(KEY, logits, shape=2000) for logits in rows[2:]]

    rows = numpy.float32([[0, 3e38, 3e38], [0, 2e-38, 2e-38], [0, 1e9, 1e9], [-INF, -1e9, -1e9]])
    for samples in oracles.run(draw, rows, quick=True):
        counts = numpy.bincount(samples, minlength=3)
        assert counts[0] == 0 and scipy.stats.chisquare(counts[1:]).pvalue > 1e-3
