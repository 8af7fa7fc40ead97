"""XLA fuses an update in place with the reads that make it, though they read the same array.

Its test for that misses a reshape between the two, which it also adds by itself, so
`y.at[1:].set(y[:-1])` reads what it has just written (openxla/xla#49176). An update that may read
another part of its own array is stored first.

Which values share memory is decided later, by inlining and merging. So every value of the array's
dtype and size counts as the array, but for another input that is in memory already.
"""

import collections
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sgraph.control.loop_primitives import scan_p, while_p
from sgraph.core.editor import Editor, Site, number
from sgraph.core.graph import Equation, Graph, all_graphs, map_subgraphs, subgraphs
from sgraph.core.primitive import Primitive, input_p, result_p
from sgraph.core.rewriter import Pattern, Rewriter, all_primitives
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import full_p
from sgraph.passes.branches import stored
from sgraph.passes.legalize.fault import CPU, CUDA, PORTABLE, Fault
from sgraph.passes.products import factors
from sgraph.primitives.barrier import barrier
from sgraph.primitives.creation import iota_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.gather import gather_p
from sgraph.primitives.index_windows import window_shape
from sgraph.primitives.layout import reshape_p
from sgraph.primitives.scatter import scatter_p
from sgraph.primitives.slicing import slice_p

# An update with more ancestors than this is stored unseen, which keeps the search linear.
_MOST_ANCESTORS = 64

Footprint = tuple[str, int]
Updates = Mapping[int, set[Footprint]]
"""By the position of a value, the arrays that it helps to update."""


def _footprint(type: TensorType) -> Footprint:
    return type.dtype.name, type.size


def _held(graph: Graph) -> set[Footprint]:
    return graph.derived(
        "footprints", lambda: {_footprint(t) for g in all_graphs(graph) for t in set(g.types)}
    )


def _is_safe_read(read: Tracer, update: Site) -> bool:
    """Whether it reads the very window that `update` writes, or one that is apart from it."""
    array, _, *indices = update.operands
    if read.primitive not in (gather_p, slice_p) or read.operands[0] is not array:
        return False
    window = window_shape(array.shape, update.params["axes"], update.params["sizes"])
    if read.size != update.operands[1].size or read.shape[-array.ndim :] != window:
        return False
    if all(size in (1, whole) for size, whole in zip(window, array.shape)):
        return True
    if read.primitive is slice_p:
        starts = [read.params["start"][axis] for axis in update.params["axes"]]
        is_literal = all(index.primitive is full_p for index in indices)
        is_whole = set(read.params["step"]) == {1}
        return is_literal and is_whole and starts == [index.params["value"] for index in indices]
    same_axes = read.params["axes"] == update.params["axes"]
    return same_axes and all(a is b for a, b in zip(read.operands[1:], indices))


def _origins(array: Tracer) -> set[Tracer] | None:
    """The values whose memory `array` may take over; None if there are too many to tell."""
    stack, found = [array], set[Tracer]()
    while stack and len(found) <= _MOST_ANCESTORS:
        found.add(x := stack.pop())
        operands = x.operands[0].operands if x.primitive is result_p else x.operands
        stack += [y for y in operands if y.size == array.size and y not in found]
    return None if stack else found


class _Rules(Rewriter):
    """The rules for one compiler, and one kind of graph.

    Args:
      store: makes a value wait until it is complete.
      is_simplified: XLA's simplifier and loop passes run. They turn narrow products into
        reductions, and inline loops of one trip.
      is_inlined: the graph's inputs may be computed in the same loop as its updates.
    """

    def __init__(
        self, store: Callable[[Tracer], Tracer], is_simplified: bool, is_inlined: bool = False
    ) -> None:
        super().__init__()
        self._store, self._is_simplified, self._is_inlined = store, is_simplified, is_inlined

    def patterns(self, primitive: Primitive) -> Sequence[Pattern]:
        may_update = primitive is scatter_p or primitive.may_carry_graphs
        return [Pattern(self._with_stored_updates)] if may_update else []

    def enters(self, graph: Graph) -> bool:
        return scatter_p in all_primitives(graph)

    def nested(self, equation: Equation) -> Params:
        return map_subgraphs(equation.params, self._inside(equation.primitive))

    def _inside(self, primitive: Primitive) -> "_Rules":
        is_inlined = self._is_simplified or primitive not in (scan_p, while_p)
        return _rules(self._store, self._is_simplified, is_inlined)

    def _with_stored_updates(self, site: Site) -> Any:
        updates = self._updates(site)
        risky = {i for i, arrays in updates.items() if self._reads(site, i, arrays) is None}
        if not risky:
            return None
        operands = [self._store(x) if i in risky else x for i, x in enumerate(site.operands)]
        return site.primitive.bind(*operands, **site.params)

    def _updates(self, site: Site) -> Updates:
        """The operands that an update in place is made from, here or in an inlined graph."""
        if site.primitive is scatter_p:
            array, update, index, *_ = site.operands
            # One window is written in place. A single element is read before it is written.
            return {1: {_footprint(array.type)}} if index.size == 1 and update.size > 1 else {}
        found: dict[int, set[Footprint]] = collections.defaultdict(set)
        inner = self._inside(site.primitive)
        for graph in filter(self.enters, subgraphs(site.params) if inner._is_inlined else ()):
            first = len(site.equation.inputs) - len(graph.in_types)
            for position, arrays in inner._updated_from_inputs(graph).items():
                found[first + position] |= arrays
        return found

    def _updated_from_inputs(self, graph: Graph) -> Updates:
        def make() -> Updates:
            editor = Editor(graph)
            found: dict[int, set[Footprint]] = collections.defaultdict(set)
            for site in editor.sites(filter(self.patterns, editor.primitives)):
                for position, arrays in self._updates(site).items():
                    for x in self._reads(site, position, arrays) or ():
                        found[number(x)] |= arrays
            editor.release_tracers()
            return found

        return graph.derived((self, "updated from inputs"), make)

    def _reads(self, site: Site, position: int, arrays: set[Footprint]) -> list[Tracer] | None:
        """The inputs that a loop computing this operand reads; None if it may read `arrays`."""
        is_update = site.primitive is scatter_p
        origins = _origins(site.operands[0]) if is_update and not self._is_inlined else None
        # A read is aligned if each element goes straight to its own position in the update.
        stack, seen = [(site.operands[position], is_update)], set()
        while stack:
            x, is_aligned = item = stack.pop()
            is_other_input = origins is not None and x.primitive is input_p and x not in origins
            if item in seen or is_other_input or (is_aligned and _is_safe_read(x, site)):
                continue
            seen.add(item)
            source = x.operands[0] if x.primitive is result_p else x
            is_in_memory = x.primitive is not full_p and x.primitive is not iota_p
            if (
                len(seen) + len(source.operands) > _MOST_ANCESTORS
                or (is_in_memory and _footprint(x.type) in arrays)
                or any(not arrays.isdisjoint(_held(graph)) for graph in subgraphs(source.params))
            ):
                return None
            if self._is_fused(x):
                is_aligned &= x.primitive.elementwise or x.primitive is reshape_p
                stack += [(operand, is_aligned) for operand in source.operands]
        return [x for x, _ in seen if x.primitive is input_p]

    def _is_fused(self, x: Tracer) -> bool:
        if x.primitive is not dot_p:
            return True
        return self._is_simplified and min(factor.width for factor in factors(x)) == 1


_rules = functools.cache(_Rules)

ON_CPU = Fault("aliased_updates", (CPU,), _rules(stored, False))
ON_CUDA = Fault("aliased_updates", (CUDA,), _rules(lambda x: barrier(x, materialize=True), True))
ANYWHERE = Fault("aliased_updates", (PORTABLE,), _rules(stored, True))
