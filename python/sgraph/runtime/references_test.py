import gc
import types

import numpy
import pytest

from sgraph.runtime.references import without_other_views


def test_containers_cells_and_objects_are_no_views():
    arrays = [numpy.zeros(4)]
    holders = [{"a": (arrays[0], 1)}, types.SimpleNamespace(a=arrays[0]), types.CellType(arrays[0])]
    gc.collect()
    assert without_other_views(arrays) and holders


@pytest.mark.parametrize(
    "make", [lambda x: x[1:], memoryview, lambda x: x.flat, numpy.lib.stride_tricks.as_strided]
)
def test_anything_that_could_write_is_one(make):
    arrays = [numpy.zeros(4)]
    view = make(*arrays)
    assert not without_other_views(arrays)
    del view
    assert without_other_views(arrays)


def test_a_view_that_is_given_does_not_count():
    arrays = [numpy.zeros(4)[1:]]
    arrays.append(arrays[0].base)
    assert without_other_views(arrays) == set(map(id, arrays))
