"""Writes graphs, their StableHLO and their signatures to one file."""

from collections.abc import Mapping, Sequence
from typing import Any

from sgraph.artifact import plain, tree_codec, writer
from sgraph.artifact.plain import Json
from sgraph.artifact.state_outputs import State, state_outputs
from sgraph.core import dtypes, tree
from sgraph.core.errors import ArgumentError, TypeMismatchError
from sgraph.core.files import PathLike, as_path
from sgraph.core.graph import Graph
from sgraph.core.verify import check_graph
from sgraph.passes.target import Target, TargetLike, as_target
from sgraph.runtime.arguments import Interface
from sgraph.runtime.compile_api import as_flag, mesh_axes
from sgraph.runtime.driver import printable
from sgraph.runtime.mesh import Mesh
from sgraph.transforms.application import leaf_ranges, positions


def _describe(graph: Graph, donate: Sequence[int], state: State | None) -> tuple[Json, Json, Json]:
    """The manifest's inputs and outputs, and the trees."""
    interface, signature = Interface.of(graph), graph.signature
    ranges, kept = leaf_ranges(signature.in_tree), state_outputs(graph, donate, state)
    donated = {index for position in (*donate, *kept) for index in ranges[position]}
    updates = {i: o for position, part in kept.items() for i, o in zip(ranges[position], part)}
    inputs: list[dict[str, Any]] = []
    for index, (path, type, bounds) in enumerate(
        zip(signature.paths(), graph.in_types, interface.bounds())
    ):
        inputs.append(
            {"name": printable(path), **plain.type_to_json(type), "donated": index in donated}
        )
        if index in updates:
            inputs[-1]["updated_by"] = updates[index]
        if bounds and type.dtype == dtypes.I64 and not type.shape:
            inputs[-1]["bounds"] = bounds
    outputs = [
        {"name": printable(path), **plain.type_to_json(type)}
        for path, type in zip(tree.paths(signature.out_tree, "result"), graph.out_types)
    ]
    trees = {
        "names": signature.names,
        "arguments": tree_codec.encode(signature.in_tree),
        "result": tree_codec.encode(signature.out_tree),
        "numbers": [
            None if targets is None else sorted(dtypes.NAMES[dtype] for dtype in targets)
            for targets in interface.targets
        ],
    }
    return inputs, outputs, trees


def _named(graphs: Graph | Mapping[str, Graph]) -> Mapping[str, Graph]:
    if not isinstance(graphs, Mapping):
        check_graph(graphs, "export")
        return {graphs.name: graphs}
    if not graphs:
        raise ArgumentError("export: expected a Graph for at least one entry, got an empty dict")
    for name, graph in graphs.items():
        if not (isinstance(name, str) and name and name.isprintable()):
            raise TypeMismatchError(
                f"export: expected printable text for an entry's name, got {name!r}"
            )
        check_graph(graph, f"export, entry {name!r}")
    return graphs


def _by_entry(value: Any, graphs: Mapping[str, Graph], option: str, has_names: bool) -> Any:
    if not has_names:
        return dict.fromkeys(graphs, value)
    if unknown := [name for name in value if name not in graphs]:
        raise ArgumentError(
            f"export: expected entries among {list(graphs)} in {option}, got {unknown}"
        )
    return value


def _targets(target: TargetLike | Sequence[TargetLike] | None) -> list[Target]:
    given: Any = "cpu" if target is None else target
    targets = list(map(as_target, given if isinstance(given, list | tuple) else [given]))
    if len({each.platform for each in targets}) < len(targets):
        raise ArgumentError(f"export: expected one target for each platform, got {targets}")
    return targets


def export(
    graph: Graph | Mapping[str, Graph],
    path: PathLike,
    *,
    mesh: Mesh | None = None,
    donate: int | Sequence[int] | Mapping[str, int | Sequence[int]] = (),
    state: State | Mapping[str, State] | None = None,
    deterministic: bool = False,
    target: TargetLike | Sequence[TargetLike] | None = None,
) -> None:
    """Writes `graph` to one file, atomically, for `sg.load` and for C++ hosts.

    The same graph always gives the same bytes. The other options are those of `sg.compile`.

    Args:
      graph: a Graph; or a dict of them by name, for entries that share their constants.
      path: the file.
      mesh: only its axes are stored.
      donate: for every entry, or a dict by entry. A donated argument whose tree and types come
        once in the result is state, which a C++ host keeps on the device between steps.
      state: which results are state; needed where several fit. `{0: 1}` says that `result[1]` is
        the next value of argument 0, and donates that. A key, a field or a tuple of those can stand
        for the 1. With one donated argument, `1` alone will do. It may be a dict by entry too.
      target: one or several to store a tuned module for; by default, the CPU. A portable module
        is always stored too.
    """
    graphs = _named(graph)
    as_path(path, "export")
    axes, deterministic = mesh_axes(mesh), as_flag(deterministic, "deterministic")
    donations = _by_entry(donate, graphs, "donate", isinstance(donate, Mapping))
    has_names = isinstance(state, Mapping) and any(isinstance(key, str) for key in state)
    states = _by_entry(state, graphs, "state", has_names)
    targets, entries = _targets(target), []
    for name, each in graphs.items():
        donated = positions(donations.get(name, ()), len(each.signature.names), "donate")
        signature = _describe(each, donated, states.get(name))
        entries.append(writer.Entry(name, each, axes, deterministic, *signature, targets))
    writer.write(path, entries)
