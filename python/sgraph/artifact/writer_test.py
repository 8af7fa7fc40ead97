import json

import numpy

import sgraph as sg
import sgraph.numpy as np
from tests.artifact_files import members, without_folders

WEIGHTS = numpy.arange(6000, dtype="float32").reshape(60, 100)


def test_entries_share_their_constants_and_equal_members(tmp_path):
    def graph(rows):
        return sg.trace(lambda x: x @ WEIGHTS.T, sg.f32[rows, 100])

    sg.export({"prefill": graph(8), "decode": graph(1)}, tmp_path / "a")
    contents = members(tmp_path / "a")
    manifest = json.loads(contents["manifest.json"])
    assert contents["constants.bin"] == WEIGHTS.T.tobytes()
    assert [entry["name"] for entry in manifest["entries"]] == ["prefill", "decode"]
    assert [entry["trees"] for entry in manifest["entries"]] == ["0/trees.json"] * 2


def test_each_module_says_what_it_needs(tmp_path):
    def f(x):
        x = sg.debug.print(sg.debug.check(x, x[0] > 0, "too small"))
        return sg.fori_loop(0, 2, lambda i, x: np.sin(x) / WEIGHTS[0], x)

    graph = sg.trace(f, sg.f32[100])
    sg.export(graph, tmp_path / "a", target=["cuda", "cpu"])
    contents = members(tmp_path / "a")
    modules = json.loads(contents["manifest.json"])["entries"][0]["modules"]
    assert [module["target"] for module in modules] == ["cuda", "cpu", "portable"]
    for module in modules:
        assert contents[module["member"]].decode() == without_folders(
            sg.lower(graph, target=module["target"])
        )
        assert module["xla_flags"] == sg.Target(module["target"]).xla_flags
        assert module["foreign_calls"] == ["sgraph.print"] and module["has_loops"]
        assert module["constants"] == [0] and "too small" in module["failures"][0]
