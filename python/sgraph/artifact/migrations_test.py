import json

import sgraph as sg
import sgraph.numpy as np
from sgraph.artifact import graph_codec, migrations
from tests.artifact_files import without_folders


def test_the_products_of_version_1_have_the_highest_precision():
    graph = sg.trace(lambda x: (np.dot(x, x), sg.ops.conv(x, x)), sg.f32[2, 2, 2])
    stored = json.loads(json.dumps(graph_codec.Encoder().encode(graph)))
    assert stored.pop("vocabulary") == migrations.VOCABULARY
    equations = [equation for inner in stored["graphs"] for equation in inner["equations"]]
    assert [e[3].pop("precision") for e in equations if "precision" in e[3]] == ["highest"] * 2
    assert sg.lower(graph_codec.decode(stored, [])) == without_folders(sg.lower(graph))


def test_todays_graphs_get_nothing():
    assert migrations.added_parameters(migrations.VOCABULARY, "conv") == {}


def test_a_message_of_version_1_loses_its_place():
    capture = ", which f captured, has a NaN: f32[]"
    for old, new in [
        ("two\n    lines\n  at /a b/m.py:3 in <lambda>\n    x  # remark", "two\n    lines"),
        ("a/b\n  at <stdin>:1 in f", "a/b"),
        (f"the value made at /a b/m.py:3{capture}", f"the value made at m.py:3{capture}"),
        (f"w (f32[], traced at /a/m.py:3){capture}", f"w (f32[], traced at m.py:3){capture}"),
    ]:
        assert migrations.check_parameters(old) == {"message": new}
    old = "made a NaN\n  at /a/m.py:3 in f\n    log(x)\nA hint."
    assert migrations.check_parameters(old) == {"message": "made a NaN", "hint": "A hint."}
