"""Replaces collectives by calls into MPI, which distributed/collective_handler.h in cc/ serves.

XLA reorders and overlaps independent operations, and MPI matches collectives by their order. So
each call is an effect, and effects keep program order, through calls, branches and loops. These
rules need a mesh, so a distributed client applies them after the target's passes.
"""

import functools
from collections.abc import Callable, Sequence

from sgraph.collectives import primitives as portable
from sgraph.collectives.replicated import pairs as replicated
from sgraph.core import dtypes, registry
from sgraph.core.axes import Axes, count, groups
from sgraph.core.editor import Site
from sgraph.core.graph import Equation, Graph
from sgraph.core.primitive import Primitive, builtin
from sgraph.core.rewriter import Rewriter, all_primitives
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import Shape, TensorType, tensor_type
from sgraph.core.values import convert, zeros
from sgraph.primitives.bitwise import xor_p
from sgraph.primitives.convert import bitcast_p
from sgraph.primitives.creation import like
from sgraph.primitives.layout import move_axis, reshape
from sgraph.primitives.reductions import accumulator, ordered_bits
from sgraph.primitives.selection import ne_p, select_p
from sgraph.stablehlo import text
from sgraph.stablehlo.builder import Builder, Value

_SIGNED = {1: dtypes.I8, 2: dtypes.I16, 4: dtypes.I32, 8: dtypes.I64}
_Rows = tuple[tuple[int, ...], ...]

mpi_p = builtin("mpi", effectful=True, makes_nan=False)
"""Each of its `rows` of ranks is a group, or for "permute" a source and a target."""
rank_p = builtin("mpi_rank", makes_nan=False)
handshake_p = builtin("mpi_handshake", effectful=True, multiple_results=True, makes_nan=False)


@registry.abstract_eval.register(mpi_p)
def _mpi_type(x: TensorType, *, op: str, rows: _Rows) -> TensorType:
    shapes = {"all_gather": (len(rows[0]), *x.shape), "reduce_scatter": x.shape[1:]}
    return tensor_type(x.dtype, shapes.get(op, x.shape))


@registry.lowering.register(mpi_p)
def _lower_mpi(builder: Builder, out: TensorType, x: Value, *, op: str, rows: _Rows) -> Value:
    ranks = text.i64_array(rank for row in rows for rank in row)
    config = f"op = {text.string(op)}, ranks = {ranks}, width = {len(rows[0])} : i64"
    return builder.foreign_call("sgraph.mpi", [x], [out], config, waits=True)[0]


registry.abstract_eval[rank_p] = lambda: tensor_type(dtypes.U32, ())
registry.lowering[rank_p] = lambda builder, out: builder.foreign_call(
    "sgraph.mpi.rank", [], [out], effectful=False
)[0]
registry.abstract_eval[handshake_p] = lambda *, fingerprint, activity: ()


@registry.lowering.register(handshake_p)
def _lower_handshake(
    builder: Builder, out: Sequence[TensorType], *, fingerprint: int, activity: str
) -> list[Value]:
    config = f"fingerprint = {fingerprint} : i64, activity = {text.string(activity)}"
    return builder.foreign_call("sgraph.mpi.begin", [], [], config, waits=True)


def _parts_first(x: Tracer, rows: _Rows, dim: int) -> Tracer:
    members = len(rows[0])
    shape = (*x.shape[:dim], members, x.shape[dim] // members, *x.shape[dim + 1 :])
    return move_axis(reshape(x, shape), dim, 0)


def _joined(parts: Tracer, shape: Shape, dim: int) -> Tracer:
    return reshape(move_axis(parts, 0, dim), shape)


def _sum(x: Tracer, shape: Shape, rows: _Rows) -> Tracer:
    return convert(mpi_p(accumulator(x), op="sum", rows=rows), x.dtype)


def _reordered(bits: Tracer, dtype: dtypes.DType) -> Tracer:
    """Signed integers in the order of the values of `dtype` with these bits; and the inverse."""
    if dtype in dtypes.INEXACT:
        return ordered_bits(bits)
    low = dtypes.integer_range(bits.dtype)[0]
    return bits if dtype == bits.dtype else xor_p(bits, like(bits, low))


def _extremum(op: str, x: Tracer, shape: Shape, rows: _Rows) -> Tracer:
    """MPI has no half floats, and could give members different NaNs and signed zeros."""
    if x.dtype == dtypes.BOOL:
        return convert(mpi_p(convert(x, dtypes.I8), op=op, rows=rows), x.dtype)
    key = _reordered(bitcast_p(x, dtype=_SIGNED[x.dtype.itemsize]), x.dtype)
    if x.dtype in dtypes.INEXACT:
        # Both ends of the range are NaNs.
        low, high = dtypes.integer_range(key.dtype)
        key = select_p(ne_p(x, x), like(key, high if op == "max" else low), key)
    return bitcast_p(_reordered(mpi_p(key, op=op, rows=rows), x.dtype), dtype=x.dtype)


def _all_gather(x: Tracer, shape: Shape, rows: _Rows, dim: int) -> Tracer:
    return _joined(mpi_p(x, op="all_gather", rows=rows), shape, dim)


def _reduce_scatter(x: Tracer, shape: Shape, rows: _Rows, dim: int) -> Tracer:
    parts = _parts_first(accumulator(x), rows, dim)
    return convert(mpi_p(parts, op="reduce_scatter", rows=rows), x.dtype)


def _all_to_all(x: Tracer, shape: Shape, rows: _Rows, split_dim: int, concat_dim: int) -> Tracer:
    parts = mpi_p(_parts_first(x, rows, split_dim), op="all_to_all", rows=rows)
    return _joined(parts, shape, concat_dim)


# Each takes the operand, the result's shape, the groups, and the parameters but for `axes`.
_GROUPED: dict[Primitive, Callable[..., Tracer]] = {
    portable.psum_p: _sum,
    portable.pmax_p: functools.partial(_extremum, "max"),
    portable.pmin_p: functools.partial(_extremum, "min"),
    portable.all_gather_p: _all_gather,
    portable.reduce_scatter_p: _reduce_scatter,
    portable.all_to_all_p: _all_to_all,
    replicated.reduce_p: _sum,
    replicated.gather_p: _all_gather,
}


# Graphs remember their rewritten forms by rewriter, so each mesh keeps its own.
@functools.cache
def calls(mesh: Axes) -> Rewriter:
    """Rewrites the collectives."""
    rules = Rewriter()

    @rules.on(*_GROUPED)
    def grouped(out: Site) -> Tracer:
        (x,), params = out.operands, dict(out.params)
        axes = params.pop("axes")
        if not out.size or count(axes) == 1:
            return x if out.size else zeros(out.type)
        rows = tuple(map(tuple, groups(axes, mesh)))
        return _GROUPED[out.primitive](x, out.shape, rows, **params)

    @rules.on(portable.permute_p)
    def permute(out: Site) -> Tracer:
        rows = portable.replica_pairs(out.params["axes"], mesh, out.params["pairs"])
        if not (rows and out.size):
            return zeros(out.type)
        return mpi_p(*out.operands, op="permute", rows=rows)

    return rules


@functools.cache
def rank(mesh: Axes) -> Rewriter:
    """Rewrites `axis_index`, since XLA takes each process for replica 0."""
    rules = Rewriter()
    rules.on(portable.axis_index_p)(
        lambda index: portable.position_along(rank_p(), index.params["axes"], mesh)
    )
    return rules


def communicates(graph: Graph) -> bool:
    return mpi_p in all_primitives(graph)


def with_handshake(graph: Graph, fingerprint: int, activity: str) -> Graph:
    """`graph`, which first fails on all processes unless they have the same `fingerprint`."""
    params = Params(fingerprint=fingerprint, activity=activity)
    equations = [Equation(handshake_p, (), (), params, None), *graph.equations]
    return Graph(graph.name, graph.types, len(graph.in_types), equations, graph.outputs)
