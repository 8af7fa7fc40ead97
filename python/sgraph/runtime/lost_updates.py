"""Refuses a jit function that stores results in its arguments, where no caller would find them."""

from collections.abc import Sequence
from typing import Any

from sgraph.core import tree
from sgraph.core.errors import Error, TracerError
from sgraph.core.graph_builder import collect
from sgraph.core.trace import Body
from sgraph.core.tracer import INPUT, Tracer
from sgraph.core.values import widen


def check_no_lost_update(body: Body, args: Sequence[Any]) -> None:
    """`args` are the copies that the function got, as it left them.

    Many functions use their copy of a dict as scratch space, or return it. So this raises only if
    nothing that was stored has any part in the result.
    """
    try:
        leaves, structure = tree.flatten(tuple(args))
    except Error:
        return
    inputs = set(body.inputs)
    stored = {
        index: widen(leaf)
        for index, leaf in enumerate(leaves)
        if isinstance(leaf, Tracer) and leaf.depends & INPUT and widen(leaf) not in inputs
    }
    if stored and set(collect(body.outputs)[0]).isdisjoint(stored.values()):
        path = tree.paths(structure, body.signature.names)[min(stored)]
        raise TracerError(
            f"{body.name} assigns to {path} and does not use or return that value. Under jit, a "
            "function gets a copy of each list, dict and dataclass, so the caller's would not "
            "change. Return the new value."
        )
