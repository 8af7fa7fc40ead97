import numpy

import sgraph as sg
from sgraph import ops
from sgraph.passes.products import factors, multiply, multiply_and_sum, multiply_unrolled
from tests.oracles import run


def product(x, y):
    return ops.dot_general(x, y, (((3, 0), (0, 1)), ((1,), (2,))))


def test_the_parts_of_each_operand():
    def check(x, y):
        left, right = factors(product(x, y))
        assert (left.batch, left.summed, left.free) == ((1,), (3, 0), (2,))
        assert (left.width, left.depth, right.width, right.depth) == (4, 10, 1, 10)

    sg.trace(check, sg.f32[2, 3, 4, 5], sg.f32[5, 2, 3])


def test_a_transposed_factor_gives_the_same_product():
    def both(x, y):
        left, right = factors(product(x, y))
        return multiply(left.transposed((2, 0, 3, 1)), right.transposed((1, 2, 0)), "highest")

    x, y = numpy.arange(120).reshape(2, 3, 4, 5), numpy.arange(30).reshape(5, 2, 3)
    numpy.testing.assert_array_equal(run(both, x, y), numpy.einsum("kbil,lkb->bi", x, y))


def test_products_as_elementwise_operations():
    def function(x, y):
        return multiply_unrolled(product(x, y)), multiply_and_sum(product(x[:, :, :1], y))

    x, y = numpy.arange(120.0).reshape(2, 3, 4, 5), numpy.arange(30.0).reshape(5, 2, 3)
    unrolled, summed = run(function, x, y)
    numpy.testing.assert_array_equal(unrolled, numpy.einsum("kbil,lkb->bi", x, y))
    numpy.testing.assert_array_equal(summed, unrolled[:, :1])
