import numpy
import pytest

import sgraph as sg
from sgraph import ops
from tests.op_table import A, Op, case, table_test
from tests.oracles import run
from tests.run_time import at_run_time

I = numpy.array  # noqa: E741


def gather(x, indices, axes=None, sizes=None, mode=None):
    """For NumPy arrays and PyTorch tensors, through flat positions."""
    indices = indices if isinstance(indices, tuple) else (indices,)
    indices = numpy.broadcast_arrays(*map(numpy.asarray, indices))
    axes = range(len(indices)) if axes is None else axes
    flat, picked = numpy.arange(numpy.prod(x.shape, dtype=int)).reshape(x.shape), []
    for position in numpy.ndindex(indices[0].shape):
        box = [slice(None)] * x.ndim
        for number, (axis, index) in enumerate(zip(axes, indices)):
            start, size = int(index[position]), sizes[number] if sizes else 1
            start = min(max(start + x.shape[axis] * (start < 0), 0), x.shape[axis] - size)
            box[axis] = slice(start, start + size) if sizes else start
        picked.append(flat[tuple(box)])
    return x.ravel()[numpy.array(picked).reshape(indices[0].shape + picked[0].shape)]


def dynamic_slice(x, starts, sizes, mode=None):
    return gather(x, tuple(starts), None, sizes) if x.ndim else x


test_op = table_test(
    [
        Op(
            at_run_time(ops.gather),
            [
                case(A(4, 3), I([[0, 0], [-1, 9]]), mode="clip"),
                case(
                    A(3, 2, 4),
                    (I([[1], [-9]], "int8"), I([0, 2, 200], "uint8")),
                    (2, 0),
                    mode="clip",
                ),
                case(A(5, 2), I([0, 1, 4]), (0,), (3,), mode="clip"),
                case(A(5, 2), I([0, 2, -4]), (0,), (3,)),
                case(A(3, 0), I([1, 1])),
                case(A(2, 3), I([2]), (-1,)),
            ],
            gather,
            gather,
            bad=[
                case(A(3), [3]),
                case(A(3), I([0.0])),
                case(A(0), I([0])),
                case(A(3), (0, 0)),
                case(A(3), ()),
                case(A(3, 3), (I([0, 0]), I([0, 0, 0]))),
                case(A(3), 0, 0, [4]),
                case(A(3), 0, 0, [-1]),
                case(A(3), 0, mode="nearest"),
                case(A(3), 2**70),
            ],
        ),
        Op(
            at_run_time(ops.dynamic_slice),
            [
                case(A(4, 5), (I(3), I(-4, "int8")), (2, 3), mode="clip"),
                case(A(4, 5), I([1, 0]), (0, 5)),
                case(A(), (), ()),
            ],
            dynamic_slice,
            dynamic_slice,
            bad=[case(A(4), [3], [2]), case(A(4), [0, 0], [1]), case(A(4), [I([0, 1])], [1])],
        ),
    ]
)


@pytest.mark.parametrize("batched", [(0, None), (None, 0), (0, 0)])
def test_batching_needs_no_loop(batched):
    x, i = numpy.arange(24.0).reshape(2, 4, 3), I([[3, -1, 7], [0, 1, -9]])
    args = [a if axis == 0 else a[0] for a, axis in zip((x, i), batched)]
    mapped = sg.vmap(
        lambda x, i: (
            ops.gather(x, i, mode="clip"),
            ops.dynamic_slice_in_dim(x, i[0], 2, mode="clip"),
        ),
        batched,
    )
    rows, boxes = run(mapped, *args)
    for k in range(2):
        xk, ik = (a[k] if axis == 0 else a for a, axis in zip(args, batched))
        numpy.testing.assert_array_equal(rows[k], gather(xk, ik))
        numpy.testing.assert_array_equal(boxes[k], gather(xk, ik[0], (0,), (2,)))
    assert "while" not in sg.lower(sg.trace(mapped, *args))


def test_one_window_lowers_to_a_dynamic_slice():
    text = sg.lower(sg.trace(ops.gather, sg.f32[4, 3], sg.i32[()]))
    assert "dynamic_slice" in text and "stablehlo.gather" not in text


def test_fill_has_no_gradient():
    def total(x, i):
        return ops.gather(x, i, mode="fill", fill_value=10).sum()

    value, gradient = run(sg.value_and_grad(total), I([1.0, 2.0]), I([0, 2, -3, -1]))
    assert (value, gradient.tolist()) == (23, [1, 1])
