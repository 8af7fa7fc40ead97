import numpy
import pytest

from sgraph.numpy.linalg.lu_impl import lu_p
from tests.matrix_cases import (
    assert_small,
    by_each_method,
    gaussian,
)
from tests.oracles import (
    check_derivatives,
    run,
)


@pytest.mark.parametrize(("n", "dtype"), [(1, "float64"), (5, "complex128"), (67, "float64")])
@by_each_method
def test_factors_of_regular_and_singular_matrices(n, dtype, target):
    a = gaussian(4, n, n, dtype=dtype)
    a[1], a[2, :, n // 2], a[3] = 1, 0, 0
    lu, rows = run(lu_p.bind_all, a, target=target)
    lower = numpy.tril(lu, -1) + numpy.eye(n)
    assert (numpy.sort(rows) == numpy.arange(n)).all()
    assert_small(lower, 1)
    assert_small(lower @ numpy.triu(lu) - numpy.take_along_axis(a, rows[..., None], 1), 2e-14)


def test_derivatives():
    check_derivatives(lambda a: lu_p.bind_all(a)[0], gaussian(3, 3))
