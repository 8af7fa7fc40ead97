import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import A, Op, case, table_test
from tests.run_time import assert_refuses

X = numpy.array([-2.0, -1, 0.5, 1, 3])

test_op = table_test(
    [
        Op(
            np.polyfit,
            [
                case(X, numpy.stack([X**2, X**3], 1), 1, w=X + 3, cov=True),
                case(X, X**3, 1, full=True),
            ],
            dtypes=["float64"],
            tolerance=8,
            bad=[
                case(A(2), A(3), 1),
                case(A(0), A(0), 1),
                case(A(2), A(2), -1),
                case(A(2), A(2), 1, w=A(3)),
                case(A(2), A(2), 1, cov=True),
            ],
        )
    ]
)


def test_an_unscaled_covariance_needs_no_spare_points():
    graph = sg.trace(lambda x: np.polyfit(x, x, 1, cov="unscaled"), sg.bf16[2])
    assert list(graph.out_types) == [sg.bf16[2], sg.bf16[2, 2]]


def test_a_fit_needs_some_weight():
    assert_refuses(lambda w: np.polyfit(X, X, 1, w=w), X + 2, [0 * X], "a weight in w")
