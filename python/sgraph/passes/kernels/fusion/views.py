"""The views through which the fusion kernel reads its operands."""

import functools
from typing import NamedTuple

from sgraph.core import dtypes
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape
from sgraph.passes.kernels import views
from sgraph.primitives.gather import gather_p
from sgraph.primitives.layout import transpose_p

# For shorter runs, a kernel that transposes by tiles is faster.
_SHORTEST_RUN = 16
_WITHOUT_TRANSPOSES = views.MOVES - {transpose_p}


@functools.lru_cache(maxsize=1024)
def _merged_axes(shape: Shape, strides: Shape) -> tuple[tuple[int, int], ...]:
    axes: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides):
        if axes and axes[-1][1] == size * stride:
            axes[-1] = axes[-1][0] * size, stride
        elif size != 1:
            axes.append((size, stride))
    return tuple(axes) or ((1, 1),)


class View(NamedTuple):
    base: Tracer
    offset: int
    shape: Shape
    strides: Shape
    """In elements of `base`."""

    @property
    def axes(self) -> tuple[tuple[int, int], ...]:
        """The fewest sizes and strides that give the same elements in the same order."""
        return _merged_axes(self.shape, self.strides)

    @property
    def is_gathered_rows(self) -> bool:
        """Whether it is all of `table[indices]`, in order, with rows that are worth a copy each."""
        base, params = self.base, self.base.params
        if base.primitive is not gather_p or self.axes != ((base.size, 1),):
            return False
        table, index, *_ = base.operands
        takes_rows = (params["axes"], params["sizes"], params["clamp"]) == ((0,), (1,), True)
        is_long = table.size > 0 and base.size >= _SHORTEST_RUN * index.size
        return takes_rows and is_long and index.dtype == dtypes.I32


def view_of(x: Tracer) -> View:
    """Its base is `x` itself, if nothing better can be said."""
    base, strides, offset, _ = views.view_of(x, views.MOVES)
    view = View(base, offset, x.shape, strides)
    size, stride = view.axes[-1]
    if stride > 1 or size < _SHORTEST_RUN:
        base, strides, offset, _ = views.view_of(x, _WITHOUT_TRANSPOSES)
    return View(base, offset, x.shape, strides)
