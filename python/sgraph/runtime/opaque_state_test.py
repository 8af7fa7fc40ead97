import array
import collections
import functools
import logging

import numpy
import pytest

from sgraph.runtime import opaque_state
from sgraph.runtime.guards import Snapshot


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ({1}, lambda x: (x.clear(), x.add(1.0))),
        (collections.deque([1, 2]), lambda x: x.rotate()),
        (array.array("f", [1]), lambda x: x.append(2)),
        (numpy.random.default_rng(0), lambda x: x.random()),
        (numpy.random.RandomState(0), lambda x: x.random()),
        (iter("ab"), next),
    ],
)
def test_a_change_is_noticed(value, change):
    snapshot = Snapshot()
    opaque_state.parts(snapshot, value, "value")
    snapshot.finish()
    assert not list(snapshot.changes())
    change(value)
    assert [change.label for change in snapshot.changes()] == ["value"]


def test_only_the_functions_in_a_librarys_object_are_followed():
    def function():
        pass

    assert opaque_state.parts(Snapshot(), functools.cache(function), "").count(function) == 1
    assert opaque_state.parts(Snapshot(), logging.getLogger(), "") == []
