import pytest
import torch

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import (
    A,
    Op,
    case,
    sum_of_magnitudes,
    table_test,
)
from tests.oracles import run

SOME = ["float64", "complex128", "bfloat16", "bool"]
SHAPES = [
    ((2, 3), (3, 4)),
    ((3,), (3,)),
    ((3,), (2, 3, 4)),
    ((2, 4, 3), (3,)),
    ((2, 1, 2, 3), (3, 3, 2)),
    ((2, 3), (2, 3, 2)),
    ((2, 0), (0, 3)),
]
CASES = [case(A(*x), A(*y)) for x, y in SHAPES]


def torch_dot(x, y):
    return torch.tensordot(x, y, ([x.ndim - 1], [max(y.ndim - 2, 0)])) if x.ndim else x * y


test_op = table_test(
    [
        Op(
            np.matmul,
            CASES,
            terms=sum_of_magnitudes,
            bad=[case(A(), A(2)), case(A(2, 3), A(2, 3)), case(A(2, 1, 1), A(3, 1, 1))],
        ),
        Op(
            np.dot,
            [*CASES[:5], case(A(), A(2))],
            torch=torch_dot,
            terms=sum_of_magnitudes,
            bad=[case(A(2), A(3))],
        ),
        Op(
            np.tensordot,
            [
                case(A(2, 3, 4), A(3, 4), 2),
                case(A(2, 3), A(3, 2), ([0, 1], [1, 0])),
                case(A(2), A(3), 0),
            ],
            terms=sum_of_magnitudes,
            bad=[case(A(2), A(2)), case(A(2), A(2), [0])],
        ),
        Op(np.outer, [case(A(2, 2), A(3))], torch=lambda x, y: torch.outer(x.ravel(), y)),
        Op(
            np.inner,
            [case(A(2, 3), A(2, 2, 3)), case(A(), A(2))],
            dtypes=SOME,
            terms=sum_of_magnitudes,
            bad=[case(A(2), A(3))],
        ),
        Op(
            np.vdot,
            [case(A(2, 2), A(4))],
            torch=lambda x, y: torch.vdot(x.ravel(), y),
            dtypes=SOME,
            terms=sum_of_magnitudes,
            bad=[case(A(2), A(1))],
        ),
        Op(
            np.vecdot,
            [case(A(2, 1, 3), A(2, 3)), case(A(3, 2), A(3), axis=0)],
            torch=lambda x, y, axis=-1: (x.movedim(axis, -1).conj() * y.movedim(axis, -1)).sum(-1),
            dtypes=SOME,
            terms=sum_of_magnitudes,
            bad=[case(A(3), A(1)), case(A(), A(1)), case(A(2, 1), A(3, 1))],
        ),
        Op(
            np.matvec,
            [case(A(2, 3), A(4, 3))],
            lambda m, v: v @ m.T,
            torch=lambda m, v: v @ m.T,
            dtypes=SOME,
            terms=sum_of_magnitudes,
            bad=[case(A(3), A(3))],
        ),
        Op(
            np.vecmat,
            [case(A(3), A(2, 3, 2))],
            lambda v, m: v.conj() @ m,
            torch=lambda v, m: v.conj() @ m,
            dtypes=SOME,
            terms=sum_of_magnitudes,
            bad=[case(A(3), A(3))],
        ),
        Op(np.kron, [case(A(2, 2), A(2, 1, 3)), case(A(), A(2)), case(A(0), A(2))], dtypes=SOME),
        Op(
            np.cross,
            [case(A(2, 3), A(3)), case(A(3, 2), A(3, 1), axis=0)],
            torch=lambda x, y, axis=-1: torch.linalg.cross(x, y.expand(x.shape), dim=axis),
            dtypes=SOME[:3],
            bad=[case(A(4), A(4)), case(A(), A(3)), case(A(2, 3), A(3, 3))],
        ),
    ]
)


def test_mismatch_shows_both_types():
    with pytest.raises(
        ValueError, match=r"matmul: .* axis 1 of f32\[2,3\] and axis 0 of f32\[4,5\]"
    ):
        np.ones((2, 3)) @ np.ones((4, 5))


def test_cross_of_plane_vectors():
    pairs = [([1, 2], [3, 5]), ([1, 2], [3, 5, 7]), ([3, 5, 7], [1, 2])]
    results = run(lambda: [np.cross(a, b) for a, b in pairs])
    assert [r.tolist() for r in results] == [-1, [14, -7, -1], [-14, 7, 1]]


@pytest.mark.parametrize(("depth", "is_checked"), [(2**17 - 1, False), (2**17, True)])
def test_widened_factors_are_checked_only_if_their_product_can_overflow(depth, is_checked):
    square = lambda x: x.astype("int32") @ x.astype("int32")
    assert ("require" in str(sg.trace(square, sg.i8[depth]))) == is_checked
