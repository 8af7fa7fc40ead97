import json

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.artifact import graph_codec
from tests.artifact_files import without_folders


def stored(graph):
    encoder = graph_codec.Encoder()
    return json.loads(json.dumps(encoder.encode(graph))), encoder.constants


@sg.custom_jvp
def exp(x):
    return np.exp(x)


exp.defjvp(lambda primals, tangents: (exp(*primals), 2 * exp(*primals) * tangents[0]))


def test_nested_graphs_rules_and_locations_come_back_and_stay_shared():
    inner = sg.trace(lambda x: x * numpy.arange(3.0), sg.f64[3])

    def f(x):
        x = sg.cond(x[0] > 0, inner, sg.remat(np.sin), inner(x))
        return sg.scan(lambda total, row: (total + row, None), 0.0, sg.vmap(exp)(x))[0]

    graph = sg.trace(f, sg.f64[3])
    again = graph_codec.decode(*stored(graph))
    assert sg.lower(again) == without_folders(sg.lower(graph))
    assert len({without_folders(sg.lower(sg.hessian(each))) for each in (again, graph)}) == 1


def users_primitive(name):
    primitive = sg.Primitive(name)
    sg.rules.abstract_eval[primitive] = lambda x, **_: x
    sg.rules.lowering[primitive] = lambda builder, out, x, **_: x
    return primitive


def test_a_users_primitive_is_found_by_name_and_never_passes_for_a_builtin():
    mine = users_primitive("sin")
    again = graph_codec.decode(*stored(sg.trace(lambda x: np.sin(mine(x, k=[1.5])), sg.f32[2])))
    assert [e.primitive is mine for e in again.equations] == [True, False]
    assert again.equations[0].params == {"k": [1.5]}


def test_a_parameter_that_is_not_plain_makes_its_equation_refuse():
    mine = users_primitive("holder")
    again = graph_codec.decode(*stored(sg.trace(lambda x: mine(x, held=object()), sg.f32[2])))
    with pytest.raises(sg.RuleError, match="'holder'.* parameter of the class object"):
        sg.lower(again)


def test_nesting_has_a_limit():
    text, _ = stored(sg.trace(lambda x: sg.trace(np.sin, x)(x), sg.f32[()]))
    for depth in range(1, 101):
        text["graphs"].append(json.loads(json.dumps(text["graphs"][1])))
        text["graphs"][-1]["equations"][0][3]["call_graph"] = {"graph": depth}
    with pytest.raises(sg.FormatError, match="at most 100 deep"):
        graph_codec.decode(text, [])
