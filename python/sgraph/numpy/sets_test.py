import numpy

from sgraph.numpy import sets
from tests.op_table import A, Op, case, table_test
from tests.oracles import run

I, NAN = numpy.array, numpy.nan  # noqa: E741
SOME = ["float64", "int32"]
NANS = I([NAN, 1, 0.0, NAN, -0.0, 1])


def unique(ar, index=False, inverse=False, counts=False, axis=None, *, size, **options):
    fill, _ = options.pop("fill_value", None), options.pop("truncate", None)
    values, firsts, groups, totals = numpy.unique(ar, True, True, True, axis, **options)
    present = numpy.arange(size) < len(totals)
    slots = numpy.arange(size) * present
    values = values.take(slots, axis or 0)
    values = values if fill is None else numpy.where(present, values, values.dtype.type(fill))
    others = [(firsts[slots], index), (groups, inverse), (totals[slots] * present, counts)]
    return (values, *[x for x, wanted in others if wanted])


def torch_unique(ar, *flags, size, fill_value=0, truncate=False):
    axis = flags[3] if len(flags) > 3 else None
    _, firsts, counts = unique(ar.detach().numpy(), True, False, True, axis, size=size)
    picked = ar.ravel()[firsts] if axis is None else ar.movedim(axis, 0)[firsts].movedim(0, axis)
    return picked.where(ar.new_tensor(counts) != 0, fill_value)


def standard(function, *flags):
    return Op(
        function,
        [case(A(2, 3), size=4, fill_value=9, truncate=True), case(NANS, size=4)],
        lambda x, **options: unique(x, *flags, **options, equal_nan=False),
        torch_unique,
        SOME,
        bad=[case(A(2))],
    )


test_op = table_test(
    [
        Op(
            sets.unique,
            [
                case(A(2, 3), True, True, True, size=7, fill_value=1),
                case(
                    A(2, 5, low=0, high=2), True, True, True, 1, size=4, fill_value=1, truncate=True
                ),
                case(A(), size=1),
                case(NANS, True, True, True, size=5, fill_value=9),
                case(NANS, False, True, True, size=1, truncate=True),
            ],
            unique,
            torch_unique,
            [*SOME, "bfloat16", "complex128", "bool"],
            bad=[case(A(2)), case(A(2), size=-1), case(A(2), axis=1, size=1)],
        ),
        standard(sets.unique_all, True, True, True),
        standard(sets.unique_counts, False, False, True),
        standard(sets.unique_inverse, False, True),
        standard(sets.unique_values),
    ]
)


def test_an_empty_array():
    result = run(lambda x: sets.unique_all(x, size=2, fill_value=7), numpy.zeros((0, 2)))
    assert (result.values.tolist(), result.counts.tolist()) == ([7, 7], [0, 0])
    assert result.inverse_indices.shape == (0, 2)


def test_the_inverse_is_right_whatever_the_size():
    inverse = lambda x: sets.unique_inverse(x, size=2).inverse_indices
    assert run(inverse, I([7, 5, 6])).tolist() == [2, 0, 1]
