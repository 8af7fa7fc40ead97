"""How SGraph's own costs grow: with the size of a program, and with that of a model's weights."""

import functools
import gc
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy

import sgraph as sg
import sgraph.numpy as np
from tools.bench import programs
from tools.bench.peak_memory import peak_bytes
from tools.bench.timing import summary

_LAYERS = 20


def _equations(count: int) -> sg.Graph:
    return sg.trace(functools.partial(programs.chain, np, count // 3), sg.f32[8])


def _arguments(count: int) -> sg.Graph:
    types = {f"w{index}": sg.f32[8] for index in range(count)}
    return sg.trace(lambda tree: sum(np.tanh(x).sum() for x in tree.values()), types)


def _nesting(depth: int) -> sg.Graph:
    """Each level is a call with a few equations of its own."""
    graph = sg.trace(np.sin, sg.f32[()])
    for _ in range(depth):
        graph = sg.trace(lambda x, inner=graph: np.tanh(inner(x)) * x + 0.5, sg.f32[()])
    return graph


def _seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _allocated(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _line(name: str, small: str, large: str, ratio: float) -> str:
    return f"| {name} | {small} | {large} | {ratio:.2f} |"


def program_lines(samples: int, scale: float = 1) -> Iterator[str]:
    """Trace, gradient and lowering, at one size and at ten times that."""
    for name, make, size in [
        ("equations", _equations, max(3, int(3000 * scale))),
        ("arguments", _arguments, max(1, int(1000 * scale))),
        ("nested calls", _nesting, 3),
    ]:
        small, large = (
            lambda n=n, make=make: sg.lower(sg.grad(make(n))) for n in (size, 10 * size)
        )
        pairs = [(_seconds(small), _seconds(large)) for _ in range(samples + 1)]
        times = list(zip(*pairs[1:]))
        for what, unit, (before, after) in [
            ("time", "seconds", times),
            ("memory", "bytes", ([_allocated(small)], [_allocated(large)])),
        ]:
            ratio = statistics.median(after) / statistics.median(before)
            title = f"{size:,} and {10 * size:,} {name}, {what}"
            yield _line(title, summary(before, unit), summary(after, unit), ratio)


def _export(path: str, width: int, as_buffers: bool) -> None:
    def layer(index: int) -> Any:
        weights = numpy.full((width, width), 1 / width, "float32")
        weights[0, index] *= 1.001  # Equal arrays would be stored once.
        weights.flags.writeable = False
        return sg.put(weights) if as_buffers else weights

    layers = list(map(layer, range(_LAYERS)))
    sg.export(sg.trace(lambda x: functools.reduce(np.matmul, layers, x), sg.f32[width]), path)


def _load_and_run(path: str, width: int) -> None:
    result = sg.load(path)(numpy.ones(width, "float32"))
    numpy.testing.assert_allclose(result, 1, rtol=1e-2)


def artifact_lines(width: int = 2500) -> Iterator[str]:
    """A process's peak memory, the weights and the backend included, over the weights' size."""
    size = _LAYERS * width * width * 4
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.sgraph"
        for name, peak in {
            "export from read-only arrays": peak_bytes(_export, path, width, False),
            "export from Buffers": peak_bytes(_export, path, width, True),
            "load and run": peak_bytes(_load_and_run, path, width),
        }.items():
            weights, used = (summary([value], "bytes") for value in (size, peak))
            yield _line(f"weights and peak memory, {name}", weights, used, peak / size)
