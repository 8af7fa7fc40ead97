"""Matrices and table rows for the tests of linear algebra."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import pytest

import sgraph.numpy as np
from tests.op_table import A, Case, Op
from tests.oracles import WITH_KERNELS, WITHOUT_KERNELS, Array, import_torch

WIDE = ["float64", "complex128"]
by_each_method = pytest.mark.parametrize(
    "target", [WITH_KERNELS, WITHOUT_KERNELS], ids=["lapack", "expansion"]
)


def adjoint(a: Any) -> Any:
    """For an array of any of the three libraries."""
    return a.mT.conj()


def regular(*shape: int) -> A:
    """Well-conditioned matrices whose large elements are off the diagonal: they need pivoting."""
    return A(*shape, low=-1, high=1, make=lambda x: x + 4 * numpy.eye(shape[-2], shape[-1])[::-1])


def gaussian(*shape: int, dtype: str = "float64", seed: int = 0) -> Array:
    real, imaginary = numpy.random.default_rng(seed).normal(size=(2, *shape))
    return numpy.asarray(real + 1j * imaginary if "complex" in dtype else real, dtype)


def hilbert(n: int) -> Array:
    return 1 / (1 + numpy.arange(n)[:, None] + numpy.arange(n))


def row(
    name: str,
    cases: Sequence[Case],
    use: Callable[..., Any] | None = None,
    dtypes: Sequence[str] = ("float64",),
    **options: Any,
) -> Op:
    """The row of `linalg.<name>`, or of `use(that function, *args)`, in each library."""

    def through(library: Callable[[], Any]) -> Callable[..., Any]:
        def apply(*args: Any, **kwargs: Any) -> Any:
            function = getattr(library().linalg, name)
            return use(function, *args, **kwargs) if use else function(*args, **kwargs)

        return apply

    defaults: dict[str, Any] = {
        "reference": through(lambda: numpy),
        "torch": through(import_torch),
        "tolerance": 8,
    }
    function = functools.wraps(getattr(np.linalg, name))(through(lambda: np))
    return Op(function, cases, dtypes=dtypes, name=name, **(defaults | options))


def assert_small(error: Any, bound: float) -> None:
    """NaN fails."""
    assert abs(error).max(initial=0) <= bound


def assert_orthonormal(columns: Array, bound: float = 1e-14) -> None:
    assert_small(adjoint(columns) @ columns - numpy.eye(columns.shape[-1]), bound)
