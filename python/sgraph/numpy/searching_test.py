import numpy
import torch

import sgraph as sg
from sgraph.numpy import searching
from tests.op_table import A, Op, case, edge_values, table_test
from tests.oracles import run
from tests.run_time import assert_refuses

I, INF, NAN = numpy.array, numpy.inf, numpy.nan  # noqa: E741
SOME = ["float64", "bfloat16", "int32"]
EDGES = edge_values("float32")


def ascending(*shape):
    return A(*shape, make=numpy.sort)


def isin(x, table, invert=False):
    """NumPy compares uint64 with int64 in float64."""
    return (x.astype(object)[..., None] == I(table, object).ravel()).any(-1) != invert


def interp(x, *args, **options):
    """NumPy always gives 64 bits."""
    result = numpy.interp(x, *args, **options)
    return result.astype("float32") if x.dtype == "float32" else result


def torch_interp(x, xp, fp, left=None, right=None, period=None):
    if period:
        x, (xp, order) = x % period, (xp % period).sort()
        xp = torch.cat([xp[-1:] - period, xp, xp[:1] + period])
        fp = fp[torch.cat([order[-1:], order, order[:1]])]
    i = torch.searchsorted(xp, x).clamp(1, len(xp) - 1)
    inside = fp[i - 1] + (x - xp[i - 1]) * (fp[i] - fp[i - 1]) / (xp[i] - xp[i - 1])
    inside = torch.where(x < xp[0], fp[0] if left is None else left, inside)
    return torch.where(x > xp[-1], fp[-1] if right is None else right, inside)


test_op = table_test(
    [
        Op(
            searching.searchsorted,
            [
                case(ascending(5), A(2, 3)),
                case(A(0), A()),
                case(I([3, 1, 2]), A(4), "right", I([1, 2, 0])),
                *[case(numpy.sort(EDGES), EDGES, side) for side in ("left", "right")],
            ],
            dtypes=[*SOME, "complex128"],
            bad=[case(A(2, 2), 0), case(A(2), 0, "middle"), case(A(2), 0, sorter=[0])],
            smooth=False,
        ),
        Op(
            searching.digitize,
            [
                case(A(5), ascending(3)),
                case(EDGES, I([7, 1, 1, 0], "float32")),
                case(EDGES, [7, 1, 1, 0], True),
                case(A(2), A(0)),
            ],
            dtypes=SOME,
            bad=[case(A(2), [0, 2, 1]), case(1j, A(2))],
            smooth=False,
        ),
        Op(
            searching.isin,
            [
                case(A(2, 3), A(2, 2)),
                case(A(3), A(0), invert=True),
                case(EDGES, numpy.tile(EDGES[:7], 5)),
                case(I([255, 1], "uint8"), [-1, 1, 999]),
                case(I([2**64 - 1, 2**62 + 1, 3], "uint64"), I([-1, 2**62, 3] * 11)),
            ],
            isin,
            dtypes=SOME,
            smooth=False,
        ),
        Op(
            searching.interp,
            [
                case(A(2, 4), ascending(4), A(4)),
                case(A(6, low=-9, high=9), ascending(2), A(2), A(), A()),
                case(A(4), A(3), A(3), period=2.5),
                case(
                    I([-INF, 0, 0.5, 1, 1.5, 2, 3, NAN, INF]), I([0.0, 1, 1, 2]), I([1, 2, 5, INF])
                ),
                case(I([0.0, 1, 2]), I([1.0]), I([2j])),
                case(I([0, 1, 2]), I([0, 1, 1]), I([3, 4, 5])),
            ],
            interp,
            torch=torch_interp,
            dtypes=["float64", "float16"],
            bad=[case(A(), A(2), A(3)), case(A(), A(0), A(0)), case(A(), A(2), A(2), period=0)],
        ),
    ]
)


def test_tables_of_every_small_length():
    rng = numpy.random.default_rng(0)
    tables, v = [numpy.sort(rng.integers(0, 6, n)) for n in range(12)], numpy.arange(-1, 7)
    results = run(lambda tables, v: [a.searchsorted(v) for a in tables], tables, v, quick=True)
    assert [y.tolist() for y in results] == [a.searchsorted(v).tolist() for a in tables]


def test_the_search_is_logarithmic():
    small, large = (sg.trace(searching.searchsorted, sg.f32[2**n], sg.f32[9]) for n in (10, 20))
    assert len(large.equations) <= 2 * len(small.equations)


def test_interp_has_slopes_at_its_knots_and_beyond():
    def slopes(x, **ends):
        return sg.grad(lambda x: searching.interp(x, [0, 1, 2], [0, 2, 5], **ends).sum())(x)

    x = I([-1, 0, 0.5, 1, 2, INF])
    flat, extended = run(lambda x: (slopes(x), slopes(x, left="extrapolate")), x)
    assert (flat.tolist(), extended.tolist()) == ([0, 2, 2, 3, 3, 0], [2, 2, 2, 3, 3, 0])


def test_unsorted_tables_raise():
    unsorted = [[0, 2, 1], [0, numpy.nan, 1], [0, 1, -numpy.inf]]
    binned = lambda bins: searching.digitize(1.5, bins)
    assert assert_refuses(binned, [3.0, 2, 1], unsorted, "ascend or descend") == 2
    assert run(binned, numpy.array([numpy.nan, 2, 1]), quick=True) == 2
    line = lambda xp: searching.interp(1.5, xp, [0, 2, 4])
    assert assert_refuses(line, [0.0, 1, 2], [*unsorted, [2, 1, 0]], "xp to ascend") == 3


def test_a_table_may_step_back_by_a_rounding_error():
    table = numpy.float32([0, 1, 1 - 2**-23, 2])
    search = lambda table: (searching.digitize(1.5, table), searching.interp(0.5, table, table))
    assert run(search, table, quick=True) == (3, 0.5)


def test_a_bad_sorter_or_period_raises():
    found = lambda sorter: searching.searchsorted([5, 3], 4, sorter=sorter)
    assert assert_refuses(found, [1, 0], [[2, 0], [-1, 0]], "sorter of indices from 0 to 1") == 1
    periodic = lambda period: searching.interp(2.5, [1, 0], [2, 0], period=period)
    assert assert_refuses(periodic, 2.0, [0], "period other than 0") == 1
