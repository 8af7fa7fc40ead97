"""Times plain array code in SGraph, JAX, NumPy and PyTorch, and prints Markdown tables.

Each program is written once, and SGraph keeps its default checks. A speed is the other library's
time over SGraph's.
"""

import gc
import os
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from absl import app, flags, logging

from tools.bench import timing

if TYPE_CHECKING:
    from tools.bench.array_timing import Measurement


class Group(NamedTuple):
    title: str
    peer: str
    """The library that the group is judged against."""


GROUPS = {
    "products": Group("Products", "JAX"),
    "reductions": Group("Reductions, elementwise, sort, transpose", "JAX"),
    "linalg": Group("Linear algebra", "JAX"),
    "convolutions": Group("Convolutions and their gradients", "PyTorch"),
    "steps": Group("Training steps", "JAX"),
}

_GROUP = flags.DEFINE_multi_enum("group", list(GROUPS), list(GROUPS), "The groups to run.")
_MATCH = flags.DEFINE_string("match", "", "Run only the rows whose names this regex is found in.")
_SAMPLES = flags.DEFINE_integer("samples", 7, "Samples of each side.", lower_bound=1)
_SWEEP = flags.DEFINE_bool("sweep", False, "Add many more sizes.")
_LIST = flags.DEFINE_bool("list", False, "Print the rows' names, and run nothing.")
_AGAINST = flags.DEFINE_list("against", "jax,numpy,pytorch", "The other libraries to run.")


def rows(group: str, sweep: bool) -> list[Any]:
    from tools.bench import (
        array_convolutions,
        array_linalg,
        array_products,
        array_reductions,
        array_steps,
    )

    modules = array_products, array_reductions, array_linalg, array_convolutions, array_steps
    module = dict(zip(GROUPS, modules))[group]
    return [*module.rows(), *(module.sweep() if sweep else ())]


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _header(*cells: str) -> str:
    return f"\n{_line(*cells)}\n{_line(*['---'] * len(cells))}"


def _row_line(name: str, measured: "Measurement", others: Sequence[str]) -> str:
    seconds = measured.seconds
    times = (timing.summary([seconds[x]]) if x in seconds else "" for x in ["SGraph", *others])
    speeds = (f"{seconds[x] / seconds['SGraph']:.2f}" if x in seconds else "" for x in others)
    return _line(name, *times, *speeds, f"{measured.share:.0%} of {measured.bound}")


def _summary_lines(results: dict[Group, dict[str, "Measurement"]]) -> Iterator[str]:
    yield _header("Work", "Against", "Rows", "Geometric mean", "Worst", "Worst row")
    for (title, peer), measured in results.items():
        seconds = {name: x.seconds for name, x in measured.items() if peer in x.seconds}
        if speeds := {name: x[peer] / x["SGraph"] for name, x in seconds.items()}:
            mean, worst = (
                statistics.geometric_mean(speeds.values()),
                min(speeds, key=speeds.__getitem__),
            )
            yield _line(title, peer, str(len(speeds)), f"{mean:.2f}", f"{speeds[worst]:.2f}", worst)


def main(argv: Sequence[str]) -> None:
    if argv[1:]:
        raise app.UsageError(f"expected no arguments, got {argv[1:]}")
    from tools.bench import array_libraries, array_timing

    makers = {
        "jax": array_libraries.jax_library,
        "numpy": array_libraries.numpy_library,
        "pytorch": array_libraries.torch_library,
    }
    if not set(_AGAINST.value) <= set(makers):
        raise app.UsageError(f"expected some of {list(makers)} for --against, got {_AGAINST.value}")
    chosen = {
        GROUPS[group]: found
        for group in _GROUP.value
        if (found := [x for x in rows(group, _SWEEP.value) if re.search(_MATCH.value, x.name)])
    }
    if not chosen:
        raise app.UsageError(f"no row's name matches {_MATCH.value!r}")
    if _LIST.value:
        print(*(row.name for found in chosen.values() for row in found), sep="\n")
        return
    logging.set_verbosity(logging.WARNING)  # JAX lists the backends that it lacks.
    libraries = [array_libraries.sgraph_library(), *(makers[name]() for name in _AGAINST.value)]
    others = [library.name for library in libraries[1:]]
    gc.freeze()  # Or a collection walks all of the libraries' objects, in the midst of a sample.
    results: dict[Group, dict[str, Measurement]] = {group: {} for group in chosen}
    for group, found in chosen.items():
        speeds = (f"Speed over {name}" for name in others)
        print(_header(group.title, "SGraph", *others, *speeds, "Share of peak"))
        for row in found:
            results[group][row.name] = array_timing.measure(row, libraries, _SAMPLES.value)
            print(_row_line(row.name, results[group][row.name], others), flush=True)
    print(*_summary_lines(results), sep="\n")


if __name__ == "__main__":
    # OpenBLAS and OpenMP read these as they load, so nothing above imports NumPy. Their idle
    # threads now spin for about 5 ms: through the calls of a sample, but not long after its end.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ |= {"OPENBLAS_THREAD_TIMEOUT": "24", "KMP_BLOCKTIME": "5", "SGRAPH_CACHE": "off"}
    app.run(main)
