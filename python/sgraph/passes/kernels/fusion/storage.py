"""Decides which values of a group are stored, and which their users compute again."""

from sgraph.core.editor import Site, number
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert_p, full_p
from sgraph.passes.kernels.fusion.groups import Group, Level
from sgraph.passes.kernels.fusion.translations import REDUCTIONS
from sgraph.passes.kernels.fusion.views import view_of
from sgraph.passes.kernels.views import MOVES
from sgraph.primitives import bitwise
from sgraph.primitives.arithmetic import add_p, div_p, mul_p, neg_p, sub_p
from sgraph.primitives.broadcast import broadcast_p
from sgraph.primitives.piecewise import abs_p
from sgraph.primitives.selection import COMPARISONS, select_p

# XLA and the kernel give the same bits for these, unless a sum takes in a product.
REPEATABLE = COMPARISONS | {
    convert_p, add_p, sub_p, mul_p, div_p, neg_p, abs_p, select_p,
    bitwise.and_p, bitwise.or_p, bitwise.not_p,
}  # fmt: skip
_MOST_REPEATED = 4


class Storage:
    """`repeated` has the values of earlier groups that are computed again."""

    def __init__(
        self, group: Group, members: list[Site], exports: dict[Site, bool], repeated: set[int]
    ) -> None:
        self._group, self._repeated = group, repeated
        self._keeps_rows = any(x.primitive is broadcast_p for x in members)
        self.stored: dict[Tracer, None] = {}
        self.recomputed: set[int] = set()
        for x, needs_storage in exports.items():
            self._provide(x, needs_storage or not self._is_cheap(x))

    def _provide(self, x: Tracer, is_stored: bool) -> None:
        level = self._group.members.get(number(x))
        if level is None or x in self.stored:
            return
        if level is not Level.WHOLE:
            is_stored = self._keeps_rows or x.primitive in REDUCTIONS
        if is_stored and x.primitive not in MOVES:
            self.stored[x] = None
            return
        if not is_stored and level is Level.WHOLE:
            self.recomputed.add(number(x))
        for operand in x.operands:
            self._provide(operand, is_stored)

    def _is_cheap(self, root: Tracer) -> bool:
        """Whether a few operations give it from one stored array of its size, or one from two."""
        stack, operations, arrays = [(root, False)], set(), set()
        while stack:
            x, is_added = stack.pop()
            is_member = self._group.members.get(number(x)) is Level.WHOLE
            if x in self.stored or not (is_member or number(x) in self._repeated):
                if x.primitive is not full_p and view_of(x).base.size >= self._group.size:
                    arrays.add(x)
                continue
            if x.primitive not in MOVES:
                operations.add(x)
                is_exact = x.primitive in REPEATABLE and not (is_added and x.primitive is mul_p)
                if not is_exact or len(operations) > _MOST_REPEATED:
                    return False
            stack += [(y, is_added or x.primitive in (add_p, sub_p)) for y in x.operands]
        return len(arrays) <= (2 if len(operations) == 1 else 1)
