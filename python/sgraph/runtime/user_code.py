"""Tells the user's modules, whose variables jit watches, from libraries, which it does not."""

import functools
import glob
import os
import sys
import types
from collections.abc import Mapping
from typing import Any

_IMMUTABLE_TYPE = 1 << 8  # The flag of a class that is written in C.
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_own(module: str) -> bool:
    """Whether this is SGraph's module. Unit tests lie in its packages, but are its users."""
    return module.partition(".")[0] == "sgraph" and not module.endswith("_test")


def _comes_from_sgraph(value: object) -> bool:
    if issubclass(type(value), types.ModuleType):
        return is_own(str(object.__getattribute__(value, "__dict__").get("__name__")))
    return type(value) in (types.FunctionType, type) and is_own(str(value.__module__))


@functools.lru_cache(maxsize=256)
def _uses_sgraph(package: str, loaded_modules: int) -> bool:
    """The answer can change only when `loaded_modules` does."""
    return any(
        any(map(_comes_from_sgraph, list(object.__getattribute__(module, "__dict__").values())))
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == package and issubclass(type(module), types.ModuleType)
    )


@functools.cache
def _holds_packages(folder: str) -> bool:
    """Whether an installer has put packages there."""
    is_standard = os.path.basename(folder) in ("site-packages", "dist-packages")
    return is_standard or any(glob.iglob("*.dist-info", root_dir=folder or os.sep))


@functools.lru_cache(maxsize=4096)
def _is_users(name: str, file: str | None) -> bool | None:
    """None for an installed package."""
    package = name.partition(".")[0]
    if is_own(name) or package in ("numpy", "ml_dtypes"):
        return False
    if name == "__main__":
        return True
    if file is None:
        return package not in sys.stdlib_module_names
    folder = os.path.dirname(file)
    for _ in range(name.count(".") + os.path.basename(file).startswith("__init__.")):
        folder = os.path.dirname(folder)
    if _holds_packages(folder):
        return None
    return not (package in sys.stdlib_module_names and file.startswith(_STANDARD_LIBRARY))


def is_user_module(namespace: Mapping[str, Any]) -> bool:
    """Whether these globals are the user's. An installed package's are if it uses SGraph."""
    name, file = str(namespace.get("__name__")), namespace.get("__file__")
    known = _is_users(name, file if isinstance(file, str) else None)
    return _uses_sgraph(name.partition(".")[0], len(sys.modules)) if known is None else known


def is_user_class(cls: type) -> bool:
    if cls.__flags__ & _IMMUTABLE_TYPE:
        return False
    name = str(cls.__module__)
    return is_user_module(getattr(sys.modules.get(name), "__dict__", None) or {"__name__": name})
