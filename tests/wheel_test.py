"""The wheel works with its declared dependencies alone. //tools:check_install tries pip itself."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools import check_install

REQUIRED = ("numpy", "ml_dtypes", "scipy_openblas32", "xla_plugins")
WITH_OPENBLAS = """
import pathlib
import sgraph as sg
import sgraph.numpy as np

loaded = lambda: "/scipy_openblas32/" in pathlib.Path("/proc/self/maps").read_text()
total = sg.jit(np.sum)(np.ones(3))
print(loaded(), sg.jit(np.linalg.det)(np.eye(40) * float(total) / 3).numpy(), loaded())
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = Path("wheel").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def output(code, folder):
    path = [entry for entry in sys.path if any(Path(entry, name).is_dir() for name in REQUIRED)]
    result = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env={"PYTHONPATH": os.pathsep.join([".", *path]), "SGRAPH_CACHE": "off"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_it_has_types_and_licences_but_no_tests(folder):
    assert (folder / "sgraph/py.typed").exists() and not list(folder.rglob("*_test*"))
    licences = {file.name for file in folder.glob("*.dist-info/licenses/*")}
    assert {"LICENSE", "highway.txt", "openblas.txt"} <= licences


def test_the_readme_example_runs(folder):
    readme = Path("README.md").read_text()
    printed = output(check_install.readme_example(readme), folder)
    assert printed and printed in readme


def test_openblas_is_opened_at_first_use_and_may_be_missing(folder):
    assert output(WITH_OPENBLAS, folder) == "False 1.0 True\n"
    hidden = "import sys; sys.modules['scipy_openblas32'] = None"
    assert output(hidden + WITH_OPENBLAS, folder) == "False 1.0 False\n"
