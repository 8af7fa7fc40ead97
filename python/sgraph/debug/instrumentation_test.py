import sgraph as sg
import sgraph.numpy as np
from sgraph.core.failure import expand_source_references
from sgraph.core.graph import all_graphs
from sgraph.debug.instrumentation import Watcher, watched


class Recorder(Watcher):
    seen: list

    def checks(self, equation, operands, results):
        self.seen.append(equation.primitive.name)
        yield results[0] == results[0], self.describe(equation, "failed", "A hint.")


def test_a_graph_that_is_used_many_times_is_rewritten_once():
    Recorder.seen = []
    inner = sg.trace(np.sin, sg.f32[2])
    graph = sg.trace(lambda x: inner(inner(inner(x))), sg.f32[2])
    result = watched(graph, (Recorder,))
    assert Recorder.seen == ["sin", "call", "call", "call"]
    assert len(all_graphs(result)) == 2 and result.signature == graph.signature
    assert result.effectful and not graph.effectful


def test_a_message_has_the_operation_its_types_and_the_line():
    graph = sg.trace(lambda x: x * x, sg.f32[2])
    failure = Watcher(graph).describe(graph.equations[0], "f", "h")
    first, place, source, hint = expand_source_references(failure.with_source_reference()).split(
        "\n"
    )
    assert (first, hint) == ("mul(f32[2], f32[2]) f", "h")
    assert "instrumentation_test.py" in place and "x * x" in source
