import numpy

from sgraph.numpy import flat_indices
from tests.op_table import Op, case, table_test
from tests.run_time import assert_refuses

I = numpy.array  # noqa: E741

test_op = table_test(
    [
        Op(
            flat_indices.ravel_multi_index,
            [
                case((I([0, 2], "int8"), I([[99], [1]], "int8")), (3, 100)),
                case(I([[-1, 5], [7, -2]]), (3, 4), ("wrap", "clip"), "F"),
                case((I([2**19], "int32"),) * 2, (2**20, 2**20)),
            ],
            bad=[case((3,), (3,)), case((0,), (3, 3)), case((0,), (3,), order="K")],
        ),
        Op(
            flat_indices.unravel_index,
            [
                case(I([[0, 23, 7]], "uint8"), (2, 3, 4)),
                case(I(7), (3, 4), "F"),
                case(2**35, (9, 2**33)),
            ],
            bad=[case(12, (3, 4)), case(I(0), (0,)), case(1.0, (3,))],
        ),
    ]
)


def test_an_index_out_of_range_raises():
    ravel = lambda i: flat_indices.ravel_multi_index((1, i), (2, 3))
    assert assert_refuses(ravel, 2, [3, -1, 2**32], 'mode="clip"') == 5
    unravel = lambda i: flat_indices.unravel_index(i, (2, 3))
    assert assert_refuses(unravel, -2, [6, -7, 2**32], "-6 <= index < 6") == (1, 1)
