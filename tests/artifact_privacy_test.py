"""An artifact holds no folder and no source text, yet its errors name a file and a line."""

import json
import os
import runpy
from pathlib import Path

import numpy
import pytest

import sgraph as sg
from sgraph import upgrade
from tests.artifact_files import members, seal

SOURCE = """
import sgraph as sg, sgraph.numpy as np
from sgraph import debug
def checked(x):
    return debug.check(x, x > 0, "negative")  # confidential
def root(x):
    return np.sqrt(x)  # confidential
def captures(x):
    y = np.log(x)  # confidential
    return debug.check_nans(lambda: y + 1)()
def in_loop(x):
    return sg.scan(lambda c, row: (c + checked(row), None), 0.0, x)[0]
def in_branch(x):
    return sg.vmap(lambda row: sg.cond(row < 5, checked, np.sin, row))(x)
FUNCTIONS = {
    "check": checked,
    "nan": debug.check_nans(root),
    "capture": captures,
    "gradient": sg.grad(sg.remat(in_loop)),
    "masked": in_branch,
}
"""
LINES = {"check": 5, "nan": 7, "capture": 9, "gradient": 5, "masked": 5}
BAD = numpy.float32([1, -1])


def traced(folder, name):
    folder.mkdir()
    (folder / "model.py").write_text(SOURCE)
    return sg.trace(runpy.run_path(str(folder / "model.py"))["FUNCTIONS"][name], BAD)


def failure(executable):
    with pytest.raises(sg.CheckError) as caught:
        executable(BAD).wait()
    return caught.value.message


@pytest.mark.parametrize("name", LINES)
def test_only_the_author_sees_the_folder_and_the_source(name, tmp_path, monkeypatch):
    graph, path = traced(tmp_path / "private folder", name), tmp_path / "a"
    own = failure(sg.compile(graph))
    assert f"\n  at {tmp_path}/private folder/model.py:{LINES[name]} in " in own
    source = f"\n    {SOURCE.splitlines()[LINES[name] - 1].strip()}"
    assert source in own

    sg.export(graph, path, target=["cpu", "cuda"])
    for secret in (b"private folder", b"confidential", os.fsencode(Path(__file__).parent) + b"/"):
        assert secret not in path.read_bytes()

    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text("unrelated\n" * 20)
    loaded = sg.load(path)
    message = failure(loaded)
    assert message == own.replace(f"{tmp_path}/private folder/", "").replace(source, "")
    assert failure(sg.compile(loaded.graph)) == message
    places = [e.location.describe() for e in loaded.graph.equations if e.location]
    assert places and "unrelated" not in str(places)
    for module in json.loads(members(path)["manifest.json"])["entries"][0]["modules"]:
        assert message in module["failures"]


def test_the_bytes_do_not_depend_on_the_folder(tmp_path):
    for name in "ab":
        sg.export(traced(tmp_path / name, "nan"), tmp_path / name / "model")
    assert (tmp_path / "a/model").read_bytes() == (tmp_path / "b/model").read_bytes()


@pytest.mark.parametrize("again", ["upgrade", "export"])
def test_a_file_of_version_1_loses_them_when_it_is_written_again(again, tmp_path):
    contents = {
        name: data.replace(b"sample.py", b"/home/author/sample.py").replace(
            b":15 in step", rb":15 in step\n    x = check(x)  # confidential"
        )
        for name, data in members(Path("tests/samples/version_1.sgraph")).items()
    }
    path = seal(tmp_path / "a", contents)
    assert b"confidential" in contents["graph.json"]
    if again == "upgrade":
        assert upgrade.main([str(path)]) == 0
    else:
        sg.export(sg.load(path).graph, path)
    assert b"author" not in path.read_bytes() and b"confidential" not in path.read_bytes()
    with pytest.raises(sg.CheckError) as caught:
        sg.load(path)({"total": BAD}, BAD)["total"].wait()
    assert caught.value.message == "x is negative\n  at sample.py:15 in step"
