"""What a target asks of lowering."""

import enum
from collections.abc import Callable
from typing import NamedTuple

from sgraph.core.graph import Graph


class Guard(enum.IntEnum):
    """What stands between each constant and its uses. All of them hide it from MLIR's folder."""

    NONE = 0
    CALL = 1
    """A call of the identity, which XLA inlines before anything else."""
    CAST = 2
    """A cast to its own type, which XLA's simplifier removes. Complex numbers need none."""
    BARRIER = 3
    """A cast; but for a float other than zero a barrier, which hides it from XLA too."""


class Options(NamedTuple):
    constant_guard: Guard = Guard.NONE
    legalize: Callable[[Graph], Graph] = lambda graph: graph
    """Applied to the graphs that lowering rules trace, which no pass has seen."""
    has_kernels: bool = True
    """Whether the module may call SGraph's CPU kernels."""
    max_instruction_set: int | None = None
    """The widest that they may use, by its number in cc/kernels/instruction_set.h."""
