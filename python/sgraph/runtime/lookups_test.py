import collections

import numpy

from sgraph.runtime import lookups
from sgraph.runtime.code_reads import Access, Step
from sgraph.runtime.guards import MISSING, Snapshot


class Config:
    rate = 1.0

    @property
    def fails(self):
        raise AssertionError

    def __getattr__(self, name):
        raise AssertionError


def look_up(value, access, key=None):
    return lookups.look_up(Snapshot(), value, Step(access, key), "value")


def test_no_code_of_the_users_runs():
    config = Config()
    assert look_up(config, Access.ATTRIBUTE, "rate") == 1
    assert look_up(config, Access.ATTRIBUTE, "fails") == lookups.Computed(Config.fails.fget)
    assert look_up(config, Access.ATTRIBUTE, "other") is lookups.ANY_ATTRIBUTE


def test_items():
    assert look_up({"a": 2}, Access.GET, "a") == look_up([1, 2], Access.ITEM, -1) == 2
    assert look_up({}, Access.ITEM, "a") is MISSING
    made_on_use = collections.defaultdict(list)
    assert look_up(made_on_use, Access.ITEM, "a") is lookups.WHOLE and not made_on_use
    assert look_up((1,), Access.ITEM, 1) is look_up(numpy.ones(1), Access.ITEM, 0) is lookups.WHOLE


def test_appending_reads_nothing_but_popping_does():
    assert look_up([], Access.ATTRIBUTE, "append") is MISSING
    assert look_up([], Access.ATTRIBUTE, "pop") is lookups.WHOLE
