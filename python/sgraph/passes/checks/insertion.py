"""Replaces each precondition with a run-time check, or with nothing if it always holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sgraph.core.editor import Editor, Site
from sgraph.core.graph import Equation, Graph, descend, map_subgraphs, subgraphs
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Params, Tracer
from sgraph.primitives.bitwise import and_p
from sgraph.primitives.creation import like
from sgraph.primitives.preconditions import PRECONDITIONS, has_preconditions, require_p
from sgraph.primitives.runtime_check import check
from sgraph.primitives.selection import ge_p, le_p, ne_p

if TYPE_CHECKING:
    from sgraph.passes.checks.range_analysis import Proof


def _condition(site: Site) -> Tracer:
    if site.primitive is require_p:
        return site.operands[1]
    (x,), low, high = site.operands, site.params["low"], site.params["high"]
    if low > high:
        return ne_p(x, x)
    return and_p(ge_p(x, like(x, low)), le_p(x, like(x, high)))


class _Insertion(Rewriter):
    """Rewrites one use of a graph. `done` has the graphs that other proofs have given."""

    def __init__(self, editor: Editor, proof: Proof, done: dict[Proof, Graph]) -> None:
        super().__init__()
        equations = editor.equations
        self._proven = {equations[position].outputs for position in proof.proven}
        self._nested = {id(equations[position]): proofs for position, proofs in proof.nested}
        self._done = done
        self.on(*PRECONDITIONS)(self._checked)

    def _checked(self, site: Site) -> Tracer:
        x = site.operands[0]
        if site.equation.outputs in self._proven:
            return x
        return check([x], _condition(site), site.params["message"], site.location)[0]

    def nested(self, equation: Equation) -> Params:
        if (proofs := self._nested.get(id(equation))) is None:
            return equation.params
        remaining = iter(proofs)
        return map_subgraphs(equation.params, lambda graph: self._inner(graph, next(remaining)))

    def _inner(self, graph: Graph, proof: Proof) -> Graph:
        if proof not in self._done and has_preconditions(graph):
            editor = Editor(graph)
            descend(graph, lambda: _Insertion(editor, proof, self._done).edit(editor))
            self._done[proof] = editor.finish()
        return self._done.get(proof, graph)


class _Checks(Rewriter):
    def enters(self, graph: Graph) -> bool:
        return has_preconditions(graph)

    def edit(self, editor: Editor) -> None:
        carriers = editor.positions(p for p in editor.primitives if p.multiple_results)
        inner = (g for position in carriers for g in subgraphs(editor.equations[position].params))
        if PRECONDITIONS.isdisjoint(editor.primitives) and not any(map(has_preconditions, inner)):
            return
        from sgraph.passes.checks.range_analysis import prove  # Slow to import.

        current = editor.current.__getitem__
        live = [
            (position, equation._replace(inputs=tuple(map(current, equation.inputs))))
            for position, equation in enumerate(editor.equations)
            if editor.is_live(equation)
        ]
        _Insertion(editor, prove(editor.types, live), {}).edit(editor)


rules = _Checks()
