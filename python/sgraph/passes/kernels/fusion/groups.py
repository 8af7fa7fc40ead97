"""Divides a graph's equations into groups that one kernel can compute.

Equations join groups in order. A group closes when an equation outside it uses one of its values,
so each can run in the place of its last member.
"""

from __future__ import annotations

import dataclasses
import enum
import math
from collections.abc import Iterable
from typing import NamedTuple

from sgraph.core import dtypes
from sgraph.core.editor import Editor, Site
from sgraph.core.primitive import Primitive
from sgraph.core.tracer import Tracer
from sgraph.passes.kernels.fusion.instructions import Reduction
from sgraph.passes.kernels.fusion.translations import ELEMENTWISE, REDUCTIONS, is_translatable
from sgraph.passes.kernels.fusion.views import view_of
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.gather import gather_p
from sgraph.primitives.layout import reshape_p, rev_p, transpose_p
from sgraph.primitives.slicing import concatenate_p, pad_p, slice_p

_MOST_MEMBERS = 160
_LONGEST_KEPT_ROW = 1 << 17
"""A longer row would leave the caches before its reduction could be used."""
_SHORTEST_COLUMN, _SMALLEST_MATRIX = 4, 512
_LONGEST_FUSED_AXIS = 32
"""XLA stores the operand of a reduction over a longer axis."""
_FUSED_BY_XLA_ALONE = frozenset({concatenate_p, gather_p, pad_p, rev_p, transpose_p})


class Level(enum.Enum):
    WHOLE = enum.auto()
    """It has an element for each position."""
    ROW = enum.auto()
    FINAL = enum.auto()
    """A reduction that is complete only when the kernel ends."""


class Geometry(NamedTuple):
    """A reduction's operand as matrices."""

    columns: int
    batch: int | None
    """None if it reduces each row, and so any will do."""


def _suits_xla(x: Tracer, length: int, columns: int) -> bool:
    """For a reduction that XLA fuses with its operand."""
    if columns == 1 or x.dtype == dtypes.BOOL:
        return x.dtype == dtypes.BOOL or length in (2, 4)  # It vectorizes across such rows.
    is_small = length < _SHORTEST_COLUMN or length * columns < _SMALLEST_MATRIX
    return is_small or view_of(x).base.primitive in _FUSED_BY_XLA_ALONE


def geometry(reduction: Site, if_faster: bool = False) -> Geometry | None:
    """None unless the kernel can do it; with `if_faster`, also if XLA is faster."""
    (x,), params = reduction.operands, reduction.params
    axes = [a for a in params.get("axes", [params.get("axis")]) if x.shape[a] > 1]
    if not axes or not x.size:
        return None
    start, stop = min(axes), max(axes) + 1
    length, columns = math.prod(x.shape[start:stop]), math.prod(x.shape[stop:])
    if length * reduction.size != x.size:
        return None
    if (
        if_faster
        and max(x.shape[start:stop]) <= _LONGEST_FUSED_AXIS
        and _suits_xla(x, length, columns)
    ):
        return None
    return Geometry(length, None) if columns == 1 else Geometry(columns, math.prod(x.shape[:start]))


@dataclasses.dataclass(eq=False)
class Group:
    size: int
    columns: int | None = None
    batch: int | None = None
    members: dict[int, Level] = dataclasses.field(default_factory=dict)
    """By the number of their value."""
    inputs: set[int] = dataclasses.field(default_factory=set)
    """The values of its size that it reads."""
    exports: dict[int, bool] = dataclasses.field(default_factory=dict)
    """The members that others use, and whether one of those needs it stored."""
    position: int = 0
    """That of its last member."""

    @property
    def is_open(self) -> bool:
        return not self.exports and len(self.members) < _MOST_MEMBERS

    def fits(self, columns: int | None, batch: int | None) -> bool:
        return all(
            a == b or None in (a, b) for a, b in [(self.columns, columns), (self.batch, batch)]
        )

    def add(self, site: Site, position: int, level: Level, shape: Geometry | None = None) -> None:
        self.members[site.value], self.position = level, position
        if shape:
            self.columns, self.batch = shape.columns, shape.batch or self.batch


def _level_of_reduction(site: Site, shape: Geometry) -> Level:
    is_kept = shape.batch is None and shape.columns <= _LONGEST_KEPT_ROW
    return (
        Level.ROW
        if is_kept and REDUCTIONS[site.primitive] != Reduction.ARG_MAXIMUM
        else Level.FINAL
    )


def alone(site: Site, position: int) -> Group:
    """A group of one equation that some group has held."""
    group = Group(site.operands[0].size, exports={site.value: True})
    shape = geometry(site) if site.primitive in REDUCTIONS else None
    group.add(site, position, Level.FINAL if shape else Level.WHOLE, shape)
    return group


def _fuses_operands(primitive: Primitive) -> bool:
    return primitive.elementwise or primitive in REDUCTIONS or primitive in (broadcast_p, slice_p)


def _spreads_rows(site: Site, group: Group) -> bool:
    (x,) = site.operands
    last = max([axis for axis in site.params["axes"] if site.shape[axis] > 1], default=-1)
    return site.size == group.size and math.prod(site.shape[: last + 1]) == x.size


class _Scan:
    def __init__(self, editor: Editor, least_size: int) -> None:
        self._editor, self._least_size = editor, least_size
        self._owners: dict[int, Group] = {}
        self._reducers: dict[int, Group] = {}
        """For a value, the latest group with a reduction that reads it."""

    def groups(self) -> list[Group]:
        editor, owners, types = self._editor, self._owners, self._editor.types
        for position, equation in enumerate(editor.equations):
            if not equation.inputs or not editor.is_live(equation):
                continue
            inputs = [editor.current[value] for value in equation.inputs]
            used = [value for value in inputs if value in owners]
            group = None
            if used or types[inputs[0]].size >= self._least_size:
                group = self._place(editor.site(equation), position, inputs, used)
            self._export(
                [v for v in used if owners[v] is not group], not _fuses_operands(equation.primitive)
            )
        self._export([editor.current[value] for value in editor.graph.outputs], True)
        return sorted(dict.fromkeys(owners.values()), key=lambda group: group.position)

    def _export(self, values: Iterable[int], needs_storage: bool) -> None:
        for value in values:
            if group := self._owners.get(value):
                group.exports[value] = needs_storage or group.exports.get(value, False)

    def _place(self, site: Site, position: int, inputs: list[int], used: list[int]) -> Group | None:
        primitive, owners = site.primitive, self._owners
        ended = [owners[v] for v in used if owners[v].members[v] is Level.FINAL]
        near = [
            g for g in dict.fromkeys(map(owners.__getitem__, used)) if g.is_open and g not in ended
        ]
        shape = None
        if primitive is broadcast_p:
            if (
                not near
                or near[0].members[inputs[0]] is not Level.ROW
                or not _spreads_rows(site, near[0])
            ):
                return None
            group, level = near[0], Level.WHOLE
        elif not is_translatable(site):
            return None
        elif primitive in ELEMENTWISE:
            if not near and (primitive is reshape_p or site.size < self._least_size):
                return None
            group = self._merged(sorted(near, key=lambda g: -g.size) or [Group(site.size)])
            level = Level.WHOLE if site.size == group.size else Level.ROW
        else:
            size = site.operands[0].size
            if size < self._least_size or not (shape := geometry(site, if_faster=True)):
                return None
            group = (
                near[0] if near and near[0].size == size and near[0].fits(*shape) else Group(size)
            )
            level = _level_of_reduction(site, shape)
        group.add(site, position, level, shape)
        owners[site.value] = group
        types = self._editor.types
        group.inputs.update(
            [v for v in inputs if v not in group.members and types[v].size == group.size]
        )
        if not shape:
            return group
        # Before merging, since that must leave out a group that this one now depends on.
        self._export([value for value in used if value not in group.members], False)
        siblings = [
            self._reducers[value] for value in sorted(group.inputs) if value in self._reducers
        ]
        group = self._merged([group, *[g for g in siblings if g.is_open and g.members]])
        self._reducers.update(dict.fromkeys(group.inputs, group))
        group.position = position
        return group

    def _merged(self, groups: list[Group]) -> Group:
        """The first of these open groups, with those of the others that fit it."""
        first = groups[0]
        for other in dict.fromkeys(groups[1:]):
            has_room = (
                other is not first and len(first.members) + len(other.members) < _MOST_MEMBERS
            )
            if has_room and other.size == first.size and first.fits(other.columns, other.batch):
                first.columns, first.batch = (
                    first.columns or other.columns,
                    first.batch or other.batch,
                )
                first.members |= other.members
                first.inputs |= other.inputs
                self._owners.update(dict.fromkeys(other.members, first))
                other.members = {}
        return first


def find_groups(editor: Editor, least_size: int) -> list[Group]:
    """The groups over at least `least_size` positions, in an order in which they can run."""
    return _Scan(editor, least_size).groups()
