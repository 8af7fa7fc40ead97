import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from tests.oracles import assert_close
from tests.pass_checks import equations, run_for

ON = sg.Target("cpu", kernels=True)
RNG = numpy.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint64", "bfloat16"])
def test_rows_and_elements_are_added_as_numpy_adds_them(dtype):
    def added(table, i, j, rows):
        return [
            table.at[i].add(rows, mode="drop"),
            table.at[i].add(rows, mode="clip"),
            table.at[i, j].add(rows[:, 0], mode="drop"),
            table,
        ]

    table, rows = (RNG.integers(3, size=(n, 7)).astype(dtype) for n in (50, 1500))
    i, j = RNG.integers(55, size=1500), RNG.integers(9, size=1500).astype("uint8")
    i[0] = 2**32
    expected = [table.astype(float) for _ in range(4)]
    numpy.add.at(expected[0], i[i < 50], rows[i < 50].astype(float))
    numpy.add.at(expected[1], i.clip(0, 49), rows.astype(float))
    fits = (i < 50) & (j < 7)
    numpy.add.at(expected[2], (i[fits], j[fits]), rows[fits, 0].astype(float))
    assert not equations(sg.optimize(sg.trace(added, table, i, j, rows), ON), "scatter")
    for got, want in zip(run_for(ON, added, table, i, j, rows), expected):
        numpy.testing.assert_array_equal(got, want.astype(dtype))


def test_many_updates_to_one_row_of_a_large_table_stay_accurate():
    def gradient(table, i):
        return sg.grad(lambda table: np.sum(table[i] * 0.1))(table)

    got = run_for(ON, gradient, numpy.ones((100_000, 2), "float32"), numpy.full(60_000, 5))
    assert_close(got[4:6], numpy.array([[0, 0], [6000, 6000]], "float32"))
