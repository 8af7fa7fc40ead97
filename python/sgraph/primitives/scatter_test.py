import functools

import numpy
import pytest
import torch

import sgraph as sg
from sgraph import ops
from tests.op_table import A, Op, case, table_test
from tests.oracles import check_derivatives, run
from tests.run_time import at_run_time

I = numpy.array  # noqa: E741
COMBINE = {
    "set": lambda old, new: new,
    "add": lambda old, new: old + new,
    "mul": lambda old, new: old * new,
    "min": lambda old, new: (torch if torch.is_tensor(old) else numpy).minimum(old, new),
    "max": lambda old, new: (torch if torch.is_tensor(old) else numpy).maximum(old, new),
}


def scatter(x, indices, updates, axes=None, sizes=None, combine="set", mode=None, **hints):
    """For NumPy arrays and PyTorch tensors, one window at a time."""
    indices = indices if isinstance(indices, tuple) else (indices,)
    indices = numpy.broadcast_arrays(*map(numpy.asarray, indices))
    copy = torch.clone if torch.is_tensor(x) else numpy.array
    x = copy(x)
    for position in numpy.ndindex(indices[0].shape):
        box, fits = [slice(None)] * x.ndim, True
        for number, (axis, index) in enumerate(zip(axes or range(x.ndim), indices)):
            start, size = int(index[position]), sizes[number] if sizes else 1
            start += x.shape[axis] * (start < 0)
            moved = min(max(start, 0), x.shape[axis] - size)
            box[axis] = slice(moved, moved + size) if sizes else moved
            fits &= moved == start
        if fits or mode == "clip":
            x[tuple(box)] = COMBINE[combine](copy(x[tuple(box)]), updates[position])
    return x


def update_slice(x, update, starts, mode=None):
    return scatter(x, tuple(starts), update, None, update.shape, mode="clip") if x.ndim else update


def scatter_row(combine, dtypes):
    reference = functools.partial(scatter, combine=combine)
    return Op(
        at_run_time(functools.partial(ops.scatter, combine=combine)),
        [
            case(A(3, 2), I([0, 2, 0, 5, -3]), A(5, 2), mode="drop"),
            case(A(3, 2), I([0, 2, 0, -3]), A(4, 2)),
            case(
                A(2, 2, 3),
                (I([[1], [9]], "uint8"), I([0, 0], "int8")),
                A(2, 2, 2),
                (2, 0),
                mode="drop",
            ),
            case(A(2, 4), I([0, 1, 3]), A(3, 2, 2), (1,), (2,), mode="clip"),
            case(A(3), I([2, 7]), A(2), mode="drop", unique_indices=True),
            case(A(3), I(3), A(), mode="drop"),
            case(A(3), I([], "int32"), A(0)),
        ],
        reference,
        reference,
        dtypes,
        bad=[case(A(3), [3], 1), case(A(3), I([0, 1]), A(3)), case(A(3), 0, 1, combine="xor")],
        name=f"scatter_{combine}",
    )


test_op = table_test(
    [
        scatter_row("set", ["float64", "bfloat16", "complex128", "bool"]),
        scatter_row("add", ["float64", "float16", "int8"]),
        scatter_row("mul", ["float64", "int32"]),
        scatter_row("min", ["float64", "uint8"]),
        scatter_row("max", ["float64", "bool"]),
        Op(
            at_run_time(ops.dynamic_update_slice),
            [case(A(4, 5), A(2, 3), (I(3), I(-4, "int8")), mode="clip"), case(A(), A(), ())],
            update_slice,
            update_slice,
            bad=[case(A(4), A(2), [3]), case(A(4), A(5), [I(0)]), case(A(4), A(1, 1), [0])],
        ),
    ]
)


def gradients(combine, x, i, u):
    def total(x, u, i):
        return ops.scatter(x, i, u, combine=combine, mode="drop").sum()

    return [g.tolist() for g in run(sg.grad(total, (0, 1)), I(x, float), I(u, float), I(i))]


def test_products_with_zeros_and_repeats():
    got = gradients("mul", [2, 0, 5], [0, 0, 0, 1, 1, 9], [0, 3, 4, 2, 3, numpy.nan])
    assert got == [[0, 6, 1], [24, 0, 0, 0, 0, 0]]
    check_derivatives(
        lambda v: ops.scatter(v[0], [0, 1, 0, 0], v[1], combine="mul"),
        (I([2.0, 0.0]), I([0.0, 3.0, 0.0, 5.0])),
    )


def test_ties_share_and_nan_wins():
    got = gradients("max", [1, 1, 1], [0, 0, 0, 0, 1, 2], [1, 1, 1, 0, numpy.nan, 0])
    assert got == [[0.25, 0, 1], [0.25, 0.25, 0.25, 0, 1, 0]]


def test_the_last_of_many_updates_wins():
    i = numpy.random.default_rng(0).integers(0, 50, 200_000)
    expected = numpy.zeros(50, int)
    expected[i] = numpy.arange(len(i))
    got = run(ops.scatter, numpy.zeros(50, int), i, numpy.arange(len(i)))
    numpy.testing.assert_array_equal(got, expected)


def test_transposing_set_follows_the_winner():
    graph = sg.trace(lambda x, u: ops.scatter(x, [1, 1], u), sg.f64[2], sg.f64[2])
    dx, du = run(sg.transpose(graph, (0, 1)), I([3.0, 5.0]))
    assert (dx.tolist(), du.tolist()) == ([3, 0], [0, 5])


@pytest.mark.parametrize("combine", ["mul", "max"])
def test_transposing_what_is_not_linear_is_refused(combine):
    graph = sg.trace(lambda x, u: ops.scatter(x, [1], u, combine=combine), sg.f32[2], sg.f32[1])
    with pytest.raises(sg.Error, match="linear"):
        sg.transpose(graph, (0, 1))


def test_half_precision_accumulates_in_float32():
    ones = numpy.ones(4096, "float16")
    add = functools.partial(ops.scatter, combine="add")
    assert run(add, ones[:1] * 0, numpy.zeros(4096, "int32"), ones).tolist() == [4096]


@pytest.mark.parametrize("shape", [(), (3,)])
def test_batched_indices(shape):
    rng = numpy.random.default_rng(0)
    x, i, u = rng.random((4, 2)), rng.integers(-6, 6, (5, *shape)), rng.random((*shape, 2))
    got = run(sg.vmap(functools.partial(ops.scatter, mode="drop"), (None, 0, None)), x, i, u)
    numpy.testing.assert_array_equal(got, [scatter(x, row, u) for row in i])
