"""Gives each layer of a stack its own random keys, and refuses a mask that all would share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from sgraph.core import dtypes, tree
from sgraph.core.call import replay
from sgraph.core.constant import is_array
from sgraph.core.errors import ArgumentError, Error
from sgraph.core.graph import Equation, Graph
from sgraph.core.graph_builder import collect, freeze
from sgraph.core.tracer import Tracer
from sgraph.core.values import widen
from sgraph.primitives.selection import select_p
from sgraph.primitives.threefry import threefry_p
from sgraph.random.keys import fold_in
from sgraph.transforms.application import application
from sgraph.transforms.dataflow import joined, output_facts
from sgraph.transforms.vmap import vmap

_OWN = 1
"""It may differ between the layers."""
_RANDOM = 2
"""It comes from a draw that is the same in all layers."""
_MASK = 4
"""It comes from bools of such a draw."""
_SHARED = 8
"""Such a mask has met a layer's own values."""
_KEY, _DRAWN = 1, 2


def _follow_key(graph: Graph, equation: Equation, operands: list[int]) -> Sequence[int]:
    is_drawn = equation.primitive is threefry_p and operands[0]
    return [_DRAWN if is_drawn else joined(operands)] * len(equation.outputs)


def _follow_masks(graph: Graph, equation: Equation, operands: list[int]) -> Sequence[int]:
    facts = joined(operands)
    if equation.primitive is threefry_p:
        facts = facts & (_OWN | _SHARED) or _RANDOM
    elif facts & _OWN:
        facts = facts & (_OWN | _SHARED) | (_SHARED if facts & _MASK else 0)
    elif equation.primitive is select_p and joined(operands[1:]) & _RANDOM:
        facts = joined(operands[1:])  # A sampler chooses among its formulas.
    return [
        _MASK if facts & _RANDOM and graph.types[value].dtype == dtypes.BOOL else facts
        for value in equation.outputs
    ]


def _may_be_keys(leaf: Any) -> bool:
    is_value = isinstance(leaf, Tracer) or is_array(leaf)
    return is_value and leaf.dtype == dtypes.U32 and leaf.shape[-1:] == (2,)


def keys_in(argument: Any) -> list[Any]:
    """The leaves that have the type of a key, or of an array of keys."""
    try:
        return list(filter(_may_be_keys, tree.leaves(argument)))
    except Error:
        return []  # An argument need not be a tree.


def _folded(keys: Tracer, index: Tracer) -> Tracer:
    fold: Callable[..., Tracer] = functools.partial(fold_in, data=index)
    for _ in range(keys.ndim - 1):
        fold = vmap(fold)
    return fold(keys)


def with_own_keys(function: Callable[..., Any], arguments: Sequence[Any], index: Tracer) -> Any:
    """`function(*arguments)`, with `index` folded into each key that it draws with."""
    found = list(map(keys_in, arguments))

    def of_keys(keys: list[list[Tracer]]) -> Any:
        def replaced(argument: Any, own: list[Tracer]) -> Any:
            remaining = iter(own)
            return tree.map(lambda x: next(remaining) if _may_be_keys(x) else x, argument)

        return function(*[replaced(x, own) if own else x for x, own in zip(arguments, keys)])

    # Only its use tells a key from two other numbers.
    applied = application(of_keys, [found], {})
    graph, operands = applied.graph, list(applied.operands)
    for position in applied.selected:
        inputs = tuple([_KEY * (i == position) for i in range(len(operands))])
        if joined(output_facts(graph, inputs, _follow_key)) & _DRAWN:
            operands[position] = _folded(operands[position], index)
    return applied.outputs.build(replay(graph, operands))


def check_masks(results: Any, own: Sequence[Tracer], start: int) -> None:
    """Raises if a layer applies a random mask that follows from none of its `own` values.

    The layer made the nodes from the serial number `start` on.
    """
    outputs = [leaf for leaf in tree.leaves(results) if isinstance(leaf, Tracer)]
    nodes, older = collect(outputs, bits=None, start=start)
    if not any(node.primitive is threefry_p or node.primitive.multiple_results for node in nodes):
        return
    varying = {*own, *map(widen, own)}
    inputs = tuple([_OWN * (x in varying) for x in older])
    facts = output_facts(freeze("layer", older, nodes, outputs), inputs, _follow_masks)
    if joined(facts) & _SHARED:
        raise ArgumentError(
            "Stack: expected a random key for each layer, but all layers draw one mask from the "
            "same key. Pass the key as in stack(x, key), or give stack.scan the states "
            "random.split(key, len(stack)). To share a mask on purpose, draw it before the stack."
        )
