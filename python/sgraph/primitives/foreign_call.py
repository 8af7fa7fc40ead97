"""A call of a function behind XLA's FFI, such as one of the kernels in cc/kernels."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

from sgraph.core import registry
from sgraph.core.errors import ArgumentError
from sgraph.core.primitive import builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.stablehlo import text
from sgraph.stablehlo.builder import Builder, Value

_Attributes: TypeAlias = tuple[tuple[str, tuple[int, ...]], ...]

foreign_call_p = builtin("foreign_call", multiple_results=True)
foreign_call_p.may_carry_graphs = False


def call_kernel(
    name: str,
    operands: Sequence[Tracer],
    types: Sequence[TensorType],
    *,
    flops: int,
    in_place: Mapping[int, int] | None = None,
    selects: bool = False,
    **attributes: int | Iterable[int],
) -> list[Tracer]:
    """Only passes call this, after all transforms.

    Args:
      name: the kernel's.
      operands: it gets each one stored, in row-major order.
      types: those of the results.
      flops: about how many operations it does, or elements it moves. XLA cannot know.
      in_place: for a result's index, that of an operand whose memory it takes over. XLA copies
        an operand that is still needed.
      selects: a result may be an extreme element of an operand, or its index, as in a sort.
      attributes: each is an array of int64 to the kernel.
    """
    arrays = {key: [v] if isinstance(v, int) else v for key, v in attributes.items()}
    return foreign_call_p.bind_all(
        *operands,
        name=name,
        types=tuple(types),
        attributes=tuple((key, tuple(map(int, values))) for key, values in arrays.items()),
        in_place=tuple(sorted((in_place or {}).items())),
        flops=flops,
        selects=selects,
    )


@registry.abstract_eval.register(foreign_call_p)
def _result_types(*_: TensorType, types: Sequence[TensorType], **__: Any) -> Sequence[TensorType]:
    return types


@registry.jvp.register(foreign_call_p)
@registry.batching.register(foreign_call_p)
def _refuse_transform(*_: Any, name: str, **__: Any) -> NoReturn:
    raise ArgumentError(
        f"expected a graph that can be transformed, got one that calls the CPU kernel {name!r}. "
        "Transform the graph as it was before sg.optimize."
    )


@functools.lru_cache(maxsize=256)
def _config(name: str, attributes: _Attributes, max_instruction_set: int | None) -> str:
    if max_instruction_set is not None:
        attributes += (("max_instruction_set", (max_instruction_set,)),)
    arrays = [f"{text.string(key)} = {text.i64_array(values)}" for key, values in attributes]
    return ", ".join([f"kernel = {text.string(name)}", *arrays])


@registry.lowering.register(foreign_call_p)
def _lower(
    builder: Builder,
    out: Sequence[TensorType],
    *operands: Value,
    name: str,
    attributes: _Attributes,
    in_place: Sequence[tuple[int, int]],
    flops: int,
    **_: Any,
) -> list[Value]:
    options = builder.options
    if not options.has_kernels:
        raise ArgumentError(
            f"expected a graph that any target can run, got one that calls the CPU kernel {name!r}."
            " Pass the graph as it was before sg.optimize."
        )
    config = _config(name, attributes, options.max_instruction_set)
    return builder.foreign_call(
        name, operands, out, config, effectful=False, in_place=in_place, flops=flops
    )
