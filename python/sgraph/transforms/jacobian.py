"""Whole Jacobians and Hessians: a JVP or a VJP, batched over a basis."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, overload

from sgraph.core import dtypes, tree
from sgraph.core.errors import InvalidGraphError, TypeMismatchError
from sgraph.core.graph import Graph, all_graphs
from sgraph.core.trace import name_of, rewrap
from sgraph.core.tracer import REPLICA, Tracer, next_serial
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import convert, tie
from sgraph.primitives.arithmetic import sub_p
from sgraph.primitives.creation import iota_p, like
from sgraph.primitives.derivatives import instantiate
from sgraph.primitives.layout import move_axis, reshape
from sgraph.primitives.selection import eq_p
from sgraph.primitives.slicing import slice_axis
from sgraph.transforms.application import Application, Side, application, transformed
from sgraph.transforms.autodiff import check_differentiable, check_pair
from sgraph.transforms.backward import linearize_values
from sgraph.transforms.batching import batch_values, force_batched
from sgraph.transforms.forward import check_forward_mode, has_tangent
from sgraph.transforms.interpreter import trace_groups
from sgraph.transforms.masks import pick, spread
from sgraph.transforms.partial_eval import split_graph
from sgraph.transforms.python_ints import check_python_ints
from sgraph.transforms.whole_derivatives import forward_derivative, reverse_derivative

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def _offsets(types: Sequence[TensorType]) -> list[int]:
    return list(itertools.accumulate((type.size for type in types), initial=0))


def _basis(types: Sequence[TensorType]) -> list[Tracer]:
    """An identity matrix with a row for each element of `types`, cut into an array for each."""
    *starts, total = _offsets(types)
    parts = []
    for type, start in zip(types, starts):
        grid = tensor_type(dtypes.I32 if total < 2**31 else dtypes.I64, (total, type.size))
        is_one = eq_p(
            sub_p(iota_p(type=grid, axis=0), iota_p(type=grid, axis=1)), like(grid, start)
        )
        parts.append(reshape(convert(is_one, type.dtype), (total, *type.shape)))
    return parts


def _refuse_collectives(derivative: Graph) -> None:
    for graph in all_graphs(derivative):
        for equation in graph.equations:
            if equation.primitive.depends & REPLICA and any(
                has_tangent(graph.types[v]) for v in equation.inputs
            ):
                raise InvalidGraphError(
                    f"a Jacobian cannot pass through the collective at {equation.location}: every "
                    "replica would "
                    "move the same element at once. Use sg.jvp or sg.vjp, or put sg.stop_gradient "
                    "around it."
                )


def _blocks(
    applied: Application, out_types: Sequence[TensorType], forward: bool
) -> tuple[list[Tracer], list[list[Tracer]]]:
    """The outputs; and for each inexact one of `out_types`, a block for each inexact input."""
    graph, in_types = applied.graph, applied.inputs.types
    in_mask = list(map(has_tangent, in_types))
    out_mask = [*map(has_tangent, out_types), *[False] * (len(graph.outputs) - len(out_types))]
    ins, outs = pick(in_mask, in_types), pick(out_mask, graph.out_types)

    def one_direction(operands: list[Tracer], direction: list[Tracer]) -> list[Tracer]:
        if forward:
            start = next_serial()
            outputs, dots = forward_derivative(
                graph, operands, applied.scatter(spread(in_mask, direction))
            )
            check_forward_mode(pick(out_mask, dots), start)
            return [*outputs, *map(instantiate, pick(out_mask, dots), outs)]
        outputs, linear = linearize_values(graph, operands, applied.active)
        cotangents = reverse_derivative(linear, spread(out_mask, direction))
        return [
            *outputs,
            *map(instantiate, [cotangents[i] for i in pick(in_mask, applied.selected)], ins),
        ]

    seeds = ins if forward else outs
    offsets, count = _offsets(seeds), len(graph.outputs)
    single = trace_groups(graph.name, one_direction, applied.operands, seeds)
    batched = [False] * len(applied.operands) + [True] * len(seeds)
    if single.uses_mesh:
        _refuse_collectives(split_graph(single, tuple(batched)).unknown)
    results, flags = batch_values(single, applied.operands + _basis(seeds), batched, offsets[-1])
    stacks = tie(
        force_batched(results[count:], flags[count:], [True] * len(results), offsets[-1]),
        results[:count],
    )

    def block(row: int, column: int) -> Tracer:
        seed, stack = (column, stacks[row]) if forward else (row, stacks[column])
        part = slice_axis(stack, 0, offsets[seed], offsets[seed + 1])
        return reshape(
            move_axis(part, 0, part.ndim - 1) if forward else part,
            outs[row].shape + ins[column].shape,
        )

    return results[:count], [
        [block(row, column) for column in range(len(ins))] for row in range(len(outs))
    ]


def _check_kinds(
    name: str, side: Side, other: Sequence[TensorType], holomorphic: bool, role: str
) -> None:
    """One seed for each element gives the whole derivative only if it is real, or holomorphic."""
    inexact = [type for type in (*side.types, *(other if holomorphic else ())) if has_tangent(type)]
    if wrong := [type for type in inexact if (type.dtype.kind == "c") != holomorphic]:
        expected = (
            "complex arguments and results with holomorphic=True"
            if holomorphic
            else f"real {role}, or holomorphic=True"
        )
        raise TypeMismatchError(
            f"{name}: expected {expected}; got {wrong[0]}. Otherwise use sg.jvp or sg.vjp."
        )


def _jacobian(name: str, fn: Any, argnums: Argnums, has_aux: bool, holomorphic: bool) -> Any:
    forward = name == "jacfwd"

    def function(*args: Any, **kwargs: Any) -> Any:
        applied = application(fn, args, kwargs, argnums)
        check_differentiable(name_of(fn), applied)
        inputs, outputs = applied.inputs, applied.outputs
        if has_aux:
            check_pair(name_of(fn), outputs.structure)
            first = tree.children(outputs.structure)[0]
            outputs = Side(
                first, outputs.types[: first.num_leaves], outputs.weak[: first.num_leaves]
            )
        check_python_ints(name_of(fn), applied, len(outputs.types))
        seeded, other = (inputs, outputs) if forward else (outputs, inputs)
        _check_kinds(name, seeded, other.types, holomorphic, "arguments" if forward else "results")
        values, blocks = _blocks(applied, outputs.types, forward)

        rows = []
        for row, is_weak in zip(spread(map(has_tangent, outputs.types), blocks), outputs.weak):
            # A block has the dtype of the result in forward mode, and of the argument in reverse.
            weak = [
                is_weak if forward else flag
                for flag, t in zip(inputs.weak, inputs.types)
                if has_tangent(t)
            ]
            by_argument = (
                None
                if row is None
                else tree.unflatten(
                    inputs.structure, spread(map(has_tangent, inputs.types), rewrap(row, weak))
                )
            )
            rows.append(
                by_argument
                if by_argument is None or isinstance(argnums, Sequence)
                else by_argument[0]
            )
        result = tree.unflatten(outputs.structure, rows)
        return (result, applied.outputs.build(values)[1]) if has_aux else result

    return transformed(name, fn, function)


@overload
def jacfwd(
    fn: Graph, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Graph: ...
@overload
def jacfwd(
    fn: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function: ...
def jacfwd(fn: Any, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Any:
    """The Jacobian, column by column in forward mode: best for few inputs.

    It has the tree of the result, with the tree of the arguments at each leaf. A block's shape
    is the result's, then the argument's. The options are those of `grad`; `holomorphic` promises
    that a complex function is.
    """
    return _jacobian("jacfwd", fn, argnums, has_aux, holomorphic)


@overload
def jacrev(
    fn: Graph, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Graph: ...
@overload
def jacrev(
    fn: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function: ...
def jacrev(fn: Any, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Any:
    """Like `jacfwd`, row by row in reverse mode: best for few outputs."""
    return _jacobian("jacrev", fn, argnums, has_aux, holomorphic)


@overload
def hessian(
    fn: Graph, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Graph: ...
@overload
def hessian(
    fn: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function: ...
def hessian(fn: Any, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Any:
    """The second derivatives: `jacfwd` of `jacrev`."""
    return jacfwd(jacrev(fn, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)
