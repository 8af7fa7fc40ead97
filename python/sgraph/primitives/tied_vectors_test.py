import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.primitives.tied_vectors import probe, tied_tangent_p
from tests.oracles import run

TIES = numpy.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
ONES, EYE = numpy.ones((3, 3)), numpy.eye(3)


def tangent(change, spans=False, by_pairs=True, rows=(0, 3)):
    return tied_tangent_p(2 * change, change, TIES, EYE, rows=rows, by_pairs=by_pairs, spans=spans)


def test_forward_a_column_that_turns_is_nan():
    def results(change):
        return [
            tangent(change),
            tangent(change * ~TIES + 1e-17),
            tangent(change * EYE, by_pairs=False, rows=(1, 2)),
            tangent(change, spans=True),
        ]

    turned, kept, in_one_row, as_span = map(numpy.isnan, run(results, ONES))
    assert turned.tolist() == [[True, True, False]] * 3 and not kept.any() and not as_span.any()
    assert numpy.argwhere(in_one_row).tolist() == [[1, 0], [1, 1]]


def test_in_reverse_a_use_or_a_felt_turn_is_nan():
    def gradients(one):
        functions = [
            lambda x: tangent(x, None)[:, 2].sum(),
            lambda x: tangent(x, True).sum(),
            lambda x: 0 * tangent(x, None)[:, 1].sum(),
            lambda x: tangent(x, True)[0, 1],
        ]
        return [sg.transpose(sg.trace(function, ONES))(one)[0] for function in functions]

    unused, symmetric, *lost = run(gradients, numpy.float64(1))
    assert unused.tolist() == [[0, 0, 2]] * 3 and (symmetric == 2).all()
    assert all(numpy.isnan(gradient).any() for gradient in lost)


def test_probes_are_independent():
    rows = run(lambda: np.concatenate([probe(sg.f64[5, 10], seed) for seed in (0, 1)]))
    assert numpy.linalg.cond(rows) < 1e4


def test_operands_must_fit():
    with pytest.raises(sg.ShapeError, match="do not fit"):
        tangent(np.ones((2, 2)))
