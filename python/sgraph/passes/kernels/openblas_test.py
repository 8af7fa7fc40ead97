import os
import sys

import pytest

from sgraph.passes.kernels import openblas


def test_finds_the_library_without_importing_its_package() -> None:
    path = openblas.library_path()
    assert path and os.path.isabs(path) and os.path.isfile(path)
    assert "scipy_openblas32" not in sys.modules


def test_it_may_be_missing(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "scipy_openblas32", None)
    assert openblas.library_path.__wrapped__() is None
