import math

import numpy
import pytest
import scipy.stats

import sgraph as sg
import sgraph.numpy as np
from sgraph import random
from sgraph.random import continuous
from tests import oracles
from tests.jax_random import KEY, assert_same_as_jax, in_both
from tests.run_time import assert_refuses

FLOATS = ["float64", "float32", "float16", "bfloat16"]
FAMILIES = {"normal": "norm", "gumbel": "gumbel_r", "exponential": "expon", "laplace": "laplace"}


def assert_follows(samples, cdf):
    assert scipy.stats.kstest(samples.astype("float64"), cdf).pvalue > 1e-3


def test_uniform_equals_jax_in_every_width():
    def draw(r, key, lows):
        plain = [r.uniform(key, (500,), x.dtype) for x in lows]
        return plain, [r.uniform(key, (100, 2), x.dtype, x, 0.7) for x in lows]

    assert_same_as_jax(draw, [numpy.array([-1.3, -5], dtype) for dtype in FLOATS])


def test_uniform_never_returns_maxval():
    ends = [numpy.array([1024, 1024], dtype) for dtype in FLOATS]
    ends = [numpy.array([x[0], numpy.nextafter(x, x * 2)[0]]) for x in ends]
    draw = lambda x: random.uniform(KEY, 1000, x.dtype, x[0], x[1])
    # Widening must not uncover a value that XLA never rounded.
    for samples, wide in oracles.run(
        lambda xs: [(draw(x), draw(x).astype("float64")) for x in xs], ends
    ):
        assert set(samples.tolist()) == set(wide.tolist()) == {1024}


def test_uniform_over_the_widest_and_empty_intervals():
    bounds = [(-3e38, 3e38), (2, 2)]
    wide, *empty = oracles.run(lambda: [random.uniform(KEY, 5000, None, *b) for b in bounds])
    assert_follows(wide, scipy.stats.uniform(-3e38, 6e38).cdf)
    assert set(numpy.concatenate(empty)) == {2}


def test_other_distributions_equal_jax_up_to_rounding():
    def draw(r, key):
        samples = [getattr(r, name)(key, (200,), d) for name in FAMILIES for d in FLOATS[:2]]
        cut = r.truncated_normal(
            key, numpy.array([-2, 0.5, 2.1, -3]), numpy.array([2, 9, 3, -2.1]), (50, 4), "float64"
        )
        return samples, cut, r.normal(key, (9,), "complex64")

    for ours, theirs in in_both(draw):
        assert ours.dtype == theirs.dtype
        oracles.assert_close(ours, theirs, terms=1)  # The scale of the distributions.


def test_distributions_have_their_shapes():
    results = oracles.run(lambda key: [getattr(random, f)(key, 50_000) for f in FAMILIES], KEY)
    for samples, name in zip(results, FAMILIES.values()):
        assert samples.dtype == "float32"
        assert_follows(samples, getattr(scipy.stats, name).cdf)


def test_half_precision_normals_reach_the_tails():
    samples = oracles.run(lambda key: random.normal(key, 50_000, "bfloat16"), KEY)
    assert samples.dtype == "bfloat16"
    assert samples.min() < -3.5 < 3.5 < samples.max()


def test_truncated_normal_anywhere_on_the_line():
    inf = math.inf
    bounds = [(-2, 2), (-inf, inf), (1.9, inf), (0, 1e-6), (3, 3.5), (20, inf), (-inf, -6)]
    lower, upper = numpy.array(bounds, "float32").T[..., None]
    draw = lambda *ends: random.truncated_normal(KEY, *ends, (len(bounds), 5000))
    results = oracles.run(draw, lower, upper)
    assert ((lower < results) & (results < upper)).all()
    for samples, ends in zip(results, bounds):
        assert_follows(samples, scipy.stats.truncnorm(*ends).cdf)


def test_extreme_bits_give_finite_samples(monkeypatch):
    monkeypatch.setattr(continuous, "bits_at", lambda *_: np.asarray([0, 2**32 - 1], "uint32"))
    bounds = [(-math.inf, math.inf), (3, math.inf), (-math.inf, -3)]
    results = oracles.run(
        lambda: (
            [getattr(random, name)(KEY, 2) for name in FAMILIES]
            + [random.truncated_normal(KEY, *ends, 2) for ends in bounds]
        )
    )
    assert numpy.abs(results).max() < 17


def test_samples_are_differentiable_in_their_bounds():
    def draw(ends):
        return random.uniform(KEY, 2, "float64", *ends), random.truncated_normal(
            KEY, *ends, 2, "float64"
        )

    ends = (numpy.array([-1, 2.5]), numpy.array([0.5, 4]))
    total = lambda ends: sum(x.sum() for x in draw(ends))
    evaluate = oracles.compiled(sg.value_and_grad(total), ends, quick=True)
    step = numpy.array([[1, 2], [3, -1]]) * 1e-6
    ahead, behind = (evaluate(tuple(ends + s))[0] for s in (step, -step))
    assert (evaluate(ends)[1] * step).sum() == pytest.approx((ahead - behind) / 2, 1e-6, 0)
    endless = sg.grad(lambda lower: random.truncated_normal(KEY, lower, math.inf).sum())
    assert numpy.isfinite(oracles.run(endless, numpy.array([0, 3.0]), quick=True)).all()


@pytest.mark.parametrize("name", ["uniform", *FAMILIES])
def test_bad_calls(name):
    for args in [(0,), (KEY, -1), (KEY, 1.5), (KEY, (), "int32")]:
        with pytest.raises(sg.Error):
            getattr(random, name)(*args)


def test_bounds_must_fit_the_shape():
    with pytest.raises(sg.ShapeError, match="uniform: expected parameters that broadcast"):
        random.uniform(KEY, minval=[0, 1])
    with pytest.raises(sg.ShapeError, match="truncated_normal: cannot broadcast"):
        random.truncated_normal(KEY, [0, 1], [2, 3, 4])


def test_invalid_ranges_raise():
    bad = [[2, 1], [numpy.nan, 1], [0, numpy.nan]]
    slope = lambda ends: sg.grad(lambda top: random.uniform(KEY, (), None, ends[0], top))(ends[1])
    assert_refuses(slope, [0.0, 1], [*bad, [0, math.inf]], "minval <= maxval", known=False)
    assert_refuses(lambda top: random.uniform(KEY, (), None, 1, top), 1.0, [0, 1e39], "finite in")
    cut = lambda ends: random.truncated_normal(KEY, ends[0], ends[1])
    assert_refuses(cut, [0.0, math.inf], [*bad, [1, 1]], "lower < upper")


def test_truncated_normal_beyond_the_range_of_its_logarithm():
    far = oracles.run(lambda lower: random.truncated_normal(KEY, lower, math.inf), 1e20, quick=True)
    oracles.assert_close(far, 1e20)
