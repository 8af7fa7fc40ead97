import collections
import dataclasses
import functools
import pickle

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.core.static_values import Static

X = numpy.float32(2)


@dataclasses.dataclass
class Model:
    weight: object
    gain = 1

    @functools.cached_property
    def squared(self):
        return self.weight**2


@dataclasses.dataclass(slots=True)
class Slotted:
    weight: object


class MoreSlots(Slotted):
    __slots__ = ("gain",)


class Point(collections.namedtuple("Point", "weight")):
    gain = 1


def test_values_that_trace_differently_differ_at_any_depth():
    numbers = [1, 1.0, True, 0.0, -0.0, numpy.float32(1), numpy.float64(1), float("nan")]
    values = [
        wrap(x)
        for x in numbers
        for wrap in (lambda x: x, lambda x: ((x,),), lambda x: frozenset([x]))
    ]
    statics = {Static(value, "") for value in values * 2}
    assert len(statics) == len(values) and pickle.loads(pickle.dumps(statics)) == statics


@pytest.mark.parametrize("cls", [Model, MoreSlots, Point])
def test_an_attribute_that_is_no_field_keeps_its_value(cls):
    jitted = sg.jit(lambda m: (sg.grad(lambda m: m.weight * np.sum(getattr(m, "gain", 1)))(m), m))
    model = cls(X)
    for gain in [None, None, 3, 3, [1, 3], 3.5]:
        if gain is not None:
            model.gain = gain
        gradient, same = jitted(model)
        assert float(gradient.weight) == numpy.sum(gain or 1)
        assert repr(getattr(same, "gain", 1)) == repr(gain or 1)
    assert sg.tree.leaves(model) == [X] and sg.tree.map(max, model, cls(X)).gain == 3.5


def test_a_list_that_is_changed_in_place_is_seen():
    model, jitted = Model(X), sg.jit(lambda m: m.weight * sum(m.gain))
    model.gain = [1]
    assert float(jitted(model)) == 2
    model.gain.append(2)
    assert float(jitted(model)) == 6


def test_a_cached_property_follows_the_new_leaves():
    model = Model(X)
    assert model.squared == 4 and float(sg.jit(sg.grad(lambda m: m.squared))(model).weight) == 4


@pytest.mark.parametrize(
    "make", [lambda m: numpy.ones(()), lambda m: [np.ones(())], lambda m: lambda: m.weight]
)
def test_what_would_be_out_of_date_raises_if_it_is_used(make):
    model = Model(X)
    model.gain = make(model)
    assert float(sg.jit(lambda m: m.weight)(model)) == 2
    for use in [
        lambda g: X * g,
        lambda g: np.ones(()) * g,
        np.sum,
        bool,
        lambda g: np.ones(()) == g,
        lambda g: g.T,
        lambda g: g(),
    ]:
        with pytest.raises(sg.TypeMismatchError, match=r"Model\.gain is no field"):
            sg.jit(lambda m, use=use: use(m.gain))(model)
