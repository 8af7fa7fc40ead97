import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.core.editor import Editor
from sgraph.passes.simplify.common_subexpressions import merge_common_subexpressions


def merged(function):
    editor = Editor(sg.trace(function, sg.f32[3, 3]))
    merge_common_subexpressions(editor)
    sg.verify(graph := editor.finish())
    return graph


def test_equal_chains_become_one():
    graph = merged(lambda x: [np.exp(x * 2).sum(0) for _ in range(3)])
    assert len(graph.equations) == 4 and len(set(graph.outputs)) == 1


def test_other_literals_parameters_and_barriers_stay_apart():
    graph = merged(
        lambda x: [x * 0.0, x * -0.0, x.sum(0), x.sum(1), ops.barrier(x), ops.barrier(x)]
    )
    assert len(set(graph.outputs)) == 6
