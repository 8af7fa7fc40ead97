import numpy
import pytest
import scipy.stats

import sgraph as sg
from sgraph import random
from sgraph.random.discrete import _below
from tests import oracles
from tests.jax_random import KEY, assert_same_as_jax
from tests.run_time import assert_refuses


def test_default_dtypes_equal_jax():
    def draw(r, key, p):
        coins = r.bernoulli(key, 0.3, (50,)), r.bernoulli(key, p), r.rademacher(key, (50,))
        return coins, r.randint(key, (50,), -3, 2**16 - 3)

    assert_same_as_jax(draw, numpy.linspace(0, 1, 50, dtype="float32"), x64=False)


def test_randint_equals_jax_at_the_limits_of_each_width():
    def draw(r, key, low, high):
        return [
            r.randint(key, (50,), 0, 256, "uint8"),
            r.randint(key, (50,), -(2**31), 2**31, "int32"),
            r.randint(key, (50,), -5, 2**32 - 9, "int64"),
            r.randint(key, (20, 4), low, high, "int8"),
        ]

    assert_same_as_jax(draw, numpy.array([-128, 5, 127, 9]), numpy.array([-120, 6, 128, 99]))


@pytest.mark.parametrize("width", [32, 64])
def test_two_words_reduce_exactly(width):
    dtype, root = f"uint{width}", 2 ** (width // 2)
    spans = numpy.array([1, 3, root - 1, root, root + 1, 2**width // 3, 2**width - 1], dtype)
    words = numpy.random.default_rng(0).integers(0, 2**width, (2, 200, 1), dtype)
    words[:, 0], words[:, 1] = 0, 2**width - 1
    actual = oracles.run(_below, *words, spans)
    high, low = words.astype(object)
    number, spans = (high << width) + low, spans.astype(object)
    expected = numpy.where(spans <= root, number % spans, number * spans >> 2 * width)
    assert actual.tolist() == expected.tolist()


def test_randint_is_even_over_a_large_range():
    ranges = {"int32": (-(2**31), 2**30), "uint64": (2**62, 2**64)}
    results = oracles.run(lambda: [random.randint(KEY, 30_000, *r, d) for d, r in ranges.items()])
    for samples, (low, high) in zip(results, ranges.values()):
        scaled = (samples.astype("float64") - low) / (high - low)
        assert scipy.stats.kstest(scaled, "uniform").pvalue > 1e-3


def test_bernoulli_has_its_probability_even_in_half_precision():
    p = numpy.array([0, 2**-10, 0.5, 1], "bfloat16")
    counts = oracles.run(lambda p: random.bernoulli(KEY, p, (100_000, 4)).sum(0), p)
    for count, chance in zip(counts, p):
        assert scipy.stats.binomtest(int(count), 100_000, float(chance)).pvalue > 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random.randint(KEY, (), 3, 3), "minval < maxval"),
        (lambda: random.randint(KEY, (), 0, 2.5), "expected integers"),
        (lambda: random.randint(KEY, (), 0, 2**31 + 1), "does not fit int32"),
        (lambda: random.randint(KEY, (), -1, 2, "uint8"), "does not fit uint8"),
        (lambda: random.randint(KEY, (), 0, 2, "float32"), "dtype of integers"),
        (lambda: random.randint(KEY, (), 0, [2, 3]), "broadcast"),
        (lambda: random.bernoulli(KEY, [0.5, 0.5], 3), "broadcast"),
        (lambda: random.rademacher(KEY, (), "uint8"), "holds -1"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(sg.Error, match=message):
        call()


def test_invalid_probabilities_and_ranges_raise():
    coins = lambda p: random.bernoulli(KEY, p)
    got = assert_refuses(coins, [0.0, 1], [[-0.1, 0], [0, 1.1], [numpy.nan, 0]], "p from 0 to 1")
    assert got.tolist() == [False, True]
    die = lambda ends: random.randint(KEY, (), ends[0], ends[1], "uint8")
    assert assert_refuses(die, [255, 256], [[3, 3], [4, 3]], "minval < maxval") == 255
    assert_refuses(die, [0, 1], [[-1, 3], [0, 257], [256, 257]], "bounds from 0 to 25")
    assert assert_refuses(lambda n: random.randint(KEY, (), 0, n), 1, [0, -1], "minval < max") == 0
