import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import edge_values
from tests.pass_checks import assert_same_without, primitives_after


def test_comparing_and_searching_agree_with_numpy():
    edges = [edge_values(dtype) for dtype in ("float32", "int8", "uint64", "bool")]
    pairs = [(x, x[:size]) for x in edges for size in (0, 1, 4)]
    pairs += [
        (numpy.int32([-1, 255, 256, 0]), numpy.uint8([255, 0])),
        (edges[0] * -1, edges[0][:3]),
    ]
    rows = numpy.random.default_rng(0).integers(6, size=(2, 3, 4))

    def function(pairs, rows):
        return [np.isin(*pair) for pair in pairs], sg.vmap(np.isin)(*rows)

    found, mapped = assert_same_without("cpu/indexing", function, pairs, rows)
    assert [x.tolist() for x in found] == [numpy.isin(*pair).tolist() for pair in pairs]
    numpy.testing.assert_array_equal(mapped, list(map(numpy.isin, *rows)))


def test_only_a_short_table_on_the_cpu_is_left_unsorted():
    def sorts(target, length):
        return "sort" in primitives_after(target, np.isin, sg.f32[100], sg.f32[length])

    cpu = sg.Target("cpu", kernels=False)
    assert [sorts(cpu, 32), sorts(cpu, 33), sorts("cuda", 32)] == [False, True, True]
