"""Each case gives a function of one number, and a change to something that it reads."""

import abc
import argparse
import collections
import contextlib
import dataclasses
import enum
import functools
import gc
import logging
import os
import sys
import threading
import types
import weakref

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.runtime import reachable

pytestmark = pytest.mark.filterwarnings("error:jit will not notice")
RATE = 1.0
CASES = []
ONE = numpy.float32(1)


def case(function):
    CASES.append(function)
    return function


def holds_after(function, change):
    snapshot = reachable.take_snapshot(function, [ONE], {}, sg.tree.structure(()))
    assert snapshot.guards.hold()
    change()
    return snapshot.guards.hold()


def setter(holder, name, value=2.0):
    return lambda: setattr(holder, name, value)


def item_setter(holder, key, value=2.0):
    return lambda: holder.__setitem__(key, value)


def new_rate():
    global RATE
    RATE += 1


def scaled(x):
    return x * RATE


class Model:
    shared = 1.0

    def __init__(self):
        self.rate, self.steps = 1.0, 0

    def __call__(self, x):
        return x * self.rate

    def __getitem__(self, index):
        return self.rate

    def apply(self, x):
        return self.inner(x) * self.shared

    def inner(self, x):
        return x * self.rate

    @property
    def doubled(self):
        return 2 * self.rate

    @functools.cached_property
    def cached(self):
        return self.rate

    @classmethod
    def of_class(cls, x):
        return x * cls.shared

    @staticmethod
    def alone(x):
        return scaled(x)

    partly = functools.partialmethod(inner)


def with_decorator(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@contextlib.contextmanager
def rate_in_use():
    yield RATE


def in_a_block(x):
    with rate_in_use() as rate:
        return x * rate


def using(value, use):
    return lambda x: use(value, x)


def custom_rule():
    identity = sg.custom_vjp(lambda x: x)
    identity.defvjp(lambda x: (x, None), lambda _, g: (scaled(g),))
    return sg.grad(identity)


@pytest.mark.parametrize(
    "function",
    [
        scaled,
        lambda x: scaled(x),
        lambda x: sum(scaled(x) for _ in range(2)),
        lambda x: [y * RATE for y in (x,)].pop(),
        lambda x, f=scaled: f(x),
        lambda x, *, f=scaled: f(x),
        lambda x: x * globals()["RATE"],
        lambda x: Model.alone(x),
        lambda x: Model().alone(x),
        lambda x: sg.cond(x > 0, scaled, np.sin, x),
        functools.partial(lambda f, x: f(x), scaled),
        functools.partial(lambda x, f: f(x), f=scaled),
        functools.singledispatch(scaled),
        with_decorator(scaled),
        in_a_block,
        sg.grad(scaled),
        sg.remat(scaled),
        sg.jit(scaled),
        using(sg.jit(scaled), lambda f, x: f(x)),
        using(sg.vmap(sg.jacfwd(scaled)), lambda f, x: f(x[None])[0]),
        using(sg.jvp(scaled), lambda f, x: f((x,), (x,))[1]),
        using(np.vectorize(scaled), lambda f, x: f(x)),
        lambda x, table={"f": [scaled]}: next(iter(table.values()))[0](x),
        using(sg.optim.sgd(lambda step: RATE), lambda o, x: o.update(x, o.init(x), x)[0]),
        custom_rule(),
    ],
)
def test_a_global_is_seen_through_any_helper(function):
    jitted = sg.jit(function)
    before = float(jitted(ONE))
    new_rate()
    assert float(jitted(ONE)) == float(sg.compile(sg.trace(function, ONE))(ONE)) != before


@case
def cell():
    rate = 1.0

    def change():
        nonlocal rate
        rate = 2.0

    return lambda x: x * rate, change


@case
def default():
    def f(x, rate=1.0):
        return x * rate

    return f, setter(f, "__defaults__", (2.0,))


@case
def keyword_default():
    def f(x, *, rate=1.0):
        return x * rate

    return f, item_setter(f.__kwdefaults__, "rate")


@case
def reloaded_code():
    def f(x):
        return x

    return f, setter(f, "__code__", (lambda x: 2 * x).__code__)


@case
def attribute_of_a_function():
    def f(x):
        return x * f.rate

    f.rate = 1.0
    return f, setter(f, "rate")


@case
def slots_and_a_chain():
    @dataclasses.dataclass(slots=True)
    class Config:
        inner: object

    config = Config([argparse.Namespace(rate=1.0)])
    return lambda x: x * config.inner[-1].rate, setter(config.inner[0], "rate")


@case
def either_of_two():
    a, b = Model(), Model()
    return lambda x: x * (a if x.ndim == 0 else b).rate, setter(a, "rate")


@case
def class_attribute():
    class Own(Model):
        pass

    return Own().apply, setter(Own, "shared")


@case
def class_method():
    class Own(Model):
        pass

    return lambda x: Own.of_class(x), setter(Own, "shared")


@case
def overridden_on_the_instance():
    model = Model()
    return model.apply, setter(model, "inner", lambda x: 2 * x)


@case
def through_super():
    class Own(Model, abc.ABC):
        def inner(self, x):
            return super().inner(x) + 1

    model = Own()
    return model.apply, setter(model, "rate")


@case
def fallback():
    class Config:
        def __getattr__(self, name):
            return values[name]

    values, config = {"rate": 1.0}, Config()
    return lambda x: x * config.rate, item_setter(values, "rate")


@case
def descriptor():
    class Setting:
        value = 1.0

        def __get__(self, instance, owner):
            return self.value

    setting = Setting()
    config = type("Config", (), {"rate": setting})()
    return lambda x: x * config.rate, setter(setting, "value")


@case
def attribute_that_appears():
    config = Model()
    return lambda x: x * getattr(config, "extra", 1.0), setter(config, "extra")


@case
def local_to_a_thread():
    local = threading.local()
    local.rate = 1.0
    return lambda x: x * local.rate, setter(local, "rate")


@case
def member_of_an_enum():
    mode = enum.Enum("Mode", "TRAIN TEST")
    state = [mode.TRAIN]
    return lambda x: x * (state[0] is mode.TRAIN), item_setter(state, 0, mode.TEST)


@case
def module():
    config = types.ModuleType("settings")
    exec("rate = 1.0\ndef scale(x): return x * rate", vars(config))
    return lambda x: config.scale(x), setter(config, "rate")


@case
def key_that_appears():
    config = {}
    return lambda x: x * config.get("rate", 1.0), item_setter(config, "rate")


@case
def order_of_a_dict():
    config = collections.OrderedDict(a=1.0, b=2.0)
    return lambda x: x * next(iter(config.values())), lambda: config.move_to_end("a")


@case
def length():
    layers = [0]
    return lambda x: x * len(layers), lambda: layers.append(0)


@case
def member_of_a_set():
    frozen = {"a"}
    return lambda x: x * ("b" in frozen), lambda: frozen.add("b")


@case
def library_layer():
    layer = sg.nn.Linear(numpy.ones((1, 1), "float32"), None)
    return lambda x: layer(x[None])[0], lambda: layer.weight.fill(2)


@case
def array_read_by_numpy():
    base = numpy.ones((3, 4))
    view = base[::2, ::-3]
    view.flags.writeable = False
    return lambda x: x * float(view.sum()), item_setter(base, (2, 0))


@case
def array_that_is_resized():
    array = numpy.ones(4)
    return lambda x: x * array.shape[0], lambda: array.resize((2, 2))


@case
def other_librarys_array():
    class Column:
        __module__ = "array"
        shape, values = (1,), numpy.ones(1)

        def __array__(self, dtype=None, copy=None):
            return self.values

    column = Column()
    return lambda x: x * numpy.asarray(column)[0], item_setter(column.values, 0)


def container_case(make, key):
    def build():
        values = make()
        return lambda x: x * values[key], item_setter(values, key, 2)

    return build


def model_case(use):
    def build():
        model = Model()
        return use(model), setter(model, "rate")

    return build


CASES += [
    container_case(lambda: [1, 1], 1),
    container_case(lambda: {"a": 1}, "a"),
    container_case(lambda: collections.defaultdict(int), "a"),
    container_case(lambda: collections.deque([1]), 0),
    container_case(lambda: collections.UserDict(a=1), "a"),
    container_case(lambda: collections.ChainMap({"a": 1}), "a"),
    container_case(lambda: bytearray(1), 0),
    container_case(lambda: numpy.ones(2, object), 0),
    model_case(lambda m: m),
    model_case(lambda m: using(weakref.proxy(m), lambda proxy, x: proxy.apply(x))),
    model_case(lambda m: functools.partial(lambda proxy, x: x * proxy.rate, weakref.proxy(m))),
    model_case(lambda m: m.apply),
    model_case(lambda m: m.partly),
    model_case(lambda m: sg.grad(m.apply)),
    model_case(lambda m: lambda x: m(x)),
    model_case(lambda m: lambda x: x * m[0]),
    model_case(lambda m: lambda x: x * m.doubled),
    model_case(lambda m: lambda x: x * vars(m)["rate"]),
    model_case(lambda m: lambda x, name="rate": x * getattr(m, name)),
    model_case(lambda m: lambda x: (lambda o, name: x * getattr(o, name))(m, "rate")),
    model_case(lambda m: lambda x: sum(layer.inner(x) for layer in [m])),
    model_case(lambda m: lambda x, both=({"m": m},): x * next(iter(both[0].values())).rate),
    model_case(lambda m: using(weakref.ref(m), lambda held, x: x * held().rate)),
]


@pytest.mark.parametrize("build", CASES, ids=lambda build: build.__name__)
def test_a_change_is_seen(build):
    function, change = build()
    jitted = sg.jit(function)
    before = [float(jitted(ONE)) for _ in range(2)]
    change()
    want = float(sg.compile(sg.trace(function, ONE))(ONE))
    assert [float(jitted(ONE)) for _ in range(2)] == [want, want] != before


def test_a_module_that_is_imported_in_the_function(monkeypatch):
    module = types.ModuleType("late_settings")
    module.rate = 1.0
    monkeypatch.setitem(sys.modules, "late_settings", module)

    exec("def f(x):\n from late_settings import rate\n return x * rate", scope := {})
    assert not holds_after(scope["f"], setter(module, "rate"))


def test_an_environment_variable(monkeypatch):
    assert not holds_after(
        lambda x: x * float(os.environ.get("SCALE_IN_TEST", "1")),
        lambda: monkeypatch.setenv("SCALE_IN_TEST", "2"),
    )


def test_a_cached_property_is_watched_from_the_first_call():
    model, traces = Model(), []
    jitted = sg.jit(lambda x: traces.append(1) or x * model.cached)
    assert [float(jitted(ONE)) for _ in range(2)] == [1, 1] and len(traces) == 1
    model.cached = 3.0
    assert float(jitted(ONE)) == 3


def test_what_it_does_not_read_may_change():
    model, config, data = Model(), {"rate": 1.0, "step": 0}, numpy.zeros(3)
    logger = logging.getLogger(__name__)

    def f(state):
        print("tracing at", config["step"], f"{model.steps}")
        logger.debug("step %d", model.steps)
        return model.apply(state.steps) * config["rate"] * config.get("rate") / len(data)

    def change():
        model.steps, config["step"], config["new"], data[0] = 1, 1, 1, 1

    assert holds_after(f, change)


def test_static_arguments_and_fields_and_the_classes_of_arguments():
    @dataclasses.dataclass
    class Layer:
        weight: object
        config: object = sg.tree.static()
        gain = 1.0

        def __call__(self):
            return scaled(self.weight) * self.gain * self.config.rate

    first, second = Model(), Model()
    jitted = sg.jit(lambda layer, model: model(layer()), static=1)
    for change in [
        int,
        setter(first, "rate"),
        setter(second, "rate"),
        setter(Layer, "gain"),
        new_rate,
    ]:
        change()
        layer = Layer(ONE, first)
        assert float(jitted(layer, second)) == float(jitted(layer, model=second)) == second(layer())


def test_a_static_dataclass_whose_hash_changes():
    @dataclasses.dataclass(unsafe_hash=True)
    class Config:
        rate: float
        gain = 1

    jitted, config = sg.jit(lambda x, c: x * c.rate * c.gain, static=1), Config(1.0)
    assert float(jitted(ONE, config)) == 1
    config.rate = 2.0
    assert [float(jitted(ONE, c)) for c in (config, Config(1.0), Config(2.0))] == [2, 1, 2]
    other = Config(2.0)
    other.gain = 3
    assert float(jitted(ONE, other)) == 6


def test_too_many_objects_and_one_that_fails_give_a_warning(monkeypatch):
    class Proxy:
        @property
        def __dict__(self):
            raise RuntimeError("not connected")

    proxy, many = Proxy(), [[i] for i in range(100)]
    with pytest.warns(UserWarning, match="will not notice.*not connected"):
        assert float(sg.jit(lambda x: x * bool(proxy))(ONE)) == 1
    monkeypatch.setattr(reachable, "_MOST_FACTS", 50)
    with pytest.warns(UserWarning, match="beyond the nearest 50"):
        assert float(sg.jit(lambda x: x * max(many)[0])(ONE)) == 99


def test_a_cycle_through_a_guard_is_collected():
    model = Model()
    model.step = sg.jit(model.apply)
    model.step(ONE)
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None
