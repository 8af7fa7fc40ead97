import ml_dtypes
import numpy
import pytest
import torch

from sgraph import ops
from tests.op_table import ALL, BOOL, REALS, A, Op, case, edge_values, table_test
from tests.oracles import run


def sort(operands, axis=-1, num_keys=1):
    if not isinstance(operands, tuple):
        return sort((operands,), axis)[0]
    if torch.is_tensor(operands[0]):
        order = numpy.lexsort([x.detach().numpy() for x in operands[:num_keys]][::-1], axis)
        return tuple(x.gather(axis, torch.tensor(order)) for x in operands)
    order = numpy.lexsort(operands[:num_keys][::-1], axis)
    return tuple(numpy.take_along_axis(x, order, axis) for x in operands)


def top_k(x, k, axis=-1):
    backwards = numpy.flip(numpy.argsort(numpy.flip(x, axis), axis, kind="stable"), axis)
    order = (x.shape[axis] - 1 - backwards).take(range(k), axis)
    return numpy.take_along_axis(x, order, axis), order


EDGES = [
    numpy.tile(edge_values(dtype), 2)
    for dtype in ("float32", "float64", "int64", "uint64", "int32", "uint32", "int8")
]
EDGES[0][0] = -numpy.nan

test_op = table_test(
    [
        Op(
            ops.sort,
            [
                case(A(3, 4), 0),
                case((numpy.array([1, 0, 1, 0, 1]), A(5), A(5)), num_keys=2),
                case(A(0, 2)),
                *[case((x, numpy.arange(len(x)))) for x in EDGES],
            ],
            sort,
            sort,
            ALL,
            bad=[case(A()), case((A(2), A(3))), case(A(2), num_keys=2), case(())],
            signed_zeros=True,
        ),
        Op(
            ops.top_k,
            [
                case(A(2, 5), 3),
                case(A(4, 2), 4, 0),
                case(A(3), 0),
                *[case(x, len(x) - 1) for x in EDGES],
            ],
            top_k,
            "topk",
            REALS + BOOL,
            bad=[case(A(3), 4), case(A(3), -1), case(A(), 1), case(numpy.ones(2, complex), 1)],
            signed_zeros=True,
        ),
    ]
)


def test_complex_numbers_with_nan_parts():
    x = numpy.array([complex(a, b) for a in (numpy.nan, 2, 1) for b in (numpy.nan, 1, 0)])
    got = run(ops.sort, (x, numpy.arange(9)))[1]
    assert got.tolist() == numpy.argsort(x, kind="stable").tolist()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_subnormal_numbers_keep_their_order(dtype):
    steps = numpy.array([2, 0, -1, 1, -2])
    x = (steps * float(ml_dtypes.finfo(dtype).smallest_subnormal)).astype(dtype)
    got = run(ops.sort, (x, numpy.arange(5)))[1]
    assert got.tolist() == numpy.argsort(steps).tolist()
