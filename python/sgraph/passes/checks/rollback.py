"""Makes a failed check fail every replica, and gives back the state that the run consumed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sgraph.control.loop_primitives import while_p
from sgraph.core import dtypes
from sgraph.core.axes import Axes
from sgraph.core.call import effects_of, repeat, replay
from sgraph.core.graph import Equation, Graph, all_graphs, subgraphs
from sgraph.core.location import interpreter
from sgraph.core.rewriter import all_primitives
from sgraph.core.trace import close, new_inputs
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import tensor_type
from sgraph.core.values import full, tie
from sgraph.passes.checks.status import shared_status
from sgraph.primitives import index_windows
from sgraph.primitives.barrier import barrier
from sgraph.primitives.bitwise import and_p, not_p
from sgraph.primitives.broadcast import broadcast
from sgraph.primitives.creation import like
from sgraph.primitives.gather import gather
from sgraph.primitives.runtime_check import check_p
from sgraph.primitives.scatter import scatter_p
from sgraph.primitives.selection import ne_p, select_p
from sgraph.primitives.slicing import concatenate, slice_axis

# Unless its updates leave this much of an array alone, choosing between whole arrays costs less.
_UNTOUCHED_BYTES = 1 << 14


class _Update(NamedTuple):
    """A scatter, apart from the array that it writes to."""

    values: Tracer
    indices: Sequence[Tracer]
    params: Params

    def only_if(self, condition: Tracer, x: Tracer) -> Tracer:
        windows = x.shape, self.indices, self.params["axes"], self.params["sizes"]
        first, *rest = index_windows.clamped_starts(*windows)
        happens = broadcast(condition, first.shape)
        if not self.params["clamp"]:
            happens = and_p(happens, index_windows.in_range(*windows))
        first = select_p(happens, first, like(first, -1))
        return scatter_p(x, self.values, first, *rest, **Params(self.params, clamp=False))

    def with_undo(self, x: Tracer) -> tuple[Tracer, "_Update"]:
        """The updated `x`, and the update that gives `x` again."""
        old = gather(x, self.indices, self.params["axes"], self.params["sizes"])
        # Stored together, the old values are read before the new ones overwrite them in place.
        both = barrier(concatenate([old, self.values], 0), materialize=True)
        old, new = (slice_axis(both, 0, start, start + len(old)) for start in (0, len(old)))
        undo = _Update(old, self.indices, Params(self.params, combine="set"))
        return scatter_p(x, new, *self.indices, **self.params), undo


def _needs_new_state(equation: Equation) -> bool:
    """Whether it has a check; or control flow that could hang if it saw the old state instead."""
    inner = list(subgraphs(equation.params)) if equation.primitive.multiple_results else []
    primitives = {equation.primitive}.union(*map(all_primitives, inner))
    return check_p in primitives or while_p in primitives or any(g.uses_mesh for g in inner)


def _with_updates_inlined(graph: Graph, restored: Mapping[int, int]) -> Graph:
    """`graph` without the calls that may update a part of the state."""
    large = {graph.in_types[i] for i in restored.values()}
    large = {type for type in large if type.nbytes > _UNTOUCHED_BYTES}
    inlined = {
        inner
        for inner in all_graphs(graph)[1:]
        if not large.isdisjoint(inner.out_types) and scatter_p in all_primitives(inner)
    }
    if not inlined:
        return graph
    inputs = new_inputs(graph.in_types)
    return close(graph.name, inputs, replay(graph, inputs, inlined), graph.signature)


def _small_updates(graph: Graph, scatters: Mapping[int, Equation], new: int, old: int) -> list[int]:
    """The results of the scatters that make `new` of `old`, last first; none if that is not all."""
    chain, untouched = [], graph.types[old].nbytes
    while new in scatters:
        chain.append(new)
        new, values, *_ = scatters[new].inputs
        untouched -= 2 * graph.types[values].nbytes
    return chain if new == old and untouched > _UNTOUCHED_BYTES else []


@interpreter
def with_rollback(graph: Graph, axes: Axes, restored: Mapping[int, int]) -> Graph:
    """`graph`, which has a check, such that after a failure some outputs are inputs.

    Args:
      graph: what each replica runs.
      axes: those of the mesh.
      restored: for each such output, the position of the input.
    """
    graph = _with_updates_inlined(graph, restored)
    decided = max(n for n, equation in enumerate(graph.equations) if _needs_new_state(equation))
    scatters = {e.outputs[0]: e for e in graph.equations if e.primitive is scatter_p}
    sources = {graph.outputs[output]: old for output, old in restored.items()}
    chains = {new: _small_updates(graph, scatters, new, old) for new, old in sources.items()}
    in_place = {value for chain in chains.values() for value in chain}

    values = new_inputs(graph.in_types)
    undo: dict[int, _Update] = {}
    failed, chosen = full(False, tensor_type(dtypes.BOOL, ())), set()

    def unless_failed(new: Tracer, old: int) -> Tracer:
        return select_p(broadcast(failed, new.shape), values[old], new)

    for position, equation in enumerate(graph.equations):
        operands, is_late = [values[value] for value in equation.inputs], position > decided
        if in_place.isdisjoint(equation.outputs):
            values += repeat(graph, equation, operands)
        else:
            x, update = operands[0], _Update(operands[1], operands[2:], equation.params)
            if is_late:
                x = update.only_if(not_p(failed), x)
            else:
                x, undo[equation.outputs[0]] = update.with_undo(x)
            values.append(x)
        if position == decided:
            status = shared_status(axes)
            failed = ne_p(status, like(status, 0))
        for new in equation.outputs if is_late else ():
            # Later equations read the choice, so that the array is stored once.
            if new in sources and not chains[new]:
                values[new] = unless_failed(values[new], sources[new])
                chosen.add(new)

    outputs = [values[value] for value in graph.outputs]
    for output, old in restored.items():
        new = graph.outputs[output]
        if sources[new] != old or not (chains[new] or new in chosen or new == old):
            outputs[output] = unless_failed(outputs[output], old)
            continue
        for value in filter(undo.__contains__, chains[new]):
            outputs[output] = undo[value].only_if(failed, outputs[output])
    effects = [*effects_of(graph, values), failed]
    return close(graph.name, values[: len(graph.in_types)], tie(outputs, effects), graph.signature)
