import signal

import numpy
import pytest

import sgraph as sg
from sgraph import ops
from sgraph.primitives.layout import transpose_p
from tests.processes import python

NO_AXES = (((), ()), ((), ()))


@pytest.mark.parametrize("target", ["cpu", "portable"])
def test_products_with_scalars_compile(target):
    def products(x):
        s = x[0] * x[1]
        outer = [ops.dot_general(a, b, NO_AXES) + a for a, b in [(s, x), (x, s), (s, s)]]
        return [*outer, transpose_p(s, permutation=()) + s]

    arrays = [numpy.array([2, 3, 4], dtype) for dtype in ("int32", "bfloat16", "f4", "f8", "c8")]
    graph = sg.trace(lambda arrays: list(map(products, arrays)), arrays)
    flags = sg.Target("cpu").xla_flags
    for results in sg.compile(graph, target=target, xla_flags=flags)(arrays):
        assert [x.numpy().tolist() for x in results] == [[18, 24, 30], [14, 21, 28], 42, 12]


def test_the_gradient_of_a_vector_product():
    x = numpy.array([1.0, 2.0, 3.0])
    gradient = sg.jit(sg.grad(lambda x: (x @ (2 * x)) ** 2 + x.sum()))
    numpy.testing.assert_array_equal(gradient(x), 16 * 14 * x + 1)


def test_the_plugin_has_the_fault():
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        target = sg.Target("cpu", disable="simplify", kernels=False)
        target = target.without_faults("scalar_transposes")
        product = sg.grad(lambda x: (x @ np.sin(x)) ** 2 + x.sum())
        sg.jit(product, target=target)(numpy.ones(6))
    """
    python(code, status=-signal.SIGSEGV)
