import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import collectives, ops, random
from sgraph.core.rewriter import all_primitives
from sgraph.passes.checks import insertion
from sgraph.primitives.preconditions import require_range
from sgraph.primitives.runtime_check import check_p
from tests.oracles import run

X = numpy.arange(8, dtype="float32")


def is_checked(function):
    return check_p in all_primitives(sg.optimize(sg.trace(function, X, sg.i32[()]), "cpu"))


def total(x, low, high, index=lambda k: k):
    return sg.fori_loop(low, high, lambda k, y: np.sin(y) * x[index(k)], x[0])


def stepping(x, start, advance, length=8):
    return sg.scan(lambda k, _: (advance(k), x[k]), start, length=length)[1]


def counting(x, start, goes_on, advance=lambda k: k + 1):
    def step(state):
        return advance(state[0]), state[1] + x[state[0]]

    return sg.while_loop(lambda state: goes_on(state[0]), step, (start, 0.0))[1]


read = sg.jit(lambda x, i: x[i])

SAFE = {
    "argsort": lambda x, i: x[np.argsort(x)],
    "top_k": lambda x, i: x[ops.top_k(x, 3)[1]],
    "argmax": lambda x, i: x[np.argmax(x)],
    "remainder": lambda x, i: x[i % 8] + x[np.fmod(i, 8)] + x[i & 7] + x[i % 16 // 2],
    "clip": lambda x, i: x[np.clip(i, 0, 7)],
    "where": lambda x, i: x[np.where((i >= 0) & (i < 8), i, 0)],
    "flag": lambda x, i: x[(x > 0).astype("int32")] + x[(x[:7] > 0).sum()],
    "table": lambda x, i: x[np.asarray([5, 0, 7])[i % 3]],
    "shifted": lambda x, i: x[np.arange(4) * 2 + 1],
    "window": lambda x, i: ops.dynamic_slice(x, [i % 5], [4]),
    "switch": lambda x, i: sg.switch(i % 2, [lambda: x, lambda: -x]),
    "branch": lambda x, i: sg.cond((i >= 0) & (i < 8), lambda: x[i], lambda: x[0]),
    "call": lambda x, i: read(x, i % 8) + sg.remat(read)(x, np.argmin(x)),
    "counter": lambda x, i: total(x, 0, 8),
    "reversed": lambda x, i: total(x, 0, 8, lambda k: 7 - k),
    "nested": lambda x, i: sg.fori_loop(0, 4, lambda j, _: total(x, 0, 2, lambda k: j + k), 0.0),
    "triangle": lambda x, i: sg.fori_loop(0, 8, lambda j, y: y + total(x, j, 8), 0.0),
    "run-time bound": lambda x, i: total(x, 0, np.minimum(i, 8)),
    "python counter": lambda x, i: stepping(x, 0, lambda k: k + 1),
    "countdown": lambda x, i: stepping(x, 7, lambda k: k - 1),
    "ring": lambda x, i: stepping(x, 0, lambda k: (k + 3) % 8, 100),
    "rows": lambda x, i: sg.scan(lambda _, k: (0, x[k]), 0, np.argsort(x))[1],
    "while": lambda x, i: counting(x, 0, lambda k: (k < 8) & (i > 0)),
    "gradient": lambda x, i: sg.grad(lambda x: total(x, 0, 8))(x),
    "batched": lambda x, i: sg.vmap(lambda x: total(x, 0, 8))(np.stack([x, x])),
    "replica": lambda x, i: x[collectives.axis_index(sg.Axis("a", 8))],
    "permutation": lambda x, i: x[random.permutation(random.key(i), 8)],
}  # fmt: skip

UNSAFE = {
    "free": (lambda x, i: x[i], 8),
    "remainder": (lambda x, i: x[i % 9], 8),
    "one side": (lambda x, i: x[np.minimum(i, 7)], -9),
    "wraps": (lambda x, i: x[np.minimum(abs(i), 7)], -(2**31)),
    "narrowed": (lambda x, i: x[np.minimum(np.clip(i, 0, 200).astype("int8"), 7)], 200),
    "other branch": (lambda x, i: sg.cond((i >= 0) & (i < 8), lambda: x[0], lambda: x[i]), 8),
    "one call of two": (lambda x, i: read(x, i % 8) + read(x, i), 8),
    "checked for more": (lambda x, i: np.tile(x, 2)[i] + x[i], 8),
    "checked in a branch": (lambda x, i: sg.cond(i < 0, lambda: x[i], lambda: x[0]) + x[i], 8),
    "one step too many": (lambda x, i: total(x, 0, 9), 0),
    "stride": (lambda x, i: stepping(x, 0, lambda k: k + 2, 5), 0),
    "doubling": (lambda x, i: stepping(x, 1, lambda k: k + k, 4), 0),
    "first step": (lambda x, i: stepping(x, i, lambda k: k % 8), 8),
    "after the loop": (lambda x, i: x[sg.fori_loop(0, 8, lambda _, k: k + 1, 0)], 0),
    "no step": (lambda x, i: x[sg.fori_loop(0, i, lambda _, k: k % 8, 9)], 0),
    "inclusive": (lambda x, i: counting(x, 0, lambda k: k <= 8), 0),
    "falling": (lambda x, i: counting(x, 0, lambda k: (k < 8) & (k > i), lambda k: k - 1), -10),
    "test": (lambda x, i: sg.while_loop(lambda k: (k < 8) & (x[k] >= 0), lambda k: k + 1, 0), 0),
}  # fmt: skip


@pytest.mark.parametrize("name", SAFE)
def test_an_index_that_is_in_range_by_construction_has_no_check(name):
    assert not is_checked(SAFE[name])


@pytest.mark.parametrize("name", UNSAFE)
def test_an_index_that_can_be_out_of_range_fails(name):
    function, index = UNSAFE[name]
    with pytest.raises(sg.CheckError, match="out of range"):
        sg.jit(function)(X, numpy.int32(index)).wait()


def test_deep_and_shared_graphs_take_linear_time():
    function = lambda x, i: x[i]
    for _ in range(30):
        inner = sg.trace(function, X, sg.i32[()])
        function = lambda x, i, inner=inner: inner(x, 2 * i) + inner(x, 2 * i + 1)
    assert is_checked(lambda x, i: function(x, i % 2))

    def nested(x, depth):
        return (
            x[0]
            if not depth
            else sg.fori_loop(0, 8, lambda k, y: x[k] + nested(x, depth - 1), x[0])
        )

    assert not is_checked(lambda x, i: nested(x, 60))


def random_program(seed, values, depth=3):
    """An int8 expression of `values`, with loops and branches. Some of its sums wrap around."""
    rng = numpy.random.default_rng(seed)
    if not depth:
        return [*values, values[-1], np.full((), rng.integers(-9, 9), "int8")][
            rng.integers(len(values) + 2)
        ]
    seeds, number = rng.integers(2**31, size=3), int(rng.integers(1, 9))

    def part(index, *more, depth=depth - 1):
        return random_program(seeds[index], [*values, *more], depth)

    def stepped(carry):
        other = part(1, carry)
        return [carry + 30, carry - other, other + carry, other][seeds[2] % 4]

    def bounded(state):
        return state[0] + 1, stepped(state[1])

    return [
        lambda: part(0) + part(1),
        lambda: part(0) % number - part(1, depth=0),
        lambda: np.clip(part(0), -number, number),
        lambda: np.where((a := part(0)) < number, a + 3, part(1, a)),
        lambda: sg.cond((a := part(0)) > number, lambda: part(1, a), lambda: part(2, a)),
        lambda: sg.fori_loop(0, number, lambda _, carry: stepped(carry), part(0)),
        lambda: sg.scan(lambda carry, _: (stepped(carry), carry), part(0), length=number)[1].max(),
        lambda: sg.while_loop(lambda s: (s[0] < 5) & (s[1] < number), bounded, (0, part(0)))[1],
    ][rng.integers(8)]()


def test_no_bound_on_a_random_program_leaves_out_a_value_that_it_takes():
    seeds, inputs = range(60), numpy.arange(-12, 13, dtype="int8")

    def program(seed, i):
        return random_program(seed, [np.clip(i, -12, 12)])

    def tabulate(inputs):
        return sg.scan(lambda _, i: (0, [program(seed, i) for seed in seeds]), 0, inputs)[1]

    def is_proven(seed, low, high):
        graph = sg.trace(lambda i: require_range(program(seed, i), low, high, ""), sg.i8[()])
        return not insertion.rules(graph).effectful

    close = 0
    for seed, taken in zip(seeds, run(tabulate, inputs, quick=True)):
        low, high = int(taken.min()), int(taken.max())
        assert not is_proven(seed, low + 1, 127) and not is_proven(seed, -128, high - 1), seed
        close += is_proven(seed, low - 20, high + 20)
    assert close > len(seeds) / 3
