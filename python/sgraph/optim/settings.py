"""Checks of the numbers that configure optimizers and schedules."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, ShapeError, TypeMismatchError
from sgraph.core.tracer import Tracer
from sgraph.core.types import as_integer
from sgraph.core.values import as_tracer, convert, weaken
from sgraph.ops.argument_checks import checked
from sgraph.primitives.type_checks import REALS

Setting: TypeAlias = Any
"""A real scalar: a Python number, or a traced one."""
Schedule: TypeAlias = Callable[[Any], Any]
"""From the number of updates made so far to a learning rate."""


def setting(value: Setting, name: str, below: float = math.inf) -> float | Tracer:
    """`value` as a weak float, which must be in [0, `below`).

    Being weak, arithmetic on settings has 64 bits, and never changes a parameter's dtype.
    """
    x = _weak_float(value, name, below)
    if not isinstance(x, Tracer):
        return x
    # A traced limit can be turned off only by making it infinite.
    holds = lambda x: x >= 0 if below == math.inf else (x >= 0) & (x < below)
    return checked(x, holds, x, expected=f"{name}: expected a number in [0, {below})")


def _weak_float(value: Setting, name: str, below: float = math.inf) -> float | Tracer:
    if isinstance(value, numpy.generic | numpy.ndarray) and not value.shape:
        value = value.item()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if not 0 <= value < below:
            raise ArgumentError(f"{name}: expected a number in [0, {below}), got {value}")
        return float(dtypes.cast_scalar(value, dtypes.F64).real)
    if value is None or isinstance(value, str) or callable(value):
        raise TypeMismatchError(f"{name}: expected a number, got {type(value).__name__}")
    x = as_tracer(value, name)
    REALS.check(name, x.type)
    if x.shape:
        raise ShapeError(f"{name}: expected a scalar, got {x.type}. To try many, use sg.vmap.")
    return weaken(convert(x, dtypes.F64))


def is_zero(value: float | Tracer) -> bool:
    """Whether a setting is known to be zero, so that its term can be left out."""
    return not isinstance(value, Tracer) and value == 0


def count(value: Any, name: str, least: int = 1) -> int:
    """A number of steps, which is known while tracing."""
    number, most = as_integer(value, name), dtypes.integer_range(dtypes.I32)[1]
    if not least <= number <= most:
        raise ArgumentError(f"{name}: expected an integer from {least} to {most}, got {number}")
    return number


def schedule(rate: Setting | Schedule, name: str) -> Callable[[Any], float | Tracer]:
    """A constant or a schedule, as a schedule whose results have a checked type."""
    if callable(rate):
        return lambda step: _weak_float(rate(step), f"the result of {name}")
    constant = setting(rate, name)
    return lambda step: constant
