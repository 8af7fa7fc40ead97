"""Chooses the groups that the fusion kernel computes faster than XLA does."""

from collections.abc import Callable, Iterator

from sgraph.core.editor import Editor
from sgraph.core.graph import Equation
from sgraph.core.location import interpreter
from sgraph.core.tracer import Tracer
from sgraph.passes.kernels.fusion.calls import leave_group, replace_group
from sgraph.passes.kernels.fusion.groups import Group, Level, alone, find_groups
from sgraph.passes.kernels.views import MOVES

# XLA keeps a loop's values in registers, and the kernel in the cache. What the kernel gains on a
# reduction or a slow function, it loses again over about this many other operations.
_OPERATIONS_PER_GAIN = 32


def _chosen(
    editor: Editor, groups: list[Group], gains: Callable[[Tracer], bool]
) -> Iterator[tuple[Group, bool]]:
    """Groups, each with whether the kernel takes it."""
    positions: dict[int, int] = {}
    for group in groups:
        members = list(map(editor.tracer, group.members))
        gaining = [
            x for x in members if gains(x) and (x.size >= group.size or not x.primitive.elementwise)
        ]
        work = sum(
            [group.members[x.value] is Level.WHOLE and x.primitive not in MOVES for x in members]
        )
        if gaining and work <= _OPERATIONS_PER_GAIN * len(gaining):
            yield group, True
        elif gaining:
            positions = positions or {id(e): n for n, e in enumerate(editor.equations)}
            yield from ((alone(x, positions[id(x.equation)]), True) for x in gaining)
        else:
            yield group, False


@interpreter
def fuse(editor: Editor, least_size: int, gains: Callable[[Tracer], bool]) -> None:
    """`gains` tells the equations that XLA is slow at."""
    groups = list(_chosen(editor, find_groups(editor, least_size), gains))
    editor.release_tracers()
    repeated: set[int] = set()
    replacements: list[tuple[int, list[Equation]]] = []
    for group, is_taken in sorted(groups, key=lambda pair: pair[0].position):
        if is_taken:
            replacements.append((group.position, replace_group(editor, group, repeated)))
        else:
            leave_group(editor, group, repeated)
    editor.release_tracers()
    editor.splice(replacements)
