import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import (
    WIDE,
    assert_small,
    by_each_method,
    gaussian,
    hilbert,
    regular,
    row,
)
from tests.op_table import A, case, table_test
from tests.oracles import (
    assert_close,
    run,
)

test_op = table_test(
    [
        row(
            "solve",
            [case(regular(3, 3), A(2, 3, 2)), case(gaussian(2, 2, 2), gaussian(2))],
            dtypes=WIDE,
            bad=[
                case(A(2, 3), A(2)),
                case(A(2), A(2)),
                case(A(4, 2, 2), A(4, 2)),
                case(A(2, 2, 2), A(3, 2, 1)),
            ],
        ),
        row(
            "inv",
            [case(regular(2, 3, 3))],
            dtypes=["float64", "float16"],
            tolerance=2,
            bad=[case(A(2, 3)), case("text")],
        ),
        row(
            "tensorinv",
            [case(gaussian(4, 2, 2), 1)],
            bad=[case(A(2, 2, 2)), case(A(1, 1), 0), case(A(1, 1), 3)],
        ),
        row(
            "tensorsolve",
            [case(gaussian(2, 4, 2), gaussian(4), (2, 0))],
            bad=[case(A(2, 3), A(2)), case(A(2, 2), A(3)), case(A(2, 2), A(2), (2,))],
        ),
    ]
)


@by_each_method
def test_residuals_are_small_where_pivots_are_tiny_or_the_condition_is_bad(target):
    tiny = gaussian(70, 70)
    tiny[0, 0] = 1e-20
    a = numpy.stack([tiny, hilbert(70)])
    b = a @ gaussian(70, 2)
    assert_small(a @ run(np.linalg.solve, a, b, target=target) - b, 1e-13)


@by_each_method
def test_a_singular_matrix_gives_no_finite_answer(target):
    x = run(np.linalg.solve, numpy.ones((2, 2)), numpy.array([1.0, 2]), target=target)
    assert not numpy.isfinite(x).any()


def test_derivatives_and_mapped_right_sides_share_one_factorisation():
    def total(a, b):
        return sg.vmap(np.linalg.solve, (None, 0))(a, b).sum()

    graph = sg.trace(sg.hessian(total), sg.f32[3, 3], sg.f32[5, 3])
    factorisations = [e for e in graph.equations if e.primitive.name == "lu"]
    assert [graph.types[e.inputs[0]] for e in factorisations] == [sg.f32[3, 3]]


def test_it_transposes_in_the_right_side_alone():
    graph = sg.trace(np.linalg.solve, sg.f64[3, 3], sg.f64[3])
    a, ct = gaussian(3, 3), gaussian(3, seed=1)
    assert_close(run(sg.transpose(graph, 1), a, ct)[0], numpy.linalg.solve(a.T, ct))
    with pytest.raises(sg.Error, match="linear"):
        sg.transpose(graph, 0)
