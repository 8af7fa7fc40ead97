"""The rows that one process times: tracing, calls, replicas and linear algebra."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy

import sgraph as sg
from tools.bench import programs
from tools.bench.timing import Row

_REPLICAS = (2, 4)
jax.config.update("jax_num_cpu_devices", max(_REPLICAS))


def _check_equal(ours: Any, theirs: Any, tolerance: float = 1e-6) -> None:
    for a, b in zip(sg.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        numpy.testing.assert_allclose(a, b, rtol=1e-3, atol=tolerance)


def _frontend_row(
    name: str,
    program: Callable[..., Any],
    args: Sequence[Any],
    small: Callable[..., Any],
    small_args: Sequence[Any],
    goal: float,
) -> Row:
    """Times a large program up to StableHLO, and checks a small one's gradient."""
    _check_equal(
        *(lib.jit(lib.grad(functools.partial(small, lib.numpy)))(*small_args) for lib in (sg, jax))
    )
    # A new function object each time, or JAX would answer from its cache.
    return Row(
        f"trace + grad + passes + lower, {name}",
        lambda: sg.lower(
            sg.grad(sg.trace(functools.partial(program, sg.numpy), *args)), target="cpu"
        ),
        lambda: jax.jit(jax.grad(functools.partial(program, jax.numpy))).lower(*args),
        goal=goal,
    )


def _call_rows(calls: int) -> Iterator[Row]:
    x = numpy.arange(8, dtype="float32")
    ours, theirs = sg.jit(lambda x: x + 1), jax.jit(lambda x: x + 1)
    a, b = sg.put(x), jax.device_put(x)
    _check_equal(ours(a), theirs(b))
    yield Row(
        "call and wait, 1 small buffer",
        lambda: ours(a).wait(),
        lambda: theirs(b).block_until_ready(),
        calls,
        goal=2,
    )
    yield Row(
        "NumPy in, NumPy out, small",
        lambda: ours(x).numpy(),
        lambda: numpy.asarray(theirs(x)),
        calls,
        goal=1.5,
    )

    our_read, their_read = (lib.jit(lambda x, i: x[i]) for lib in (sg, jax))
    i, j = sg.put(numpy.int32(3)), jax.device_put(numpy.int32(3))
    _check_equal(our_read(a, i), their_read(b, j))
    yield Row(
        "call and wait, `x[i]`, which only SGraph checks",
        lambda: our_read(a, i).wait(),
        lambda: their_read(b, j).block_until_ready(),
        calls,
        goal=1.5,
    )

    tree = {f"w{index}": x + index for index in range(100)}
    our_step, their_step = (
        lib.jit(functools.partial(lib.tree.map, lambda x: x + 1)) for lib in (sg, jax)
    )
    our_tree, their_tree = sg.put(tree), jax.device_put(tree)
    _check_equal(our_step(our_tree), their_step(their_tree))
    yield Row(
        "call and wait, a tree of 100 buffers",
        lambda: our_step(our_tree)["w99"].wait(),
        lambda: their_step(their_tree)["w99"].block_until_ready(),
        calls // 20 + 1,
        goal=1.5,
    )


def _data_parallel_row(replicas: int, calls: int) -> Row:
    params, batch = programs.mlp_arguments()
    axis = sg.Axis("data", replicas)
    mesh = sg.Mesh(axis)
    step = functools.partial(
        programs.data_parallel_step, sg, lambda x: sg.collectives.pmean(x, axis)
    )
    our_state, our_batch = mesh.replicate(params), mesh.split(batch, axis)
    ours = sg.compile(sg.trace(step, our_state[0], our_batch[0]), mesh=mesh, donate=0)

    theirs, their_state, their_batch = programs.jax_data_parallel(jax, jax.devices()[:replicas])

    def our_step() -> None:
        our_state[:] = ours.run(zip(our_state, our_batch))
        for replica in our_state:
            replica[0].wait()

    def their_step() -> None:
        their_state[:] = theirs(their_state, their_batch)
        their_state[0].block_until_ready()

    our_step()
    their_step()
    _check_equal(our_state[0], their_state)
    return Row(
        f"data-parallel MLP step, {replicas} devices", our_step, their_step, calls // 400 + 1
    )


def _rebuild(values: Any, vectors: Any) -> Any:
    """A symmetric matrix from its factors, whose own signs are arbitrary."""
    return vectors * values @ vectors.T


def _linear_algebra_rows(size: int) -> Iterator[Row]:
    matrix = numpy.random.default_rng(0).normal(size=(size, size)).astype("float32")
    matrix = matrix @ matrix.T / size + numpy.eye(size, dtype="float32")
    for name, function in {
        "solve": lambda linalg, a: linalg.solve(a, a[0] + 1),
        "cholesky": lambda linalg, a: linalg.cholesky(a),
        "qr": lambda linalg, a: abs(linalg.qr(a)[0]),
        "eigh": lambda linalg, a: _rebuild(*linalg.eigh(a)),
        "svd": lambda linalg, a: _rebuild(*linalg.svd(a)[1::-1]),
    }.items():
        ours, theirs = (lib.jit(functools.partial(function, lib.numpy.linalg)) for lib in (sg, jax))
        _check_equal(ours(matrix), theirs(matrix), 1e-4)
        yield Row(
            f"{name}, {size} by {size}",
            lambda f=ours: f(matrix).wait(),  # type: ignore[misc]
            lambda f=theirs: f(matrix).block_until_ready(),  # type: ignore[misc]
        )


def rows(
    steps: int = 1000, layers: int = 12, calls: int = 10_000, size: int = 200
) -> Iterator[Row]:
    x = [numpy.linspace(-1, 1, 8, dtype="float32")]
    chain, short_chain = (lambda np, x, n=n: programs.chain(np, n, x) for n in (steps, 5))
    yield _frontend_row(
        f"{steps:,} steps of `tanh(x) * x + 0.5`", chain, x, short_chain, x, goal=10
    )
    large, small = programs.transformer_arguments(layers), programs.transformer_arguments(1)
    yield _frontend_row(
        f"{layers}-layer transformer",
        programs.transformer,
        large,
        programs.transformer,
        small,
        goal=6,
    )
    yield from _call_rows(calls)
    yield from (_data_parallel_row(replicas, calls) for replicas in _REPLICAS)
    yield from _linear_algebra_rows(size)
