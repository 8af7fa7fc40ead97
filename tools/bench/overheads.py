"""The rows that one process times: tracing, calls and replicas."""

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


def _check_equal(ours: Any, theirs: Any) -> None:
    for a, b in zip(sg.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        numpy.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-6)


def _frontend_row(
    name: str,
    program: Callable[..., Any],
    args: Sequence[Any],
    small: Callable[..., Any],
    small_args: Sequence[Any],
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
    )
    yield Row(
        "NumPy in, NumPy out, small",
        lambda: ours(x).numpy(),
        lambda: numpy.asarray(theirs(x)),
        calls,
    )

    our_read, their_read = (lib.jit(lambda x, i: x[i]) for lib in (sg, jax))
    i, j = sg.put(numpy.int32(3)), jax.device_put(numpy.int32(3))
    _check_equal(our_read(a, i), their_read(b, j))
    yield Row(
        "call and wait, `x[i]`, which only SGraph checks",
        lambda: our_read(a, i).wait(),
        lambda: their_read(b, j).block_until_ready(),
        calls,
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


def rows(steps: int = 1000, layers: int = 12, calls: int = 10_000) -> Iterator[Row]:
    x = [numpy.linspace(-1, 1, 8, dtype="float32")]
    chain, short_chain = (lambda np, x, n=n: programs.chain(np, n, x) for n in (steps, 5))
    yield _frontend_row(f"{steps:,} steps of `tanh(x) * x + 0.5`", chain, x, short_chain, x)
    large, small = programs.transformer_arguments(layers), programs.transformer_arguments(1)
    model = programs.transformer
    yield _frontend_row(f"{layers}-layer transformer", model, large, model, small)
    yield from _call_rows(calls)
    yield from (_data_parallel_row(replicas, calls) for replicas in _REPLICAS)
