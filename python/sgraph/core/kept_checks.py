"""Makes sure that a user's check is not dropped along with the result of a call or a loop."""

from collections.abc import Mapping
from typing import Any

from sgraph.core import tree
from sgraph.core.claims import Claim, claimed
from sgraph.core.graph import Graph, subgraphs
from sgraph.core.graph_builder import collect
from sgraph.core.tracer import EFFECT, Tracer
from sgraph.core.values import weaken, widen


class UserMessage(str):
    """The message of a `debug.check`. Transforms pass it on, so it marks the check in any graph."""

    __slots__ = ()


def _has_check(params: Mapping[str, Any]) -> bool:
    return type(params.get("message")) is UserMessage or any(map(_holds_check, subgraphs(params)))


def _holds_check(graph: Graph) -> bool:
    return graph.effectful and graph.derived(
        "holds_check", lambda: any(_has_check(equation.params) for equation in graph.equations)
    )


def keeping_checks(result: Any, start: int, name: str) -> Any:
    """The tree `result`, which must be used if a check went into it since the serial `start`."""
    leaves, structure = tree.flatten(result)
    values = [leaf for leaf in leaves if isinstance(leaf, Tracer) and leaf.depends & EFFECT]
    if not any(_has_check(node.params) for node in collect(values, EFFECT, start)[0]):
        return result
    claim = Claim(
        f"{name} has a debug.check in it, but nothing that the function returns depends on its "
        "result, so the check would never run. Use that result, or remove the call."
    )
    wrapped = dict(zip(map(id, values), claimed(list(map(widen, values)), claim)))
    return tree.unflatten(
        structure,
        [
            x if id(x) not in wrapped else weaken(wrapped[id(x)]) if x.weak else wrapped[id(x)]
            for x in leaves
        ],
    )
