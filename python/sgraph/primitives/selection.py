"""Comparisons, and select."""

from collections.abc import Sequence

from sgraph.core import dtypes, registry
from sgraph.core.errors import TypeMismatchError
from sgraph.core.primitive import Primitive, builtin
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType
from sgraph.primitives.creation import like
from sgraph.primitives.derivatives import Operand, Tangent, instantiate, is_linear, known
from sgraph.primitives.elementwise import define_elementwise_batching, elementwise
from sgraph.primitives.type_checks import (
    ANY,
    FLOATS,
    ORDERED,
    Domain,
    check_same_dtype,
    check_same_shape,
)
from sgraph.stablehlo.builder import Builder, Value
from sgraph.stablehlo.text import tensor


def _comparison(name: str, domain: Domain) -> Primitive:
    def lower(builder: Builder, out: TensorType, x: Value, y: Value) -> Value:
        # Unless told, the plugin's constant folder compares integers as unsigned.
        signed = ", SIGNED" if x.type.dtype.kind == "i" else ""
        signature = f"({tensor(x.type)}, {tensor(y.type)}) -> {tensor(out)}"
        return builder.emit(
            f"stablehlo.compare {name.upper()}, {x.name}, {y}{signed} : {signature}", out
        )

    return elementwise(name, lower, domain, 2, lambda _: dtypes.BOOL)


eq_p, ne_p = (_comparison(name, ANY) for name in ("eq", "ne"))
lt_p, le_p, gt_p, ge_p = (_comparison(name, ORDERED) for name in ("lt", "le", "gt", "ge"))
COMPARISONS = frozenset({eq_p, ne_p, lt_p, le_p, gt_p, ge_p})
is_finite_p = elementwise("is_finite", "stablehlo.is_finite", FLOATS, result=lambda _: dtypes.BOOL)

select_p = builtin("select", elementwise=True, makes_nan=False, linear=True)


@registry.abstract_eval.register(select_p)
def _select_type(condition: TensorType, x: TensorType, y: TensorType) -> TensorType:
    if condition.dtype != dtypes.BOOL:
        raise TypeMismatchError(f"select: expected a bool condition, got {condition}")
    if x is not y or condition.shape != x.shape:
        check_same_dtype("select", x, y)
        check_same_shape("select", condition, x, y)
    return x


@registry.jvp.register(select_p)
def _select_jvp(primals: Sequence[Tracer], tangents: Sequence[Tangent]) -> tuple[Tracer, Tracer]:
    result = select_p(*primals)
    return result, select_p(primals[0], *[instantiate(t, result.type) for t in tangents[1:]])


@registry.transpose.register(select_p)
def _select_transpose(
    cotangent: Tracer, condition: Operand, x: Operand, y: Operand
) -> list[Tangent]:
    zero, condition = like(cotangent, 0), known(condition)
    return [
        None,
        select_p(condition, cotangent, zero) if is_linear(x) else None,
        select_p(condition, zero, cotangent) if is_linear(y) else None,
    ]


registry.lowering[select_p] = lambda builder, out, condition, x, y: builder.emit(
    f"stablehlo.select {condition.name}, {x.name}, {y.name} : {tensor(condition.type)}, "
    f"{tensor(out)}",
    out,
)
registry.zeros[select_p] = lambda condition, x, y: x and y
define_elementwise_batching(select_p)
