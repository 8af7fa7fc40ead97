import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.target import INSTRUCTION_SETS, held_to
from tests.pass_checks import equations, in_each_context, primitives_after, run_for

KERNELS = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)
BF16 = numpy.dtype("bfloat16")


def whole(shape, dtype="float32"):
    return RNG.integers(-3, 4, shape).astype(dtype)


def kernel_calls(function, *args):
    calls = equations(sg.optimize(sg.trace(function, *args), KERNELS), "foreign_call")
    return [call for call in calls if call.params["name"] == "sgraph.matmul"]


def random_einsum():
    """Batch, row, column and summed axes, in any order in each array."""
    batch, rows, columns, summed = (
        g[: RNG.integers(g == "kl", 3)] for g in ("ab", "ij", "mn", "kl")
    )
    sizes = {axis: int(RNG.choice([1, 2, 3, 7, 12])) for axis in "abijmnkl"}
    sizes[RNG.choice(list("ikm"))] = int(RNG.integers(60, 90))
    groups = batch + rows + summed, batch + summed + columns, batch + rows + columns
    x, y, result = ("".join(RNG.permutation(list(axes))) for axes in groups)
    dtype = RNG.choice(["float32", "float64"])
    return f"{x},{y}->{result}", [whole([sizes[c] for c in axes], dtype) for axes in (x, y)]


def test_random_dimension_numbers():
    specs, operands = zip(*[random_einsum() for _ in range(50)])
    function = lambda operands: [np.einsum(spec, *pair) for spec, pair in zip(specs, operands)]
    assert len(kernel_calls(function, operands)) > 10
    for spec, pair, got in zip(specs, operands, run_for(KERNELS, function, operands)):
        numpy.testing.assert_array_equal(got, numpy.einsum(spec, *pair, optimize=True), spec)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_narrow_weights_are_read_as_stored(instruction_set):
    def function(rows, weights):
        wide = [w.astype("float32") for w in weights]
        return [x @ w for x in rows for matrix in wide for w in (matrix, matrix.T)]

    rows = [whole((count, 131)) for count in (1, 5, 40)]
    weights = [whole((131, 131), dtype) for dtype in (BF16, "float16", "int8")]
    assert primitives_after(KERNELS, function, rows, weights) == {"foreign_call"}
    results = run_for(held_to(KERNELS, instruction_set), function, rows, weights)
    for got, expected in zip(results, function(rows, weights), strict=True):
        numpy.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("dtype", [BF16, "float16"])
def test_half_precision_rounds_once(dtype):
    x, y = (RNG.integers(0, 4, shape).astype(dtype) for shape in ((2, 37, 2000), (2000, 41)))
    function = lambda x, y: [x @ y, y.T @ x[0, 0], x[:, :3] @ y[:, :3], x[..., :4] @ y[:4, :1]]
    assert len(kernel_calls(function, x, y)) == 3
    exact = function(x.astype("f"), y.astype("f"))
    for got, expected in zip(run_for(KERNELS, function, x, y), exact):
        numpy.testing.assert_array_equal(got, expected.astype(dtype))


def attention(packed, np=np):
    q, k, v = (x.reshape(2, 20, 3, 12).transpose(0, 2, 1, 3) for x in np.split(packed, 3, -1))
    return (q @ k.transpose(0, 1, 3, 2) @ v).transpose(0, 2, 1, 3).reshape(2, 20, 36)


def test_attention_moves_nothing():
    packed = whole((2, 20, 108))
    assert primitives_after(KERNELS, attention, packed) == {"foreign_call", "reshape"}
    for got in run_for(KERNELS, in_each_context(attention), packed).values():
        numpy.testing.assert_array_equal(got, attention(packed, numpy))


def test_gradients():
    function = sg.grad(lambda x, weights: (attention(x) * weights).sum())
    args = whole((2, 20, 108)), whole((2, 20, 36))
    assert len(kernel_calls(function, *args)) == 5
    expected = run_for(sg.Target("cpu", kernels=False), function, *args)
    numpy.testing.assert_array_equal(run_for(KERNELS, function, *args), expected)


def test_tiny_matrices_and_vectors():
    matrices = [((999, 3, 2), (999, 2, 2)), ((99, 8, 7), (99, 7, 5)), ((2000, 3), (3, 3))]
    others = [
        ((999, 2, 2), (999, 2, 2)),
        ((999, 3, 3), (999, 3, 1)),
        ((2000, 3), (3,)),
        ((5000,), (5000,)),
    ]
    operands = [
        [whole(shape, dtype) for shape in pair]
        for dtype, pairs in (("f4", matrices + others), ("f8", matrices), ("c8", matrices[:1]))
        for pair in pairs
    ]
    function = lambda operands: [x @ y for x, y in operands]
    assert len(kernel_calls(function, operands)) == 2 * len(matrices)
    assert "dot_general" not in primitives_after(KERNELS, function, operands)
    for got, expected in zip(run_for(KERNELS, function, operands), function(operands)):
        numpy.testing.assert_array_equal(got, expected)


def test_broadcast_and_strided_factors():
    def function(x, w, np=np):
        repeated = np.broadcast_to(w[:1], w.shape), np.broadcast_to(w[:, :1], w.shape)
        return [
            w @ x,
            x[:, ::2, ::2] @ w[::2],
            *[x @ y for y in repeated],
            *[y @ y for y in repeated],
        ]

    x, w = whole((3, 70, 70)), whole((70, 70))
    for got, expected in zip(run_for(KERNELS, function, x, w), function(x, w, numpy), strict=True):
        numpy.testing.assert_array_equal(got, expected)


def test_infinities_and_nans_reach_their_own_sums():
    x, w = whole((3, 67)), whole((67, 45))
    x[1, 66], w[66, 44], w[0, 3] = numpy.inf, -numpy.inf, numpy.nan
    with numpy.errstate(invalid="ignore"):
        expected = (x[:, :, None] * w).sum(1)
    function = lambda x, w, transposed: (x @ w, x @ transposed.T)
    for got in run_for(KERNELS, function, x, w, w.T.copy()):
        numpy.testing.assert_array_equal(got, expected)


def test_a_donated_factor():
    x = whole((50, 50))
    numpy.testing.assert_array_equal(
        run_for(KERNELS, lambda x: x @ x, sg.put(x), donate=[0]), x @ x
    )


def test_small_products_and_wide_integers_stay():
    for type in (sg.f32[9, 9], sg.u32[64, 64]):
        assert not kernel_calls(np.matmul, type, type)


def test_a_vector_needs_a_large_matrix_or_one_that_would_be_copied():
    assert not kernel_calls(np.matmul, sg.f32[100], sg.f32[100, 100])
    assert kernel_calls(np.matmul, sg.f32[600], sg.f32[600, 600])
    assert kernel_calls(lambda x, w: x @ w[1], sg.f32[100], sg.f32[2, 100, 100])


@pytest.mark.parametrize(
    ("stored", "dtype", "depth"),
    [
        ("int8", "int32", 1024),
        ("int8", "int32", 1025),
        ("uint8", "uint8", 300),
        ("int16", "int32", 99),
    ],
)
def test_products_of_narrow_integers_are_exact_and_wrap_around(stored, dtype, depth):
    limits = numpy.iinfo(stored)
    x = RNG.integers(limits.min, limits.max, (40, depth), stored, endpoint=True)
    x[0], x[1] = limits.min, limits.max
    function = lambda x: sg.ops.dot_general(*[x.astype(dtype)] * 2, (((1,), (1,)), ((), ())))
    assert kernel_calls(function, x)
    assert (run_for(KERNELS, function, x) == x.astype(dtype) @ x.astype(dtype).T).all()
