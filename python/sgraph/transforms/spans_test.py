import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.core.graph import all_graphs
from sgraph.transforms.spans import with_spans


def vectors(a):
    return np.linalg.eigh(a)[1]


@pytest.mark.parametrize(
    ("function", "spans"),
    [
        (lambda a, b: (vectors(a) * b, b), True),
        (lambda a, b: (vectors(a), np.linalg.eigvalsh(a)), True),
        (lambda a, b: (sg.jit(np.linalg.eigh)(a)[1], b), True),
        (lambda a, b: (sg.jit(lambda a, b: vectors(a) * b)(a, b), b), True),
        (lambda a, b: (sg.jit(lambda a, b: vectors(a) * b)(a, a), b), False),
        (lambda a, b: (np.multiply(*sg.jit(np.linalg.eigh)(a)), b), False),
        (lambda a, b: (sg.jit(vectors)(a) @ a, b), False),
        (lambda a, b: (vectors(a + b) * b, b), False),
    ],
)
def test_the_vectors_must_be_the_only_way_to_the_outputs_that_are_used(function, spans):
    _, linear = sg.linearize(sg.trace(function, sg.f32[2, 2], sg.f32[2, 2]))
    graph = with_spans(linear, (*[0] * (len(linear.in_types) - 2), 1, 2), (True, False))
    found = [
        e.params["spans"] for g in all_graphs(graph) for e in g.equations if "spans" in e.params
    ]
    assert found == [spans]
