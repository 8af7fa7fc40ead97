"""Finds the stored array behind a broadcast, a slice or a move of axes, to be read in place."""

import math
from typing import NamedTuple

from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.layout import reshape_p, transpose_p
from sgraph.primitives.slicing import slice_p

# Shorter runs are read faster from a copy that XLA makes.
_SHORTEST_RUN = 16
_DEEPEST = 16


class View(NamedTuple):
    base: Tracer
    offset: int
    shape: Shape
    strides: Shape
    """In elements of `base`."""

    @property
    def axes(self) -> tuple[tuple[int, int], ...]:
        """The fewest sizes and strides that give the same elements in the same order."""
        axes: list[tuple[int, int]] = []
        for size, stride in zip(self.shape, self.strides):
            if axes and axes[-1][1] == size * stride:
                axes[-1] = axes[-1][0] * size, stride
            elif size != 1:
                axes.append((size, stride))
        return tuple(axes) or ((1, 1),)


def _strides(shape: Shape) -> Shape:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


def _reshaped(view: View, shape: Shape) -> View | None:
    """None if an axis of `shape` would need two strides."""
    axes, strides = list(view.axes), []
    for size in reversed(shape):
        if size != 1 and axes[-1][0] == 1:
            axes.pop()
        length, stride = axes[-1]
        if length % size:
            return None
        strides.append(stride)
        axes[-1] = length // size, stride * size
    return view._replace(shape=shape, strides=tuple(strides[::-1]))


def _step(x: Tracer, view: View) -> View | None:
    """`x`, given its operand."""
    params = x.params
    if x.primitive is broadcast_p:
        placed = dict(zip(params["axes"], view.strides))
        return view._replace(
            shape=x.shape, strides=tuple([placed.get(a, 0) for a in range(x.ndim)])
        )
    if x.primitive is slice_p:
        offset = view.offset + sum(map(math.prod, zip(params["start"], view.strides)))
        steps = [step if size > 1 else 0 for step, size in zip(params["step"], x.shape)]
        return View(view.base, offset, x.shape, tuple(map(math.prod, zip(steps, view.strides))))
    if x.primitive is transpose_p:
        strides = tuple([view.strides[axis] for axis in params["permutation"]])
        moved = view._replace(shape=x.shape, strides=strides)
        size, stride = moved.axes[-1]
        return moved if stride <= 1 and size >= _SHORTEST_RUN else None
    return _reshaped(view, x.shape)


VIEWS = frozenset({broadcast_p, slice_p, transpose_p, reshape_p, stop_gradient_p})


def view_of(x: Tracer, depth: int = _DEEPEST) -> View:
    """Its base is `x` itself, if nothing better can be said."""
    if x.primitive in VIEWS and depth and (view := _step(x, view_of(x.operands[0], depth - 1))):
        return view
    return View(x, 0, x.shape, _strides(x.shape))
