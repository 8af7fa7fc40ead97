import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import ops
from sgraph.primitives.bounds import OUT_OF_RANGE
from tests.oracles import run

PROMISE = "promise_in_bounds"


def reported(result):
    """Whether any node behind `result` reports an index."""
    found, stack, seen = sg.numpy.asarray(False), [result], set()
    while stack:
        if id(node := stack.pop()) not in seen:
            seen.add(id(node))
            stack += node.operands
            if rule := OUT_OF_RANGE.get(node.primitive):
                found |= rule(*node.operands, **node.params)
    return found


@pytest.mark.parametrize(
    ("dtype", "inside", "outside"),
    [
        ("int8", [-128, -1, 127], []),
        ("uint8", [0, 255], []),
        ("int32", [-300, 299], [-301, 300, -(2**31), 2**31 - 1]),
        ("int64", [5], [2**32 + 5, 2**63 - 1, -(2**63), 5 - 2**32]),
        ("uint64", [299], [2**32 + 5, 2**64 - 1, 2**63]),
    ],
)
def test_no_index_wraps_around(dtype, inside, outside):
    def both(x, i):
        read, written = ops.gather(x, i, mode=PROMISE), ops.scatter(x, i, -1, mode=PROMISE)
        return read, (written < 0).any(), reported(read), reported(written)

    x, indices = numpy.arange(300), numpy.array(inside + outside, dtype)
    reads = [i % 300 for i in inside] + [299 if i > 0 else 0 for i in outside]
    flags = [False] * len(inside) + [True] * len(outside)
    expected = [reads, [not flag for flag in flags], flags, flags]
    mapped, single = run(
        lambda x, i: (sg.vmap(both, (None, 0))(x, i), [both(x, one) for one in i]), x, indices
    )
    assert [column.tolist() for column in mapped] == expected
    assert numpy.transpose(single).tolist() == expected


def test_modes_and_windows():
    def reports(x, i):
        quiet = [ops.gather(x, i + 9, mode=mode) for mode in ("clip", "fill")]
        quiet += [ops.scatter(x, i + 9, 1, mode=mode) for mode in ("clip", "drop")]
        windows = [ops.dynamic_slice(x, [i], [size], mode=PROMISE) for size in (2, 3)]
        backward = sg.grad(lambda x: ops.gather(x, i + 9, mode=PROMISE))(x)
        return [reported(y) for y in (*quiet, *windows, backward)]

    assert run(reports, numpy.ones(4), numpy.int32(2)) == [False] * 5 + [True] * 2


def test_padding_and_dropping_on_purpose_are_not_reported():
    def results(x, i):
        return [
            *x.nonzero(size=9, fill_value=0),
            *np.unique_all(x, size=9, fill_value=0),
            *np.histogram(x, 2, (0, 1)),
            np.bincount(i, size=1, truncate=True),
            np.compress(x, x, size=9, fill_value=0),
            np.interp(x * 9, x, x),
            np.nanquantile(x, 1),
            x.repeat(i, size=2, truncate=True),
            x.take(i, mode="wrap"),
            x.at[i].get(mode=PROMISE),
        ]

    got = run(
        lambda *args: [reported(y) for y in results(*args)], numpy.arange(3.0), numpy.arange(7, 10)
    )
    assert got == [False] * 13 + [True]
