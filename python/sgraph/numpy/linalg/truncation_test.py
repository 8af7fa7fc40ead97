import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.matrix_cases import adjoint, gaussian
from tests.oracles import check_derivatives, run


def with_values(shape, values, dtype="float64"):
    u, _, vh = numpy.linalg.svd(gaussian(*shape, dtype=dtype), full_matrices=False)
    return u * values @ vh


def test_pinv_with_a_cutoff_to_second_order():
    ours, numpys = (lambda a, xp=xp: xp.linalg.pinv(a, 0.5) for xp in (np, numpy))
    check_derivatives(ours, with_values((4, 3), [3, 1, 0.5]), reference=numpys)


@pytest.mark.parametrize("shape", [(4, 5), (5, 4)])
def test_lstsq_with_ties_on_both_sides_of_the_cutoff(shape):
    a = with_values(shape, [3, 3, 1, 1], "complex128")
    b, direction = gaussian(shape[0]), adjoint(gaussian(*shape[::-1], dtype="complex128"))

    def along(xp, t):
        return xp.linalg.lstsq(a + t * direction, b, 0.5)[0].imag.sum()

    got = run(sg.grad(lambda t: along(np, t)), numpy.float64(0), quick=True)
    numpy.testing.assert_allclose(got, (along(numpy, 1e-6) - along(numpy, -1e-6)) / 2e-6, 1e-6)


def test_a_cutoff_that_drops_nothing_keeps_second_derivatives_at_ties():
    def f(t):
        return np.linalg.pinv(numpy.eye(2) + t * numpy.eye(2)[::-1], 1e-9).trace()

    got = run(lambda t: [sg.hessian(f)(t), sg.grad(sg.grad(f))(t)], numpy.float64(0), quick=True)
    numpy.testing.assert_allclose(got, 4)
