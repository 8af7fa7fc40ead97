"""`x[...]`: NumPy's basic and advanced indexing."""

from collections.abc import Sequence
from typing import Any

from sgraph.core.tracer import Tracer
from sgraph.numpy.index_parsing import expand, select
from sgraph.ops.gather_scatter import read
from sgraph.ops.index_operands import read_bounds
from sgraph.ops.operands import ArrayLike, keeps_weak
from sgraph.primitives.layout import reshape, rev, transpose
from sgraph.primitives.slicing import slice_array


def ascending(taken: range) -> range:
    return taken if taken.step > 0 else taken[::-1]


def backward_axes(ranges: Sequence[range]) -> list[int]:
    return [axis for axis, taken in enumerate(ranges) if taken.step < 0]


def box(x: Tracer, ranges: Sequence[range]) -> Tracer:
    """The elements in these ascending ranges."""
    stops = [r[-1] + 1 if r else r.start for r in ranges]
    return slice_array(x, [r.start for r in ranges], stops, [r.step for r in ranges])


@keeps_weak
def getitem(
    x: Tracer, index: Any, mode: str | None = None, fill_value: ArrayLike | None = None
) -> Tracer:
    bounds = read_bounds(mode, fill_value)
    selection = select(x.type, expand(x.type, index), bounds)
    x = box(reshape(x, selection.source), [ascending(taken) for taken in selection.ranges])
    x = rev(x, backward_axes(selection.ranges))
    if not selection.indices:
        return reshape(x, selection.others)
    axes = tuple(selection.axes)
    x = read(x, selection.indices, axes, (1,) * len(axes), bounds, fill_value)
    return transpose(reshape(x, (*selection.block, *selection.others)), selection.order)
