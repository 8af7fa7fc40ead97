"""Artifacts from Python, run by the C++ program on files from NumPy."""

import io
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import upgrade
from sgraph.runtime import plugins
from tests import miscompiled_programs, mpi_jobs

PROGRAM = Path("cc/pjrt_shim/sgraph_run").absolute()
DTYPES = [
    *["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"],
    ml_dtypes.bfloat16,
]


def run(folder, num_inputs, num_outputs, *options, **environment):
    """Runs `a.sgraph` on `0.npy` and so on, and loads what it writes."""
    inputs = [f"{i}.npy" for i in range(num_inputs)]
    outputs = [f"out{i}.npy" for i in range(num_outputs)]
    command = [PROGRAM, "a.sgraph", *options, "--input", *inputs, "--output", *outputs]
    result = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    return [numpy.load(folder / name) for name in outputs]


def save(folder, arrays, versions=((1, 0),)):
    for index, (array, version) in enumerate(zip(arrays, itertools.cycle(versions))):
        with open(folder / f"{index}.npy", "wb") as file:
            numpy.lib.format.write_array(file, array, version)


def as_saved(array):
    file = io.BytesIO()
    numpy.save(file, array)
    file.seek(0)
    return numpy.load(file)


def test_npy_files_of_every_kind_pass_through(tmp_path):
    rng, plain, stored = numpy.random.default_rng(0), [], []
    for dtype, shape in itertools.product(DTYPES, [(), (2, 0, 3), (5,), (2, 3, 4)]):
        values = rng.integers(0, 3, shape) * rng.uniform(1, 50, shape)
        if numpy.dtype(dtype).kind == "c":
            values = values * (1 + 2j)
        array = numpy.asarray(values).astype(dtype)
        orders = "<" if dtype is ml_dtypes.bfloat16 else "<>"
        for byte_order, axis_order in itertools.product(orders, "CF" if array.ndim > 1 else "C"):
            plain.append(array)
            swapped = array.dtype.newbyteorder() if byte_order == ">" else array.dtype
            stored.append(array.astype(swapped, order=axis_order))
    save(tmp_path, stored, [(1, 0), (2, 0), (3, 0), (1, 0), (3, 0)])
    sg.export(sg.trace(lambda xs: xs, plain), tmp_path / "a.sgraph")
    for got, array in zip(run(tmp_path, len(plain), len(plain)), plain):
        numpy.testing.assert_array_equal(got, as_saved(array), strict=True)


def test_a_mesh_takes_stacked_or_shared_inputs_and_matches_python(tmp_path):
    rows, columns = sg.Axis("rows", 2), sg.Axis("columns", 3)
    mesh, rng = sg.Mesh(rows, columns), numpy.random.default_rng(0)
    x, y, weights = (rng.normal(size=shape) for shape in [(2, 3, 100), 100, 100])
    graph = sg.trace(lambda x, y: sg.collectives.psum(np.sin(x) * weights + y, columns), y, y)
    sg.export(graph, tmp_path / "a.sgraph", mesh=mesh)
    save(tmp_path, [x, y])
    results = sg.compile(graph, mesh=mesh).run([(part, y) for part in x.reshape(6, 100)])
    numpy.testing.assert_array_equal(run(tmp_path, 2, 1)[0], mesh.fetch(results), strict=True)


def test_deterministic_bits_survive_instruction_sets_and_thread_counts(tmp_path):
    def program(a, b):
        products = a @ b.T, b.reshape(-1, 32).T @ a.reshape(-1, 32)
        return *products, (a * b + a).sum(1), np.exp(a) * np.tanh(b), sg.ops.rsqrt(abs(a))

    arrays = numpy.random.default_rng(0).normal(size=(2, 32, 8000)).astype("float32")
    save(tmp_path, arrays)
    graph = sg.trace(program, *arrays)
    target = sg.Target("cpu", kernels=True)
    sg.export(graph, tmp_path / "a.sgraph", target=target)

    def bits(*options, **environment):
        results = run(tmp_path, 2, 5, *options, SGRAPH_KERNELS="on", **environment)
        return [array.tobytes() for array in results]

    old_processor = {"PJRT_NPROC": "1", "XLA_FLAGS": "--xla_cpu_max_isa=AVX"}
    expected = bits("--deterministic", PJRT_NPROC="1")
    assert bits(**old_processor) != expected
    sg.export(graph, tmp_path / "a.sgraph", target=target, deterministic=True)
    assert bits(**old_processor) == bits(PJRT_NPROC="5") == expected


@pytest.mark.parametrize("source", ["version 1", "upgraded", "cpu", "portable"])
def test_what_the_plugin_miscompiles_comes_out_right(source, tmp_path):
    path, old = tmp_path / "a.sgraph", "tests/samples/version_1_faults.sgraph"
    if source == "version 1":
        shutil.copy(old, path)
    elif source == "upgraded":
        assert upgrade.main([old, "--output", str(path)]) == 0
    else:
        graph = sg.trace(miscompiled_programs.everything, miscompiled_programs.ARGUMENTS)
        sg.export(graph, path, target=source)
    save(tmp_path, arrays := sg.tree.leaves(miscompiled_programs.ARGUMENTS))
    results = run(tmp_path, len(arrays), len(miscompiled_programs.CASES))
    assert miscompiled_programs.wrong(results) == {}


def test_an_entry_runs_its_portable_module_on_another_platform(tmp_path):
    weights = numpy.arange(100.0)
    entries = {
        "add": sg.trace(lambda x: x + weights, weights),
        "scale": sg.trace(lambda x: x * weights, weights),
    }
    sg.export(entries, tmp_path / "a.sgraph")
    save(tmp_path, [weights])
    # It aborts on any flag for the CPU.
    other = ["--plugin", mpi_jobs.toy_plugin()]
    cpu = {"PJRT_PLUGIN": plugins.find(None).path}
    for options in [], other:
        assert (run(tmp_path, 1, 1, "--entry=add", *options, **cpu)[0] == 2 * weights).all()
        assert (run(tmp_path, 1, 1, "--entry=scale", *options, **cpu)[0] == weights**2).all()
