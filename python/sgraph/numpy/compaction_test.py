import numpy
import pytest

import sgraph.numpy as np
from sgraph.numpy import compaction
from tests.op_table import A, Op, case, table_test
from tests.oracles import run
from tests.run_time import through_positions

I = numpy.array  # noqa: E741
SOME = ["float64", "int32", "bool"]
SPARSE = I([[0, numpy.nan, -0.0], [2, 0, -1]])


def fitted(x, size, fill_value, axis=0):
    padding = [(0, size * (i == axis)) for i in range(x.ndim)]
    return numpy.pad(x, padding, constant_values=fill_value).take(range(size), axis)


def nonzero(a, size, fill_value=0, truncate=False):
    fills = numpy.broadcast_to(fill_value, a.ndim)
    return tuple(fitted(i, size, fill) for i, fill in zip(numpy.nonzero(a), fills))


def compress(condition, a, axis=None, size=0, fill_value=0, truncate=False):
    return fitted(numpy.compress(condition, a, axis), size, fill_value, axis or 0)


def torch_compress(condition, a, axis=None, size=0, fill_value=0, truncate=False):
    kept = numpy.compress(condition.numpy(), numpy.ones(a.shape), axis)
    pick = through_positions(lambda x: compress(condition.numpy(), x, axis, size))
    present = a.new_tensor(fitted(kept, size, 0, axis or 0))
    return pick(a) * present if kept.size else present


CASES = [
    case(A(2, 3), size=4, fill_value=0, truncate=True),
    case(SPARSE, size=5, fill_value=-1),
    case(SPARSE, size=2, truncate=True),
    case(A(0, 2), size=1, fill_value=0),
    case(A(3), size=0, truncate=True),
]
BAD = [case(A(3)), case(A(3), size=-1), case(A(3), size=1, fill_value=0.5)]
COMMON = {"dtypes": SOME, "bad": BAD, "smooth": False}

test_op = table_test(
    [
        Op(
            compaction.nonzero, [*CASES, case(SPARSE, size=4, fill_value=(7, 8))], nonzero, **COMMON
        ),
        Op(
            np.where,
            CASES[:2],
            nonzero,
            bad=[case(A(2), 1), case(A(2), 1, 2, size=1)],
            smooth=False,
        ),
        Op(compaction.flatnonzero, CASES, lambda a, **k: nonzero(a.ravel(), **k), **COMMON),
        Op(compaction.argwhere, CASES, lambda a, **k: numpy.stack(nonzero(a, **k), 1), **COMMON),
        Op(
            compaction.compress,
            [
                case(I([True, False, True]), A(2, 4), 1, size=3, fill_value=0),
                case(I([0, 2, 1]), A(2, 2), size=1, truncate=True),
                case(I([], bool), A(0), size=2, fill_value=1),
            ],
            compress,
            torch_compress,
            SOME,
            bad=[case(A(3), A(2), size=1), case(A(1, 1), A(2), size=1), case([0, 1], A(1))],
        ),
        Op(
            compaction.extract,
            [case(SPARSE, A(2, 3), size=3)],
            lambda c, a, size: compress(c.ravel(), a, size=size),
            lambda c, a, size: torch_compress(c.ravel(), a, size=size),
            SOME,
        ),
    ]
)


def test_a_known_mask_needs_no_size():
    def apply(x):
        return (
            compaction.extract(SPARSE, x),
            compaction.argwhere(1),
            np.asarray(SPARSE).nonzero()[1],
        )

    kept, empty, columns = run(apply, numpy.arange(6))
    assert (kept.tolist(), empty.shape, columns.tolist()) == ([1, 3, 5], (1, 0), [1, 0, 2])


def test_the_error_names_size():
    with pytest.raises(TypeError, match="size=n"):
        compaction.nonzero(np.arange(3))
