"""How `cond` transforms. Each rule transforms every branch, then makes their results agree."""

import collections
from collections.abc import Callable, Sequence

from sgraph.control.cond_primitive import choose, cond_p
from sgraph.control.predication import any_lane, run_on_lanes, select_lanes
from sgraph.core import dtypes, registry
from sgraph.core.call import replay
from sgraph.core.graph import Graph
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.core.values import convert, zeros
from sgraph.primitives.broadcast import batch_size
from sgraph.primitives.creation import like
from sgraph.primitives.derivatives import Operand, Tangent, is_linear, known
from sgraph.primitives.selection import eq_p
from sgraph.primitives.supports import Support
from sgraph.transforms.backward import transpose_graph
from sgraph.transforms.batching import batch_graph, batched_type
from sgraph.transforms.forward import jvp_graph
from sgraph.transforms.guards import SOURCES, Context, guard_graph, is_mask, only_masks, with_masks
from sgraph.transforms.interpreter import trace_groups
from sgraph.transforms.masks import Mask, compact, merge, partition, present, spread, union
from sgraph.transforms.partial_eval import Split, split_graph
from sgraph.transforms.zeros import zero_outputs

Branches = Sequence[Graph]


def _agreeing(
    branches: Branches, transform: Callable[[Graph, Mask | None], tuple[Graph, Mask]]
) -> tuple[list[Graph], Mask]:
    """The transformed branches, all with each result that any of them needs."""
    first = [transform(branch, None) for branch in branches]
    needed = union(*[mask for _, mask in first])
    return [
        g if mask == needed else transform(b, needed)[0] for b, (g, mask) in zip(branches, first)
    ], needed


@registry.jvp.register(cond_p)
def _cond_jvp(
    primals: Sequence[Tracer], tangents: Sequence[Tangent], *, branch_graphs: Branches
) -> tuple[list[Tracer], list[Tangent]]:
    graphs, nonzero = _agreeing(
        branch_graphs, lambda branch, needed: jvp_graph(branch, present(tangents[1:]), needed)
    )
    results = choose(primals[0], graphs, [*primals[1:], *compact(tangents)])
    return results[: len(nonzero)], spread(nonzero, results[len(nonzero) :])


def _residual_slots(
    splits: Sequence[Split], count: int
) -> tuple[list[TensorType], list[list[int]]]:
    """One list of residuals for all branches, which share slots of a type; and each one's slots."""
    slots: dict[tuple[TensorType, int], int] = {}
    places = []
    for split in splits:
        uses = collections.Counter[TensorType]()
        own = []
        for type in split.known.out_types[count:]:
            uses[type] += 1
            # A scalar may be a predicate, which must stay as uniform as it is; and it is small.
            own.append(
                slots.setdefault((type, uses[type] if type.shape else -len(slots)), len(slots))
            )
        places.append(own)
    return [type for type, _ in slots], places


@registry.partial_eval.register(cond_p)
def _cond_partial_eval(
    operands: Sequence[Tracer], unknown: Mask, *, branch_graphs: Branches
) -> list[Tracer]:
    index, *operands = operands
    if unknown[0]:
        return choose(index, branch_graphs, operands)
    needed = union(*[split_graph(branch, unknown[1:]).out_unknown for branch in branch_graphs])
    splits = [split_graph(branch, unknown[1:], needed) for branch in branch_graphs]
    known_operands, unknown_operands = partition(unknown[1:], operands)
    count = needed.count(False)
    slot_types, places = _residual_slots(splits, count)
    forwarded = sorted({i for split in splits for i in split.forwarded if i is not None})

    def first_half(split: Split, slots: list[int]) -> Graph:
        def function(inputs: list[Tracer]) -> list[Tracer]:
            outputs = replay(split.known, inputs)
            own = dict(zip(slots, outputs[count:]))
            return [
                *outputs[:count],
                *(own[i] if i in own else zeros(t) for i, t in enumerate(slot_types)),
            ]

        return trace_groups(split.known.name, function, known_operands)

    def second_half(split: Split, slots: list[int]) -> Graph:
        def function(
            passed: list[Tracer], saved: list[Tracer], inputs: list[Tracer]
        ) -> list[Tracer]:
            computed = (saved[slot] for slot in slots)
            residuals = [
                next(computed) if i is None else passed[forwarded.index(i)] for i in split.forwarded
            ]
            return replay(split.unknown, residuals + inputs)

        return trace_groups(
            split.unknown.name,
            function,
            [known_operands[i] for i in forwarded],
            slot_types,
            unknown_operands,
        )

    first = choose(index, list(map(first_half, splits, places)), known_operands)
    inputs = [*(known_operands[i] for i in forwarded), *first[count:], *unknown_operands]
    return merge(
        needed, first[:count], choose(index, list(map(second_half, splits, places)), inputs)
    )


@registry.transpose.register(cond_p)
def _cond_transpose(
    cotangents: Sequence[Tangent], index: Operand, *operands: Operand, branch_graphs: Branches
) -> list[Tangent]:
    linear = tuple(map(is_linear, operands))
    index = known(index)
    graphs, nonzero = _agreeing(
        branch_graphs,
        lambda branch, needed: transpose_graph(
            branch, linear, present(cotangents), needed, is_split=True
        ),
    )
    inputs = [operand for operand in operands if isinstance(operand, Tracer)] + compact(cotangents)
    return [None, *spread(linear, spread(nonzero, choose(index, graphs, inputs)))]


SOURCES.add(cond_p)


@registry.guarding.register(cond_p)
def _guard_cond(
    operands: Sequence[Tracer],
    supports: Sequence[Support],
    context: Context,
    *,
    branch_graphs: Branches,
) -> tuple[list[Tracer], list[Support]]:
    given = tuple(map(is_mask, supports[1:]))
    found = zip(*[guard_graph(branch, context, given)[1] for branch in branch_graphs])
    needed = tuple([bool(demand) and not all(own) for demand, own in zip(context.wanted, found)])
    graphs = [guard_graph(branch, context, given, needed)[0] for branch in branch_graphs]
    results = choose(operands[0], graphs, [*operands[1:], *only_masks(supports[1:])])
    extents = tuple([None if flag else True for flag in needed])
    return results[: len(needed)], with_masks(extents, results[len(needed) :])


@registry.zeros.register(cond_p)
def _cond_zeros(index: bool, *is_zero: bool, branch_graphs: Branches) -> Mask:
    return tuple(map(all, zip(*[zero_outputs(branch, is_zero) for branch in branch_graphs])))


def _branch_on_lanes(
    branch: Graph, active: Tracer, operands: Sequence[Tracer], batched: Mask
) -> list[Tracer]:
    """A branch that no lane takes does no work."""
    out_types = [batched_type(type, len(active)) for type in branch.out_types]
    skip = trace_groups("skip", lambda *_: list(map(zeros, out_types)), [active], operands)
    run = trace_groups(
        f"vmap_{branch.name}",
        lambda lanes, inputs: run_on_lanes(branch, lanes[0], inputs, batched),
        [active],
        operands,
    )
    return choose(convert(any_lane(active), dtypes.I32), [skip, run], [active, *operands])


@registry.batching.register(cond_p)
def _batch_cond(
    operands: Sequence[Tracer], batched: Mask, *, branch_graphs: Branches
) -> tuple[list[Tracer], Mask]:
    size = batch_size(operands, batched)
    index, *operands = operands
    if not batched[0]:
        graphs, flags = _agreeing(
            branch_graphs, lambda branch, needed: batch_graph(branch, batched[1:], size, needed)
        )
        return choose(index, graphs, operands), flags
    results: list[Tracer] = []
    for number, branch in enumerate(branch_graphs):
        active = eq_p(index, like(index, number))
        outputs = _branch_on_lanes(branch, active, operands, batched[1:])
        results = (
            [select_lanes(active, new, old) for new, old in zip(outputs, results)]
            if number
            else outputs
        )
    return results, (True,) * len(results)
