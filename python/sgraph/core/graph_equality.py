"""Tells whether two traces gave the same graph."""

from typing import Any

import numpy

from sgraph.core.constant import Constant
from sgraph.core.graph import Graph


def _same_array(a: Any, b: Any) -> bool:
    if a is b or not (isinstance(a, numpy.ndarray) and isinstance(b, numpy.ndarray)):
        return a is b
    x, y = (numpy.ascontiguousarray(array).reshape(-1).view("uint8") for array in (a, b))
    return numpy.array_equal(x, y)


class _Comparison:
    def __init__(self) -> None:
        self._matched: set[tuple[Graph, Graph]] = set()

    def graphs(self, a: Graph, b: Graph) -> bool:
        if a is b or (a, b) in self._matched:
            return True
        if (a.in_types, a.types, a.outputs) != (b.in_types, b.types, b.outputs):
            return False
        same = len(a.equations) == len(b.equations) and all(
            x._replace(params=y.params) == y
            and list(x.params) == list(y.params)
            and all(map(self._values, x.params.values(), y.params.values()))
            for x, y in zip(a.equations, b.equations)
        )
        if same:
            self._matched.add((a, b))
        return same

    def _values(self, a: Any, b: Any) -> bool:
        if a is b or type(a) is not type(b):
            return a is b
        if isinstance(a, Graph):
            return self.graphs(a, b)
        if isinstance(a, Constant):
            # A borrowed array may have changed since.
            is_alike = (a.type, a._checksum) == (b.type, b._checksum)
            return is_alike and _same_array(a.array, b.array)
        if isinstance(a, tuple):
            return len(a) == len(b) and all(map(self._values, a, b))
        if hasattr(a, "__dataclass_fields__"):
            return all(self._values(getattr(a, x), getattr(b, x)) for x in a.__dataclass_fields__)
        if isinstance(a, float | complex):
            return repr(a) == repr(b)
        return isinstance(a, int | str | bytes | numpy.dtype) and bool(a == b)


def same_graph(a: Graph, b: Graph) -> bool:
    """Whether both surely have the same equations, from the same lines. Signatures do not count."""
    return _Comparison().graphs(a, b)
