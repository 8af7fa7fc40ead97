"""Works out which elements the index in `x[index]` stands for, by NumPy's rules."""

import dataclasses
from typing import Any

import numpy

from sgraph.core import dtypes
from sgraph.core.constant import is_array
from sgraph.core.errors import ArgumentError, OutOfRangeError, TracerError, TypeMismatchError
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, TensorType, as_integer, tensor_type
from sgraph.core.values import constant, zeros
from sgraph.ops.index_operands import (
    Bounds,
    check_position,
    index_operand,
    integers,
    known_values,
    resolve,
)
from sgraph.ops.operands import broadcast_shape
from sgraph.primitives.layout import broadcast_to


@dataclasses.dataclass
class Selection:
    """Static ranges, and then index arrays for some of the axes.

    Attributes:
      source: the array's shape, with an axis of size 1 for each scalar bool in the index.
      ranges: what is taken from each axis of `source`; all of it, where an array indexes it.
      indices: the index arrays, all of one shape, counted from the start.
      axes: the axis that each indexes.
      others: the sizes of the result's axes that come from slices and None.
      place: how many of those come before the index arrays' axes.
    """

    source: list[int] = dataclasses.field(default_factory=list)
    ranges: list[range] = dataclasses.field(default_factory=list)
    indices: list[Tracer] = dataclasses.field(default_factory=list)
    axes: list[int] = dataclasses.field(default_factory=list)
    others: list[int] = dataclasses.field(default_factory=list)
    place: int = 0

    @property
    def block(self) -> Shape:
        """The shape of the index arrays."""
        return self.indices[0].shape if self.indices else ()

    @property
    def shape(self) -> Shape:
        """The shape of `x[index]`."""
        return (*self.others[: self.place], *self.block, *self.others[self.place :])

    @property
    def order(self) -> list[int]:
        """The permutation that takes an array of `block` and then `others` to `shape`."""
        rank, split = len(self.block), len(self.block) + self.place
        return [*range(rank, split), *range(rank), *range(split, rank + len(self.others))]

    def add_range(self, size: int, taken: range) -> None:
        self.source.append(size)
        self.ranges.append(taken)

    def add_array(self, size: int, index: Tracer) -> None:
        self.indices.append(index)
        self.axes.append(len(self.source))
        self.add_range(size, range(size))


def is_mask(item: Any) -> bool:
    return isinstance(item, Tracer) and item.dtype == dtypes.BOOL


def _item(item: Any) -> Any:
    """None, Ellipsis, a slice, an int, or a tracer of integers or bools."""
    if item is None or item is Ellipsis or type(item) in (int, slice):
        return item
    if isinstance(item, Tracer | list | tuple | range | bool) or is_array(item):
        array = index_operand(item, "indexing")
        if is_mask(array):
            return array
        known = None if integers(array, "indexing").shape else known_values(array)
        return array if known is None else int(known)
    if hasattr(item, "__index__"):
        return as_integer(item, "an index")
    raise TypeMismatchError(
        "expected an index made of integers, slices, None, ... and arrays of integers or bools, "
        f"got {type(item).__name__}{'. Divide with //, or use int().' * isinstance(item, float)}"
    )


def axes_used(item: Any) -> int:
    return 0 if item is None or item is Ellipsis else item.ndim if is_mask(item) else 1


def expand(x: TensorType, index: Any) -> list[Any]:
    """The items of `index`, with a slice for each axis that it leaves out.

    An Ellipsis stays in front of its slices: even if there are none, it separates index arrays.
    """
    items = [_item(item) for item in (index if isinstance(index, tuple) else [index])]
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    missing = x.ndim - sum(map(axes_used, items))
    if len(ellipses) > 1:
        raise OutOfRangeError("expected at most one ... in an index")
    if missing < 0:
        raise OutOfRangeError(f"expected at most {x.ndim} indices for {x}, got {x.ndim - missing}")
    place = ellipses[0] + 1 if ellipses else len(items)
    return [*items[:place], *[slice(None)] * missing, *items[place:]]


def slice_range(item: slice, size: int) -> range:
    parts = (item.start, item.stop, item.step)
    for part in parts:
        if isinstance(part, Tracer):
            raise TracerError(
                f"a slice's bounds set the result's shape, so they cannot be traced, but got "
                f"{part.describe()}. For x[i : i + n], use sgraph.ops.dynamic_slice_in_dim(x, i, "
                "n) "
                "or x[i + np.arange(n)]; for x[:i], mask with np.where(np.arange(len(x)) < i, x, "
                "0)."
            )
    bounds = [None if part is None else as_integer(part, "a slice") for part in parts]
    if bounds[2] == 0:
        raise ArgumentError("expected a slice whose step is not 0")
    taken = range(size)[slice(*bounds)]
    return taken if len(taken) > 1 else range(taken[0], taken[0] + 1) if taken else range(0)


def check_mask(mask: Tracer, x: TensorType, axis: int) -> None:
    if mask.shape != (expected := x.shape[axis : axis + mask.ndim]):
        raise OutOfRangeError(
            f"expected a mask of the shape {expected} from axis {axis} of {x}, got {mask.type}"
        )


def _add_mask(selection: Selection, mask: Tracer, x: TensorType, axis: int) -> None:
    check_mask(mask, x, axis)
    if (known := known_values(mask)) is None:
        raise TracerError(
            f"the shape of x[mask] depends on the data, but the mask is {mask.describe()}. Use "
            "np.where(mask, x, 0), a reduction's where=mask, or x[np.nonzero(mask, size=n)]."
        )
    if not mask.shape:
        selection.add_array(1, zeros(tensor_type(dtypes.I32, (int(known),))))
        return
    for size, positions in zip(mask.shape, numpy.nonzero(known)):
        selection.add_array(size, constant(positions))


def select(x: TensorType, items: list[Any], bounds: Bounds) -> Selection:
    """What the `items` from `expand` select."""
    selection, axis = Selection(), 0
    advanced: list[int] = []
    for number, item in enumerate(items):
        if item is None:
            selection.others.append(1)
        elif isinstance(item, slice):
            selection.add_range(x.shape[axis], slice_range(item, x.shape[axis]))
            selection.others.append(len(selection.ranges[-1]))
        elif item is not Ellipsis:
            # The index arrays' axes replace them if they are all adjacent, and else go first.
            advanced.append(number)
            adjacent = number - advanced[0] == len(advanced) - 1
            selection.place = len(selection.others) if adjacent else 0
            if is_mask(item):
                _add_mask(selection, item, x, axis)
            elif isinstance(item, int) and (
                bounds.checked or -x.shape[axis] <= item < x.shape[axis]
            ):
                check_position(item, x, axis)
                position = item % x.shape[axis]
                selection.add_range(x.shape[axis], range(position, position + 1))
            else:
                index = resolve(integers(item, "indexing"), x, axis, bounds)
                selection.add_array(x.shape[axis], index)
        axis += axes_used(item)
    if len(selection.indices) > 1:
        block = broadcast_shape("indexing", [index.shape for index in selection.indices])
        selection.indices = [broadcast_to(index, block) for index in selection.indices]
    return selection
