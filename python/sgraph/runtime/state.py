"""Which results are the next values of a step's donated arguments."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from sgraph.core import tree
from sgraph.core.graph import Graph
from sgraph.core.types import TensorType
from sgraph.transforms.application import leaf_ranges


class Donation(NamedTuple):
    """What a call consumes."""

    inputs: frozenset[int] = frozenset()
    restored: tuple[tuple[int, int], ...] = ()
    """Pairs of an output and an input. After a failed check, the output has the input's value."""


def fitting_results(graph: Graph, donate: Sequence[int]) -> dict[int, list[range]]:
    """For each donated argument with arrays, the parts of the result that can be its next value.

    Such a part, a range of outputs, has the argument's tree and types. One that is the only choice
    for an argument is no choice for the others: so weights are not taken for a part of an
    optimizer's state.
    """
    in_tree, out_tree, *_ = graph.signature
    arguments, ranges = tree.children(in_tree), leaf_ranges(in_tree)
    choices: dict[int, list[range]] = {}
    for position in sorted(p for p in donate if ranges[p]):
        nodes, inputs, first = arguments[position].nodes, ranges[position], 0
        types, choices[position] = graph.in_types[inputs.start : inputs.stop], []
        for start, node in enumerate(out_tree.nodes):
            if (
                node == nodes[0]
                and out_tree.nodes[start : start + len(nodes)] == nodes
                and graph.out_types[first : first + len(inputs)] == types
            ):
                choices[position].append(range(first, first + len(inputs)))
            first += node.kind is tree.Kind.LEAF
    # Larger trees first, since a smaller one can fit inside them.
    for position in sorted(choices, key=lambda p: -len(arguments[p].nodes)):
        if len(own := choices[position]) == 1:
            for other, parts in choices.items():
                if arguments[other] != arguments[position]:
                    choices[other] = [part for part in parts if part.start not in own[0]]
    return choices


def donation(graph: Graph, donate: Sequence[int]) -> Donation:
    """That of the arguments at the positions `donate`.

    A failed run has no right result, so every part that fits an argument may as well give it back;
    arguments that look alike take turns. Arrays that come back in another tree go by their types.
    """
    ranges, restored = leaf_ranges(graph.signature.in_tree), dict[int, int]()
    alike = collections.defaultdict(list)
    for position, parts in fitting_results(graph, donate).items():
        alike[tuple(parts)].append(ranges[position])
    for group, arguments in sorted(alike.items(), key=lambda item: -len(item[1][0])):
        free = [part for part in group if restored.keys().isdisjoint(part)]
        for number, part in enumerate(free):
            restored.update(zip(part, arguments[number % len(arguments)]))

    inputs = frozenset(index for position in donate for index in ranges[position])
    waiting: dict[TensorType, collections.deque[int]] = collections.defaultdict(collections.deque)
    for index in sorted(inputs.difference(restored.values())):
        waiting[graph.in_types[index]].append(index)
    for output, type in enumerate(graph.out_types):
        if output not in restored and waiting[type]:
            restored[output] = waiting[type].popleft()
    return Donation(inputs, tuple(restored.items()))
