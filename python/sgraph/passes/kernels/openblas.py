"""Finds OpenBLAS, which the kernels of `cpu/blas` and `cpu/lapack` call."""

import functools
import importlib.util
import os

MAX_SIZE = 2**31 - 1
"""Of any axis, stride or working array."""


@functools.cache
def library_path() -> str | None:
    """None if it is not installed. Importing its package would load it, and start its threads."""
    try:
        spec = importlib.util.find_spec("scipy_openblas32")
    except (ImportError, ValueError):
        return None
    folders = (spec and spec.submodule_search_locations) or ()
    paths = (os.path.join(folder, "lib", "libscipy_openblas.so") for folder in folders)
    return next((os.path.abspath(path) for path in paths if os.path.exists(path)), None)
