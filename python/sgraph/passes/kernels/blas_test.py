import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.target import for_deterministic
from tests.pass_checks import equations, run_for

KERNELS = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)
SIZES = {"b": 3, "i": 33, "j": 21, "k": 200}
SPECS = [
    *("ik,kj->ij", "ki,kj->ji", "ik,jk->ij", "ki,jk->ij", "ik,k->i", "ki,k->i", "k,kj->j"),
    *("bik,bkj->bij", "ibk,jbk->ibj", "ikb,kjb->bij", "kbi,bk->bi", "kb,ibk->ib", "ikb,bkj->ij"),
]


def whole(shape, dtype):
    return (RNG.integers(-3, 4, shape) + 1j * RNG.integers(-3, 4, shape)).astype(dtype)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_any_dimension_numbers(dtype):
    operands = [
        [whole([SIZES[c] for c in axes], dtype) for axes in spec.split("->")[0].split(",")]
        for spec in SPECS
    ]
    function = lambda operands: [np.einsum(spec, *pair) for spec, pair in zip(SPECS, operands)]
    calls = equations(sg.optimize(sg.trace(function, operands), KERNELS), "foreign_call")
    assert [call.params["name"] for call in calls].count("sgraph.blas_matmul") == len(SPECS)
    for spec, pair, got in zip(SPECS, operands, run_for(KERNELS, function, operands)):
        numpy.testing.assert_array_equal(got, numpy.einsum(spec, *pair), spec)


def test_rows_that_are_one_row_repeated():
    x, w = whole(40, "complex64"), whole((40, 40), "complex64")
    got = run_for(KERNELS, lambda x, w: np.broadcast_to(x, (40, 40)) @ w, x, w)
    numpy.testing.assert_array_equal(got, numpy.tile(x @ w, (40, 1)))


def test_a_deterministic_program_keeps_off_it():
    x = whole((40, 40), "complex64")
    target = for_deterministic(KERNELS)
    graph = sg.optimize(sg.trace(np.matmul, x, x), target)
    assert {e.params["name"] for e in equations(graph, "foreign_call")} == {"sgraph.matmul"}
    numpy.testing.assert_array_equal(run_for(target, np.matmul, x, x), x @ x)
