"""Targets: what the passes know of the compiler that a graph is for."""

import copy
import dataclasses
import functools
import os
from collections.abc import Iterable
from typing import Protocol, TypeAlias, runtime_checkable

from sgraph.core.errors import ArgumentError, TypeMismatchError
from sgraph.passes import catalog
from sgraph.passes.catalog import PASS_VERSION
from sgraph.passes.kernels import openblas
from sgraph.passes.legalize.fault import CPU, EVERYWHERE, Fault

__all__ = ["PASS_VERSION", "PORTABLE", "Target", "TargetLike", "as_target"]

INSTRUCTION_SETS = ("sse2", "avx2", "avx512")
_KERNEL_PASSES = frozenset(p.name for p in catalog.PASSES if p.calls_kernels)
_OPENBLAS_PASSES = frozenset(p.name for p in catalog.PASSES if not p.is_deterministic)


def _are_kernels_on() -> bool:
    state = os.environ.get("SGRAPH_KERNELS", "")
    if state not in ("", "on", "1", "off", "0"):
        raise ArgumentError(
            f"expected on or off for SGRAPH_KERNELS, got {state!r}. Correct or unset that variable."
        )
    return state not in ("off", "0")


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Target:
    """A platform to compile for, with the choice of passes. It is a plain value.

    Args:
      platform: "cpu", "cuda", or "portable" for StableHLO that is tuned for no platform.
      disable: the names of speed passes to turn off. `passes` lists them.
      kernels: False turns off every pass that calls SGraph's own CPU kernels. By default they are
        on, unless `SGRAPH_KERNELS=off` is in the environment.
    """

    platform: str
    disabled: frozenset[str]
    faults: frozenset[str]
    """The compiler's known faults, which `legalize` works around."""
    max_instruction_set: str | None
    """The widest that kernels may use; None for whatever the machine has."""

    def __init__(
        self, platform: str, disable: str | Iterable[str] = (), *, kernels: bool | None = None
    ) -> None:
        if not isinstance(platform, str) or platform not in EVERYWHERE:
            raise ArgumentError(f"expected a platform among {list(EVERYWHERE)}, got {platform!r}")
        is_several = isinstance(disable, Iterable) and not isinstance(disable, str)
        names = list(disable) if is_several else [disable]
        optional = [p.name for p in catalog.PASSES if p.is_optional and platform in p.platforms]
        if unknown := [name for name in names if not isinstance(name, str) or name not in optional]:
            raise ArgumentError(
                f"expected speed passes of {platform!r} to disable, which are {optional}; got "
                f"{unknown}. The other passes make results right, and always run."
            )
        if not isinstance(kernels, bool | None):
            raise TypeMismatchError(f"expected True, False or None for kernels, got {kernels!r}")
        if platform == CPU and not (_are_kernels_on() if kernels is None else kernels):
            names.extend(_KERNEL_PASSES)
        elif platform == CPU and not openblas.library_path():
            names.extend(_OPENBLAS_PASSES)
        vars(self).update(
            platform=platform,
            disabled=frozenset(names),
            faults=frozenset(f.name for f in catalog.FAULTS if platform in f.platforms),
            max_instruction_set=None,
        )

    @property
    def passes(self) -> tuple[str, ...]:
        """The names of the passes that run, in order."""
        chosen = (p.name for p in catalog.PASSES if self.platform in p.platforms)
        return tuple(name for name in chosen if name not in self.disabled)

    @property
    def xla_flags(self) -> dict[str, str]:
        """The options that XLA needs in order to compile this target's modules right."""
        passes_off = [name for fault in faults_of(self) for name in fault.xla_passes_off]
        return {"xla_disable_hlo_passes": ",".join(sorted(passes_off))} if passes_off else {}

    def without_faults(self, *names: str) -> "Target":
        """This target, for a compiler that lacks these faults; by default, all of them.

        It shows what a workaround is for. With today's compilers, its results can be wrong.
        """
        if unknown := [name for name in names if name not in self.faults]:
            raise ArgumentError(f"expected faults among {sorted(self.faults)}, got {unknown}")
        return _with(self, faults=self.faults.difference(names or self.faults))

    def __repr__(self) -> str:
        has_kernels = not self.disabled >= _KERNEL_PASSES
        names = sorted(self.disabled if has_kernels else self.disabled - _KERNEL_PASSES)
        disabled = (f", disable={names}" if names else "") + (
            "" if has_kernels else ", kernels=False"
        )
        ignored = sorted(Target(self.platform).faults - self.faults)
        suffix = f".without_faults({', '.join(map(repr, ignored))})" if ignored else ""
        return f"Target({self.platform!r}{disabled}){suffix}"


def _with(target: Target, **fields: object) -> Target:
    result = copy.copy(target)
    vars(result).update(fields)
    return result


def held_to(target: Target, instruction_set: str) -> Target:
    """`target`, with kernels that use nothing wider than one of `INSTRUCTION_SETS`."""
    return _with(target, max_instruction_set=instruction_set)


def for_deterministic(target: Target) -> Target:
    """`target`, with only kernels that give the same bits on every machine that has AVX2."""
    if target.platform != CPU:
        return target
    return held_to(_with(target, disabled=target.disabled | _OPENBLAS_PASSES), "avx2")


def faults_of(target: Target) -> list[Fault]:
    """In the order in which their rules apply."""
    return [f for f in catalog.FAULTS if f.name in target.faults and target.platform in f.platforms]


@runtime_checkable
class _Client(Protocol):
    @property
    def platform(self) -> str: ...


TargetLike: TypeAlias = Target | str | _Client
_default = functools.lru_cache(maxsize=8)(Target)
PORTABLE = Target("portable")


def _for_platform(platform: str) -> Target:
    if platform == PORTABLE.platform:
        return PORTABLE
    return _default(platform, kernels=_are_kernels_on())


def as_target(target: TargetLike | None) -> Target:
    """None is portable, and so is a client of a platform that the passes do not know."""
    if target is None or isinstance(target, Target):
        return target or PORTABLE
    if isinstance(target, str):
        return _for_platform(target)
    if not isinstance(target, _Client):
        raise TypeMismatchError(
            f'expected a target: "cpu", "cuda", an sg.Client or an sg.Target; got {target!r}'
        )
    return _for_platform(target.platform) if target.platform in EVERYWHERE else PORTABLE
