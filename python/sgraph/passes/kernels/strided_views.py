"""Sees through transposes, reshapes and reversals, for kernels that take arrays with strides."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape
from sgraph.primitives.layout import reshape_p, rev_p, transpose_p

_Run: TypeAlias = tuple[int, int]
"""A size and a stride. An axis that a reshape has merged may consist of several."""
_Axes: TypeAlias = list[list[_Run]]

_FARTHEST = 8


def row_major(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _reshaped(axes: Iterable[Sequence[_Run]], shape: Shape) -> _Axes | None:
    """None if a new axis would end in the midst of a run's row."""
    runs: list[_Run] = []
    for size, stride in (run for axis in axes for run in axis if run[0] > 1):
        if runs and runs[-1][1] == size * stride:
            size *= runs.pop()[0]
        runs.append((size, stride))
    result: _Axes = [[] for _ in shape]
    for axis, wanted in zip(result[::-1], shape[::-1]):
        while wanted > 1:
            size, stride = runs.pop()
            if size % (taken := min(size, wanted)) or wanted % taken:
                return None
            if taken < size:
                runs.append((size // taken, stride * taken))
            axis.insert(0, (taken, stride))
            wanted //= taken
    return result


def _strides(source: Tracer, steps: Sequence[Tracer], shape: Shape) -> Shape | None:
    axes = [[run] for run in zip(source.shape, row_major(source.shape))]
    for step in steps:
        if step.primitive is transpose_p:
            axes = [axes[axis] for axis in step.params["permutation"]]
        elif step.primitive is rev_p:
            for axis in step.params["axes"]:
                axes[axis] = [(size, -stride) for size, stride in axes[axis]]
        elif (reshaped := _reshaped(axes, step.shape)) is None:
            return None
        else:
            axes = reshaped
    final = _reshaped(axes, shape)
    if final is None or any(len(runs) > 1 for runs in final):
        return None
    return tuple(runs[0][1] if runs else 0 for runs in final)


def strided_view(
    x: Tracer, shape: Shape, stops: Callable[[Tracer], bool] = lambda x: False
) -> tuple[Tracer, Shape]:
    """The earliest array that has the elements of `x.reshape(shape)` at fixed strides, and those.

    `x` is not empty. A reversed axis has a negative stride, and one of size 1 has 0. The search
    goes no further than a value for which `stops` is true.
    """
    chain = [x]
    while x.primitive in (transpose_p, reshape_p, rev_p) and len(chain) <= _FARTHEST:
        if stops(x):
            break
        chain.insert(0, x := x.operands[0])
    views = ((y, _strides(y, chain[i + 1 :], shape)) for i, y in enumerate(chain))
    return next((y, strides) for y, strides in views if strides is not None)
