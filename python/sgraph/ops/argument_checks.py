"""Checks of the values of arguments: while tracing if they are known then, and else at run time."""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import NDArray

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, OutOfRangeError
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert_p, widen
from sgraph.ops.index_operands import known_extremes, known_values
from sgraph.ops.operands import finish
from sgraph.primitives.creation import iota_p
from sgraph.primitives.preconditions import require, require_range
from sgraph.primitives.type_checks import listed

_MOST_SHOWN = 8
_LONGEST_RANGE = 2**16


def _known(x: Tracer) -> NDArray[Any] | None:
    """`known_values`, also of an `arange`, and after rounding to another precision."""
    x = widen(x)
    if x.primitive is iota_p and x.ndim == 1 and x.size <= _LONGEST_RANGE:
        return numpy.arange(x.size).astype(x.dtype)
    if x.primitive is convert_p and x.dtype in dtypes.INEXACT:
        source = _known(x.operands[0])
        return None if source is None else source.astype(x.dtype)
    return known_values(x)


def _shown(values: NDArray[Any]) -> str:
    return " ".join(numpy.array2string(values, separator=", ", threshold=_MOST_SHOWN).split())


def checked(
    result: Tracer, holds: Callable[..., Any], *arguments: Tracer, expected: str, advice: str = ""
) -> Tracer:
    """`result`, provided that `holds(*arguments)` is true throughout.

    Args:
      result: a program that uses neither it nor its derivative is not checked at run time.
      holds: gets NumPy arrays if all the arguments are known, and else tracers.
      *arguments: what it tests.
      expected: the start of the message, such as "bernoulli: expected p from 0 to 1".
      advice: its last sentence.
    """
    with numpy.errstate(all="ignore"):
        known = [values for values in map(_known, arguments) if values is not None]
        if len(known) == len(arguments):
            if numpy.all(holds(*known)):
                return result
            raise ArgumentError(f"{expected}, got {listed(map(_shown, known))}. {advice}".rstrip())
    message = f"{expected}. {advice}".rstrip()
    return finish(require(widen(result), holds(*arguments), message), result.weak)


def checked_range(x: Tracer, low: int, high: int, *, expected: str, advice: str = "") -> Tracer:
    """The integers `x`, provided that each is from `low` to `high`. See `checked`."""
    if not (extremes := known_extremes(x)):
        return require_range(x, low, high, f"{expected}. {advice}".rstrip())
    for value in extremes:
        if not low <= value <= high:
            raise OutOfRangeError(f"{expected}, got {value}. {advice}".rstrip())
    return x
