"""Transposes as a kernel, where they are copies anyway or where XLA's fused loop is far slower.

XLA writes a transpose in the result's order, an element at a time. That costs little beside the
pass that a fusion saves, unless the elements it reads have left the cache before their neighbours
are needed.
"""

import collections
import math
from typing import NamedTuple

from sgraph.control.loop_primitives import scan_p, while_p
from sgraph.core import dtypes
from sgraph.core.editor import Editor, Site, uses
from sgraph.core.graph import Equation, Graph, map_subgraphs
from sgraph.core.primitive import Primitive, input_p, result_p
from sgraph.core.rewriter import Rewriter, all_primitives
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import Shape, TensorType
from sgraph.passes.cpu.convolutions import channels_last_conv_p
from sgraph.primitives.arithmetic import add_p, sub_p
from sgraph.primitives.dot import dot_p
from sgraph.primitives.foreign_call import call_kernel, foreign_call_p
from sgraph.primitives.layout import reshape_p, transpose_p

_LEAST_SIZE = 1 << 13
_LEAST_TILE = 128
"""In elements. For smaller matrices, the kernel's time goes into finding the next one."""
_CACHE_SET_BYTES = 1 << 10
"""Elements that are a multiple of this apart compete for a few sets of the cache."""
_MOST_ROWS_IN_CACHE_SETS = 32
_MOST_ROWS_IN_CACHE, _MOST_ROWS_IN_TLB = 512, 1800
_SHORTEST_SIDE = 16
"""Of a matrix that is worth a pass of its own, or a buffer."""

_LOOPS = (scan_p, while_p)
_NEEDS_STORED_OPERANDS = frozenset({foreign_call_p, channels_last_conv_p, *_LOOPS})
_IN_MEMORY = _NEEDS_STORED_OPERANDS | {dot_p, input_p}


class _Matrices(NamedTuple):
    """A transpose as a batch of matrices, whose elements are runs that stay contiguous."""

    rows: int
    columns: int
    run: int
    row_stride: int
    """In the operand, in elements."""


def _as_matrices(shape: Shape, permutation: Shape) -> _Matrices | None:
    """None if no element moves."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    merged: list[tuple[int, int]] = []
    for length, stride in ((shape[a], strides[a]) for a in permutation if shape[a] > 1):
        is_adjacent = bool(merged) and merged[-1][1] == length * stride
        merged.append((length * merged.pop()[0] if is_adjacent else length, stride))
    run = merged.pop()[0] if merged[-1][1] == 1 else 1
    if not merged:
        return None
    columns = next(length for length, stride in merged if stride == run)
    return _Matrices(merged[-1][0], columns, run, merged[-1][1])


def _is_wide(matrices: _Matrices | None) -> bool:
    return matrices is not None and matrices.run == 1 and min(matrices[:2]) >= _SHORTEST_SIDE


def _is_fusion_slow(matrices: _Matrices, itemsize: int, added_passes: int) -> bool:
    """Whether its misses of the cache, where each row needs a line, cost more than those passes."""
    if matrices.row_stride * itemsize % _CACHE_SET_BYTES == 0:
        return matrices.rows > _MOST_ROWS_IN_CACHE_SETS
    is_pass_cheap = added_passes < 2 and itemsize <= 4
    return matrices.rows > (_MOST_ROWS_IN_CACHE if is_pass_cheap else _MOST_ROWS_IN_TLB)


def _is_large(x: TensorType, params: Params) -> bool:
    return x.size >= _LEAST_SIZE


def _source(x: Tracer) -> Primitive:
    """The primitive that computes the elements of `x`."""
    while x.primitive is reshape_p or x.primitive is result_p:
        (x,) = x.operands
    return x.primitive


class _Selection(Rewriter):
    """The rules for one graph, which have to know the users of its values."""

    def __init__(self, editor: Editor, is_inlined: bool) -> None:
        super().__init__(backward=True)
        self._is_inlined = is_inlined
        self._outputs = {editor.current[value] for value in editor.graph.outputs}
        self._users: dict[int, list[Equation]] = collections.defaultdict(list)
        for equation in filter(editor.is_live, editor.equations):
            for value in equation.inputs:
                self._users[editor.current[value]].append(equation)
        self.on(transpose_p, when=_is_large)(self._transpose)
        self.on(add_p, sub_p, operands=[{transpose_p}], when=_is_large)(self._sum)

    def nested(self, equation: Equation) -> Params:
        return equation.params

    def _transpose(self, site: Site) -> Tracer | None:
        (x,) = site.operands
        matrices = _as_matrices(x.shape, site.params["permutation"])
        if not matrices or matrices.rows * matrices.columns * matrices.run < _LEAST_TILE:
            return None
        is_stored, is_fused = self._fate(site.value)
        source = _source(x)
        if added_passes := (source not in _IN_MEMORY) + (not is_stored):
            # Not where only a part is read, or where a broadcast would have to be stored first.
            is_whole = (is_stored or is_fused) and (source in _IN_MEMORY or source.elementwise)
            is_slow = _is_fusion_slow(matrices, x.dtype.itemsize, added_passes)
            if not (is_whole and is_slow and _is_wide(matrices)):
                return None
        return call_kernel("sgraph.transpose", [x], [site.type], flops=x.size, **site.params)[0]

    def _sum(self, site: Site) -> Tracer | None:
        """As in `x + x.T`, which so takes one pass."""
        terms = [*zip(site.operands, (1, 1 if site.primitive is add_p else -1))]
        terms.sort(key=lambda term: term[0].primitive is not transpose_p)
        (transposed, _), (addend, _) = terms
        (x,), params = transposed.operands, transposed.params
        if (
            site.dtype not in (dtypes.F32, dtypes.F64)
            or (transposed.type, addend.type) != (site.type, site.type)
            or uses(transposed) > 1
            or not _IN_MEMORY.issuperset(map(_source, (x, addend)))
            or not _is_wide(_as_matrices(x.shape, params["permutation"]))
            or not self._fate(site.value)[0]
        ):
            return None
        signs = [sign for _, sign in terms]
        name = "sgraph.transpose_and_add"
        return call_kernel(name, [x, addend], [site.type], flops=x.size, signs=signs, **params)[0]

    def _fate(self, value: int) -> tuple[bool, bool]:
        """Whether a value gets stored, and whether elementwise operations read it."""
        is_stored, is_fused, values = False, False, [value]
        while values:
            is_stored |= (value := values.pop()) in self._outputs and not self._is_inlined
            for user in self._users[value]:
                is_stored |= user.primitive in _NEEDS_STORED_OPERANDS
                is_fused |= user.primitive.elementwise
                if user.primitive is reshape_p:
                    values += user.outputs
        return is_stored, is_fused


class _Transposes(Rewriter):
    """For a graph that XLA compiles on its own, or one that it may inline into its caller."""

    def __init__(self, is_inlined: bool) -> None:
        super().__init__()
        self._is_inlined = is_inlined

    def enters(self, graph: Graph) -> bool:
        return transpose_p in all_primitives(graph)

    def nested(self, equation: Equation) -> Params:
        return map_subgraphs(equation.params, _APART if equation.primitive in _LOOPS else _INLINED)

    def edit(self, editor: Editor) -> None:
        super().edit(editor)  # The graphs in it.
        if transpose_p not in editor.primitives:
            return
        found = map(editor.equations.__getitem__, editor.positions([transpose_p]))
        if any(_is_large(editor.types[e.inputs[0]], e.params) for e in found):
            _Selection(editor, self._is_inlined).edit(editor)


_APART, _INLINED = _Transposes(is_inlined=False), _Transposes(is_inlined=True)

REWRITERS = (_APART,)
