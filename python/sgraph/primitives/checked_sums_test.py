import itertools
import math

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import collectives, ops
from tests.oracles import primitives, run

BIG = numpy.int32([2**30, 2**30, -(2**30)])


def outcome(compiled, *args):
    """The result as Python ints, or None for an error that says it does not fit."""
    try:
        return compiled(*args).numpy().tolist()
    except sg.CheckError as error:
        if "the result does not fit" not in str(error):
            raise
        return None


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_a_result_is_exact_if_it_fits_and_else_an_error(dtype):
    least, most = numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    root = math.isqrt(most)
    edges = {least, least + 1, max(least, -1), 0, 1, 2, root, root + 1, most // 2 + 1, most}
    total, product, running = map(sg.jit, (np.sum, np.prod, np.cumsum))
    for terms in itertools.combinations_with_replacement(sorted(edges, reverse=True), 4):
        x, sums = numpy.array(terms, dtype), list(itertools.accumulate(terms))
        for compiled, exact in [(total, sum(terms)), (product, math.prod(terms)), (running, sums)]:
            fits = all(least <= n <= most for n in (exact if exact is sums else [exact]))
            assert outcome(compiled, x) == (exact if fits else None), terms


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.arange(70_000).sum(),
        lambda x: np.full(100_000, 30_000, "int16").sum(),
        lambda x: np.sum(x, where=x > 0),
        lambda x: np.sum(x, initial=2**30),
        lambda x: np.sum(x[:2], dtype=int),
        lambda x: np.nansum(x[:2]),
        lambda x: np.cumulative_sum(x, include_initial=True),
        lambda x: np.trace(np.diag(abs(x))),
        lambda x: np.bincount(np.int32([0, 0, 1]), x),
        lambda x: np.histogram(x, 2, weights=x)[0],
        lambda x: sg.vmap(np.sum)(np.stack([x, abs(x)])),
        lambda x: ops.reduce_sum(abs(x), [0]),
        lambda x: ops.cumsum(x),
        lambda x: ops.reduce_window(x, 0, ops.add, 2),
        lambda x: np.cumprod(np.arange(1, 14)),
        lambda x: ops.reduce_prod(x, [0]),
        lambda x: ops.cumprod(x),
        lambda x: x @ x,
        lambda x: np.einsum("i->", abs(x)),
        lambda x: np.convolve(x, [1, 1]),
        lambda x: np.cross(x, [1, 1, 1]),
        lambda x: np.polyval([1, 0, 0], x),
        lambda x: np.polyder(x),
        lambda x: np.vander(x, 3),
        lambda x: np.linalg.matrix_power(np.asarray([[1, 1], [1, 0]]), 50),
        lambda x: np.ptp(x),
        lambda x: 10 ** np.arange(11),
        lambda x: np.round(x - 1 + x, -1),
    ],
)
def test_nothing_that_adds_up_integers_wraps_around(function):
    with pytest.raises(sg.CheckError, match=r"(?s)does not fit int32.*checked_sums_test.py"):
        run(function, BIG, quick=True)


def test_what_overflows_on_the_way_comes_back():
    def results(x):
        ones = np.ones(3, "int32")
        zero = np.concatenate([np.tile(x, 20), 0 * x])
        return (
            x.sum(),
            x @ ones,
            np.einsum("ij,i,j", np.outer(x, ones), ones, [1, 1, -1]),
            zero.prod(),
        )

    assert run(results, BIG) == (2**30, 2**30, 2**30, 0)


def test_a_named_dtype_wraps_around():
    def results(x):
        total, product = np.sum(x, dtype=np.int32), np.prod(x, dtype="int32")
        return total, product, np.cumsum(x, dtype=x.dtype)[-1], np.einsum("i->", x, dtype=x.dtype)

    assert run(results, BIG[:2]) == (-(2**31), 0, -(2**31), -(2**31))


def test_a_sum_that_must_fit_is_plain():
    def sums(mask, small):
        return mask.sum(), np.cumsum(mask.astype(int)), small.sum(), np.count_nonzero(small)

    graph = sg.trace(sums, sg.TensorType(bool, (10**6,)), sg.i16[65_535])
    assert {type.dtype.itemsize for type in graph.types} == {1, 2, 4}
    assert not {"require", "require_range"} & set(primitives(graph))
    for dtype in ("int32", "int64"):
        bounded = sg.trace(lambda x: np.clip(x, -9, 9).sum(), sg.TensorType(dtype, (1000,)))
        assert "check" not in primitives(sg.optimize(bounded, "cpu"))


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_sum_over_replicas_does_not_wrap_around(dtype):
    axis, most = sg.Axis("data", 2), numpy.iinfo(dtype).max
    graph = sg.trace(lambda x: collectives.psum(x, axis), sg.TensorType(dtype, ()))
    step = sg.compile(graph, mesh=sg.Mesh(axis))

    def total(*terms):
        return step.run([(numpy.array(term, dtype),) for term in terms])[0]

    assert outcome(total, most - 1, 1) == most and outcome(total, most, 1) is None
