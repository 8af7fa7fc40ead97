import numpy
import torch

import sgraph.numpy as np
from tests.op_table import (
    BOOL,
    INTS,
    REALS,
    A,
    Op,
    case,
    edge_values,
    elementwise,
    table_test,
)
from tests.oracles import run

MIXED = case(
    *numpy.meshgrid(edge_values("int64"), numpy.array([0, 2**63 - 1, 2**63, 2**64 - 1], "uint64"))
)
COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)

test_op = table_test(
    [
        *[
            Op(f, [case(A(2, 3), A(3)), case(A(3), 1), MIXED], dtypes=REALS + BOOL, smooth=False)
            for f in COMPARISONS
        ],
        *[elementwise(f, 2, smooth=False) for f in (np.logical_and, np.logical_or, np.logical_xor)],
        *[elementwise(f, smooth=False) for f in (np.logical_not, np.isnan, np.isinf, np.isfinite)],
        elementwise(np.right_shift, 2, dtypes=INTS),
        Op(
            np.where,
            [case(numpy.array([2, 0, 1]), A(2, 3), A()), case(numpy.array(True), A(0), 1)],
            torch=lambda c, x, y: torch.where(c != 0, x, y),
            bad=[case(A(2), A(3), 0)],
        ),
    ]
)


def test_complex_numbers_are_tested_part_by_part():
    z = numpy.array([complex(1, numpy.inf), complex(numpy.nan, 0), 1j])
    got = run(lambda z: [np.isinf(z), np.isnan(z), np.isfinite(z)], z)
    numpy.testing.assert_array_equal(got, numpy.eye(3, dtype=bool))


def test_integers_are_compared_exactly():
    def compare(t, byte, n, limit):
        with_floats = [t > 1_700_000_000.5, t == 1.7e9, t <= limit, np.isin(t, limit)]
        return [
            *with_floats,
            np.searchsorted(limit[None], t) == 0,
            byte < n,
            byte > -1,
            byte == 256,
        ]

    arguments = numpy.int32([1_700_000_000, 1_700_000_001]), numpy.uint8([0, 255]), 2**40
    got = run(compare, *arguments, numpy.float32(1.7e9))
    assert [x.tolist() for x in got] == [[0, 1], *[[1, 0]] * 4, [1, 1], [1, 1], [0, 0]]
