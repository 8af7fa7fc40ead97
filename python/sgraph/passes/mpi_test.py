import itertools

import sgraph as sg
from sgraph import collectives as cc
from sgraph.passes import mpi
from sgraph.stablehlo.module import lower_module
from tests import mpi_jobs

# Each process checks one of the four programs against the same mesh within a process.
PROGRAMS = """
import itertools
from sgraph.collectives.primitives import psum_p, reduce_scatter_p
from sgraph.core import dtypes
client = sg.distributed_client()
rows, one, columns = sg.Axis("rows", 2), sg.Axis("one", 1), sg.Axis("columns", 2)
both = (rows, one, columns)
AXES = [rows, columns, (rows, columns), (columns, rows), one]
rng = numpy.random.default_rng(0)

def sample(dtype, shape):
    if dtype.kind in "iu":  # The whole range, so that sums wrap.
        return rng.integers(0, 256, (*shape, dtype.itemsize), "uint8").view(dtype)[..., 0]
    x, y = rng.integers(-40, 40, (2, *shape)) / 4  # Sums are exact in any order.
    return x > 0 if dtype == bool else (x + 1j * y if dtype.kind == "c" else x).astype(dtype)

def every(x, axis):
    size = 1 if axis is one else 4 if isinstance(axis, tuple) else 2
    extremes = [] if x.dtype.kind == "c" else [cc.pmax(x, axis), cc.pmin(x, axis)]
    if x.dtype.kind in "iu":  # The public sums would widen them, and refuse to wrap.
        axes = axis if isinstance(axis, tuple) else (axis,)
        sums = [psum_p(x, axes=axes), reduce_scatter_p(x, axes=axes, dim=1)]
    else:
        sums = [cc.psum(x, axis), cc.reduce_scatter(x, axis, 1)]
    return [
        *extremes, *sums, cc.all_gather(x, axis, 1),
        cc.all_to_all(x, axis, 1, 0), cc.permute(x, axis, [(i, i + 1) for i in range(size - 1)]),
    ]

def all_dtypes(*xs):
    return [every(x, axis) for x, axis in zip(xs, itertools.cycle(AXES[:4]))]

def all_axes(x, odd, large):
    others = lambda axis: [cc.pmean(x, axis), cc.broadcast(x, axis), cc.axis_index(axis)]
    return (
        [every(x, axis) + others(axis) for axis in AXES],
        [f(odd.astype(t), both) for f in (cc.pmax, cc.pmin) for t in ("float16", "float64")],
        every(x[:0], both), cc.psum(x[0, 0], rows), cc.all_to_all(x, both, 1, 1),
        cc.all_gather(x.T, columns), every(large, both),
        cc.psum(np.arange(1_100_001, dtype="float64") * x[0, 0], both)[::1000],  # In two pieces.
    )

def control(x):
    step = lambda c, row: (cc.psum(c, rows) + cc.pmax(row, columns), cc.all_gather(c, columns))
    is_large = lambda x: cc.pmax(np.abs(x).max(), both) > 1
    row = cc.axis_index(rows)
    return (
        sg.scan(step, x[0], x),
        sg.while_loop(is_large, lambda x: cc.permute(x, columns, [(0, 1), (1, 0)]) / 2, x),
        # The two rows take different branches, and different numbers of steps.
        sg.cond(row == 0, lambda: cc.psum(x, columns), lambda: cc.pmin(x, columns) + 1),
        sg.fori_loop(0, 1 + 2 * row, lambda i, x: cc.psum(x, columns), x),
        sg.vmap(sg.jit(lambda x: cc.reduce_scatter(x, rows)))(sg.debug.check(x, x < 99, "small")),
    )

def gradient(x):
    def layer(c, _):
        c = cc.all_to_all(np.sin(cc.permute(c, rows, [(0, 1)]) + c), columns, 1, 1)
        return cc.reduce_scatter(cc.all_gather(c, both, 1) * 0.3, both, 1) + cc.pmax(c, rows), None
    def loss(x):
        y = sg.scan(sg.remat(layer), x, None, length=2)[0]
        pairs = cc.replicated
        y = pairs.gather(pairs.split(pairs.reduce(y * pairs.enter(x, rows), rows), rows), rows)
        return (y * y).sum()
    return sg.value_and_grad(loss)(x)

odd = numpy.array([[1, 2, 3, numpy.nan], [-numpy.nan, 0, 1, 2], [-1, -numpy.inf, numpy.inf, -3]]).T
x = sample(dtypes.F64, (4, 2, 4))
cases = [
    (all_dtypes, [sample(dtype, (4, 2, 4)) for dtype in dtypes.NAMES]),
    (all_axes, [x.astype("float32"), odd, sample(dtypes.F64, (4, 3, 30_000))]),
    (control, [x]),
    (gradient, [x]),
]

def on(mesh, function, arrays):
    lists = [[x[replica] for x in arrays] for replica in mesh.addressable_replicas]
    graph, flags = sg.trace(function, *lists[0]), {"xla_backend_optimization_level": 0}
    return sg.tree.leaves(mesh.fetch(sg.compile(graph, mesh=mesh, xla_flags=flags).run(lists)))

results = [on(sg.Mesh(*both, client=client), *case) for case in cases]
function, arrays = cases[client.process_index]
expected = on(sg.Mesh(*both), function, arrays)
for index, (got, wanted) in enumerate(zip(results[client.process_index], expected, strict=True)):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if function is gradient:
        numpy.testing.assert_allclose(got, wanted, 1e-12)
    else:
        assert ((got == wanted) | (got != got) & (wanted != wanted)).all(), (function, index)
os.write(1, f"{function.__name__} ".encode())
"""


def test_every_collective_matches_the_mesh_within_a_process():
    checked = mpi_jobs.passes(4, PROGRAMS).split()
    assert sorted(checked) == ["all_axes", "all_dtypes", "control", "gradient"]


def test_each_call_takes_the_status_of_the_one_before():
    axis = sg.Axis("data", 2)
    graph = sg.trace(lambda x, y: (cc.psum(x, axis), cc.pmax(y, axis)), sg.f32[2], sg.i32[2])
    graph = mpi.with_handshake(mpi.calls((axis,))(graph), 1, "runs")
    sg.verify(graph)
    lowered = lower_module(graph, (), (axis,))
    assert lowered.waits and lowered.foreign_calls == ["sgraph.mpi", "sgraph.mpi.begin"]
    lines = lowered.stablehlo.splitlines()
    calls = [line.strip() for line in lines if "sgraph.mpi" in line]
    assert len(calls) == 3 and "begin" in calls[0]
    for earlier, later in itertools.pairwise(calls):
        assert f"({earlier.split()[0].rstrip(',')}, " in later
