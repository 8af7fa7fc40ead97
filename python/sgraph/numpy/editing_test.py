import numpy
import torch

from sgraph.numpy import editing
from tests.op_table import A, Op, case, table_test
from tests.oracles import run
from tests.run_time import assert_refuses, through_positions

S, I = numpy.s_, numpy.array  # noqa: E741
SOME = ["float64", "int32"]


def repeat(a, repeats, axis=None, size=None, truncate=False):
    return (
        numpy.repeat(a, repeats, axis).take(range(size), axis) if size else a.repeat(repeats, axis)
    )


def delete(arr, obj, axis=None, assume_unique_indices=False):
    return numpy.delete(arr, obj, axis)


def insert(arr, obj, values, axis=None):
    return numpy.insert(arr, obj if isinstance(obj, slice) else I(obj), values, axis)


def torch_insert(arr, obj, values, axis=None):
    def pick(flat, obj):
        old, new = flat[: arr.numel()], flat[arr.numel() :]
        return insert(old.reshape(arr.shape), obj, new.reshape(values.shape), axis)

    return through_positions(pick)(torch.cat([arr.ravel(), values.ravel()]), obj)


test_op = table_test(
    [
        Op(
            editing.repeat,
            [
                case(A(2, 3), I([2, 0, 3], "uint8"), 1, size=4, truncate=True),
                case(A(2, 3), 2, 0),
                case(A(2, 2), [0, 1, 3, 0]),
                case(A(2), I(3), size=6),
                case(A(), 0),
                case(A(0), []),
            ],
            repeat,
            through_positions(repeat),
            SOME,
            bad=[case(A(2), -1), case(A(2), [1] * 3), case(A(2), I([1, 1])), case(A(2), 1.0)],
        ),
        Op(
            editing.roll,
            [
                case(A(2, 3), I(-4, "int8"), 1),
                case(A(2, 3), 8),
                case(A(2, 3), (1, -1), (0, 1)),
                case(A(2, 3), I([1, 4], "uint8"), 1),
                case(A(2, 3), 1, (0, -1)),
                case(A(0, 3), I(1)),
                case(A(), 1),
            ],
            torch=through_positions(numpy.roll),
            dtypes=SOME,
            bad=[case(A(2), 0.5), case(A(2, 2), (1, 1, 1), (0, 1)), case(A(2), 1, 1)],
        ),
        Op(
            editing.delete,
            [
                case(A(2, 4), I(-1), 1),
                case(A(2, 3), 4),
                *[
                    case(A(5), obj)
                    for obj in (S[1:3], S[::-2], [0, -5, 3], [], [True, False] * 2 + [True])
                ],
                case(A(4), I([3, 0]), assume_unique_indices=True),
            ],
            delete,
            through_positions(delete),
            SOME,
            bad=[
                case(A(2), 2),
                case(A(2), [0, 2]),
                case(A(3), I([0, 1])),
                case(A(2), [True]),
                case(A(2), [1j]),
            ],
        ),
        Op(
            editing.insert,
            [
                case(A(2, 3), I([3, 0, -3]), A(2, 3), 1),
                case(A(2, 3), 1, A(2), 1),
                case(A(2, 3), [-1], A(2, 2), 1),
                case(A(2, 2), I(4), A(3)),
                case(A(4), S[::-2], A()),
                case(A(2), [False, True], A()),
                case(A(0), 0, A(2)),
            ],
            insert,
            torch=torch_insert,
            dtypes=SOME,
            bad=[case(A(2), 3, 1), case(A(2), [[0]], 1), case(A(2), [0, 1], A(3))],
        ),
    ]
)


def test_extreme_counts_and_shifts():
    def apply(x, counts, shift):
        padded = x.repeat(counts.clip(0, 1), total_repeat_length=3, fill_value=x[-1])
        nothing = x[:0].repeat(counts[:0], size=1, fill_value=7)
        return x.repeat(counts, size=3, truncate=True), padded, nothing, editing.roll(x, shift)

    got = run(apply, I([1, 2, 3]), I([0, 2**62, 2**62]), I(2**64 - 2, "uint64"))
    assert [y.tolist() for y in got] == [[2, 2, 2], [2, 3, 3], [7], [2, 3, 1]]


def test_counts_and_positions_out_of_range_raise():
    x = I([1, 2, 3])
    repeated = lambda counts: editing.repeat(x, counts, size=3)
    assert_refuses(repeated, [1, 0, 2], [[-1, 1, 2], [2, 2, -1]], "no negative count")
    assert_refuses(repeated, [1, 0, 2], [[4, 0, 0], [2**32, 1, 2], [2**62] * 3], "truncate=True")
    inserted = assert_refuses(
        lambda i: editing.insert(x, i, 0), [-3, 3], [[0, 4], [-4, 0]], "-3 to 3"
    )
    assert inserted.tolist() == [0, 1, 2, 3, 0]
    deleted = assert_refuses(lambda i: editing.delete(x, i), [-3], [[3], [-4]], "-3 to 2")
    assert deleted.tolist() == [2, 3]
