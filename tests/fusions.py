"""Runs functions through the fusion kernel."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

import sgraph as sg
from sgraph.passes.target import INSTRUCTION_SETS, held_to
from tests.oracles import QUICK
from tests.pass_checks import equations

ON, OFF = sg.Target("cpu", kernels=True), sg.Target("cpu", kernels=False)
_FLAGS = Path("/proc/cpuinfo").read_text().split()
TARGETS = [
    held_to(ON, name)
    for name, flag in zip(INSTRUCTION_SETS, ("sse2", "avx2", "avx512vl"))
    if flag in _FLAGS
]
"""One for each instruction set that this machine has."""


def calls(function: Callable[..., Any], *args: Any) -> list[sg.Equation]:
    """Those of the kernel, in the optimized graph."""
    graph = sg.optimize(sg.trace(function, *args), ON)
    sg.verify(graph)
    return [e for e in equations(graph, "foreign_call") if e.params["name"] == "sgraph.fusion"]


def run(function: Callable[..., Any], *args: Any, target: sg.Target = ON) -> Any:
    executable = sg.compile(sg.trace(function, *args), target=target, xla_flags=QUICK)
    return sg.tree.map(numpy.asarray, executable(*args))
