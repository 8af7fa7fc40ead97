import json
import sys
import types

import numpy

import sgraph as sg
from sgraph.runtime.user_code import is_user_class, is_user_module


def test_libraries_are_not_the_users():
    assert not any(is_user_module(vars(module)) for module in (sg, sg.nn, numpy, json, sys))
    assert not any(map(is_user_class, (dict, sg.Graph, numpy.ndarray, json.JSONDecoder)))


def test_scripts_and_tests_are():
    class Own:
        pass

    assert is_user_module(globals()) and is_user_class(Own)
    assert is_user_module({}) and is_user_module({"__name__": "__main__"})
    assert is_user_module({"__name__": "statistics", "__file__": "/project/statistics.py"})


def test_an_installed_package_is_once_it_uses_sgraph(monkeypatch):
    settings = {"__name__": "models.settings", "__file__": "/site-packages/models/settings.py"}
    assert not is_user_module(settings)
    layers = types.ModuleType("models.layers")
    layers.sg = sg
    monkeypatch.setitem(sys.modules, "models.layers", layers)
    assert is_user_module(settings)
