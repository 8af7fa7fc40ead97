"""Loop-invariant code motion: what is the same at every step is computed once, before the loop."""

from collections.abc import Sequence

from sgraph.control import loop_invariants
from sgraph.control.loop_primitives import Loop, scan_p, surely_starts, while_p
from sgraph.control.remat import remat_p
from sgraph.core.call import repeat
from sgraph.core.editor import Site
from sgraph.core.graph import Equation, Graph, subgraphs
from sgraph.core.rewriter import Rewriter, all_primitives
from sgraph.core.tracer import Tracer
from sgraph.core.values import tie
from sgraph.primitives.barrier import barrier_p
from sgraph.primitives.selection import COMPARISONS
from sgraph.transforms.interpreter import interpret, trace_groups
from sgraph.transforms.masks import merge, split

rules = Rewriter(repeat=True)


@rules.on(scan_p, while_p)
def _unchanged_carry(site: Site) -> list[Tracer] | None:
    loop = Loop.of(**site.params)
    if not any(unchanged := loop_invariants.unchanged_carry(loop)):
        return None
    operands, fixed = loop_invariants.regrouped(loop, unchanged, site.operands)
    results = loop_invariants.with_more_consts(loop, unchanged).apply(operands)
    return merge(unchanged, results, fixed)


def _can_move(equation: Equation, surely_runs: bool) -> bool:
    primitive = equation.primitive
    if not primitive.builtin or primitive.own_bits(equation.params) or primitive is barrier_p:
        return False
    if not primitive.multiple_results:
        return True
    if primitive is remat_p and equation.params["is_repeat"]:
        return False
    # A loop that never starts may hold one that would never end.
    inner = [primitive, *(p for g in subgraphs(equation.params) for p in all_primitives(g))]
    return surely_runs or while_p not in inner


def _is_costly(equation: Equation) -> bool:
    """Any other costs less to fuse into its users at each step than to read from memory."""
    primitive = equation.primitive
    only_moves = not primitive.makes_nan and (primitive.elementwise or primitive.linear)
    is_light = only_moves or primitive.cheap or primitive in COMPARISONS
    return bool(equation.inputs or primitive.multiple_results) and not is_light


def _invariants(graph: Graph, num_consts: int, surely_runs: bool) -> list[Equation]:
    """The equations that depend only on consts; none if none of them is costly."""

    def make() -> list[Equation]:
        values, found = set(range(num_consts)), []
        for equation in graph.equations:
            if values.issuperset(equation.inputs) and _can_move(equation, surely_runs):
                values.update(equation.outputs)
                found.append(equation)
        return found if any(map(_is_costly, found)) else []

    return graph.derived(("invariants", num_consts, surely_runs), make)


def _computed_once(
    graph: Graph, equations: Sequence[Equation], consts: Sequence[Tracer]
) -> dict[int, Tracer]:
    """The results of the costly ones among `equations`, by their numbers in `graph`."""
    values = dict(enumerate(consts))
    for equation in equations:
        results = repeat(graph, equation, [values[value] for value in equation.inputs])
        values.update(zip(equation.outputs, results))
    return {value: values[value] for e in equations if _is_costly(e) for value in e.outputs}


@rules.on(scan_p, while_p)
def _costly_invariants(site: Site) -> list[Tracer] | None:
    loop = Loop.of(**site.params)
    steps, consts, carry, xs = loop.groups(site.operands)
    surely_runs = surely_starts(steps)
    graphs = [loop.body, *([loop.cond] if loop.cond else [])]
    moved = [
        _computed_once(graph, _invariants(graph, len(consts), surely_runs), consts)
        for graph in graphs
    ]
    if not any(moved):
        return None
    added = [x for values in moved for x in values.values()]

    def remainder(index: int) -> Graph:
        graph = graphs[index]

        def function(new: list[Tracer], inputs: list[Tracer]) -> list[Tracer]:
            given = dict(zip(moved[index], split(new, len(moved[0]))[index]))

            def step(equation: Equation, operands: list[Tracer]) -> list[Tracer]:
                if given.keys().isdisjoint(equation.outputs):
                    return repeat(graph, equation, operands)
                return [given[value] for value in equation.outputs]

            return tie(*interpret(graph, inputs, step))

        return trace_groups(graph.name, function, added, graph.in_types)

    smaller = loop._replace(
        body=remainder(0), cond=loop.cond and remainder(1), num_consts=len(added) + len(consts)
    )
    return smaller.apply(steps + added + consts + carry + xs)
