import numpy
import torch

import sgraph as sg
import sgraph.numpy as np
from tests.op_table import A, Op, case, table_test
from tests.oracles import assert_close, run
from tests.run_time import assert_refuses

NAN, INF = numpy.nan, numpy.inf
DTYPES = ["float64", "bfloat16", "int32"]
EDGES = numpy.array([[NAN, NAN, NAN], [NAN, 2, NAN], [1, NAN, 3], [INF, NAN, -INF]])
MASK = numpy.array([True, True, False])


def holed(x):
    """Puts a NaN in each row, unless the values are meant for an integer dtype."""
    return numpy.where((numpy.eye(*x.shape, 1) > 0) & (x % 1 != 0), NAN, x)


def by_row(reduce):
    return lambda x, axis: torch.stack([reduce(row[~row.isnan()]) for row in x])


def row(function, reduce, *cases, **options):
    cases = [case(A(2, 4, make=holed), -1), case(EDGES, 1, keepdims=True), *cases]
    return Op(function, cases, torch=by_row(reduce), dtypes=DTYPES, **options)


SOME = [case(EDGES, 1, where=MASK, initial=2), case(EDGES, 1, initial=NAN)]
SPREAD = [case(EDGES, 1, ddof=1), case(EDGES[:3], where=MASK)]
INDICES = [case(A(2, 4, make=holed), -1, keepdims=True), case(EDGES[1:3])]

test_op = table_test(
    [
        row(np.nansum, torch.sum, *SOME, case(numpy.ones(0))),
        row(np.nanprod, torch.prod, *SOME),
        row(np.nanmean, torch.mean, SPREAD[1]),
        row(np.nanvar, lambda x: x.var(correction=0), *SPREAD),
        row(np.nanstd, lambda x: x.std(correction=0), *SPREAD),
        row(np.nanmax, torch.max, *SOME, bad=[case(A(0)), case(A(3), where=MASK)]),
        row(np.nanmin, torch.min, *SOME, bad=[case(A(0))]),
        Op(np.nanargmax, INDICES, dtypes=DTYPES, smooth=False, bad=[case(A(0))]),
        Op(np.nanargmin, INDICES, dtypes=DTYPES, smooth=False),
    ]
)


def test_an_index_never_points_at_nan():
    x = numpy.array([[NAN, -INF], [NAN, INF]])
    high, low = run(lambda x: (np.nanargmax(x, 1), np.nanargmin(x, 1)), x)
    assert high.tolist() == low.tolist() == [1, 1]


def test_a_row_of_nans_has_gradient_zero():
    def total(x):
        return sum(np.nansum(f(x, 1)) for f in (np.nanmean, np.nanvar, np.nanstd, np.nanmax))

    assert_close(run(sg.grad(total), EDGES[:3]), [[0, 0, 0], [0, 2, 0], [-1, 0, 3]])


def test_a_slice_without_a_number_has_no_index():
    for find in (np.nanargmax, np.nanargmin):
        rows = lambda x, find=find: find(x, 1)
        got = assert_refuses(rows, [[NAN, 1], [2, NAN]], [[[1, 2], [NAN, NAN]]], "not NaN")
        assert got.tolist() == [1, 0]
