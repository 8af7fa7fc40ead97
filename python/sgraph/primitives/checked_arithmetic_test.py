import itertools
import math
import operator

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from tests.oracles import primitives, run

ROOT = math.isqrt(2**63)
EDGES = [-(2**63), 1 - 2**63, -(2**62), -ROOT - 1, -(2**21), -2, -1, 0]
EDGES += [1, 2, 3, 2**21, ROOT, ROOT + 1, 2**62, 2**63 - 1]
COUNTS = [0, 1, 2, 3, 31, 39, 40, 62, 63, 64, 200]


def outcome(compiled, *args):
    """The integer, or None for an error that says it does not fit."""
    try:
        return int(compiled(*args))
    except (sg.CheckError, sg.IntegerOverflowError) as error:
        if "does not fit int64" not in str(error):
            raise
        return None


def if_it_fits(value):
    return value if -(2**63) <= value < 2**63 else None


def at_64_bits(function):
    return sg.jit(lambda *args: function(*args).astype(np.int64))


@pytest.mark.parametrize(
    ("function", "seconds", "literals"),
    [
        (operator.add, EDGES, [-2, 2**62]),
        (operator.sub, EDGES, [-(2**63), 2]),
        (operator.mul, EDGES, [-1, -2, 3]),
        (operator.lshift, COUNTS, [1, 62]),
        (operator.pow, COUNTS, [2, 3]),
    ],
)
def test_results_are_pythons_or_an_error(function, seconds, literals):
    both = at_64_bits(function)
    for x, y in itertools.product(EDGES, seconds):
        assert outcome(both, x, y) == if_it_fits(function(x, y)), (x, y)
    for literal in literals:
        left = at_64_bits(lambda y, x=literal: function(x, y))
        right = at_64_bits(lambda x, y=literal: function(x, y))
        for y in seconds:
            assert outcome(left, y) == if_it_fits(function(literal, y)), (literal, y)
        for x in EDGES:
            assert outcome(right, x) == if_it_fits(function(x, literal)), (x, literal)


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (operator.neg, operator.neg),
        (abs, abs),
        (lambda n: n * (n > 0) * n, lambda n: n * (n > 0) * n),
        (lambda n: np.ediff1d([1, n])[0], lambda n: n - 1),
        (lambda n: np.stack([n, 0]).at[0].add(n)[0], lambda n: n + n),
        (np.square, lambda n: n * n),
        (lambda n: ops.mul(n, 2), lambda n: n * 2),
        (lambda n: np.lcm(n, 6), lambda n: math.lcm(n, 6)),
    ],
)
def test_functions_of_one_python_int(function, reference):
    compiled = at_64_bits(function)
    assert [outcome(compiled, n) for n in EDGES] == [if_it_fits(reference(n)) for n in EDGES]


@pytest.mark.parametrize("shift", [operator.lshift, operator.rshift])
def test_a_negative_shift_count_is_an_error(shift):
    with pytest.raises(sg.CheckError, match="shift count"):
        run(shift, 8, -1)


def test_literals_are_settled_while_tracing():
    with pytest.raises(sg.IntegerOverflowError, match="a sum of Python ints"):
        np.add(2**62, 2**62)
    assert "require_range" not in primitives(sg.trace(lambda: np.multiply(3, 4) * 0.5))


def test_a_named_dtype_wraps_around():
    got = run(lambda n: (np.asarray(n, np.int64) * n, (n * 5).astype(np.uint8)), 2**32 + 100)
    assert got == ((2**32 + 100) ** 2 % 2**64, 500 % 256)


def test_the_index_of_a_loop_is_a_python_int():
    def total(count):
        return sg.fori_loop(0, count, lambda i, total: total + i * i, 0)

    expected = sum(i * i for i in range(70_000))
    assert run(lambda: total(70_000).astype(np.int64)) == expected
    assert run(lambda n: total(n).astype(np.int64), 70_000) == expected
    with pytest.raises(sg.CheckError, match="a Python int does not fit int32"):
        run(lambda: total(70_000))


def test_a_carry_does_not_wrap_around():
    def factorial(n):
        return sg.fori_loop(1, n + 1, lambda i, product: product * i, 1) * 1.0

    assert run(factorial, 20) == numpy.float32(math.factorial(20))
    with pytest.raises(sg.CheckError, match="a product of Python ints"):
        run(factorial, 21)


@pytest.mark.parametrize(
    "loop",
    [
        lambda x: sg.fori_loop(0, 4, lambda i, t: t + x[2 * i + 1] * x[i * i % 8] * 2**i, 0.0),
        lambda x: sg.while_loop(lambda s: s[0] < 8, lambda s: (s[0] + 1, x[s[0]]), (0, 0.0))[1],
        lambda x: sg.scan(lambda n, row: (n + 1, row * n), 0, x),
    ],
)
def test_counters_need_no_check(loop):
    assert "check" not in primitives(sg.optimize(sg.trace(loop, sg.f32[8]), "cpu"))
