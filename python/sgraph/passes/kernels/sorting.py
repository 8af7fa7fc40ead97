"""Sorts and top-k as kernels, which take the last axis and give only the results that are used."""

from sgraph.core import dtypes
from sgraph.core.editor import Site, uses
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Params, Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.primitives.creation import iota_p
from sgraph.primitives.foreign_call import call_kernel
from sgraph.primitives.layout import move_axis
from sgraph.primitives.sorting import arg_top_k_p, real_keys, sort_p

_LEAST_SIZE = 32
_INDICES = -1
"""The source of a result that holds the index that each element came from."""
_INDEX_DTYPES = (dtypes.I32, dtypes.I64)

_rules = Rewriter()


def _is_worthwhile(x: TensorType, params: Params) -> bool:
    return x.size >= _LEAST_SIZE and x.shape[params.get("axis", -1)] > 1


def _is_index(x: Tracer, axis: int) -> bool:
    return x.primitive is iota_p and x.params["axis"] == axis and x.dtype in _INDEX_DTYPES


@_rules.on(sort_p, when=_is_worthwhile)
def _sort(site: Site) -> list[Tracer | None]:
    axis, first = site.params["axis"], site.operands[0]
    keys = [part for key in site.operands[: site.params["num_keys"]] for part in real_keys(key)]
    used = [x for x, result in zip(site.operands, site.results) if uses(result)]
    key_places = {x: place for place, x in enumerate(dict.fromkeys(keys))}
    carried = [x for x in used if not _is_index(x, axis)]
    places = {x: place for place, x in enumerate(dict.fromkeys([*key_places, *carried]))}
    last = first.ndim - 1
    operands = [move_axis(x, axis, last) for x in places]
    results = call_kernel(
        "sgraph.sort",
        operands,
        [tensor_type(x.dtype, operands[0].shape) for x in used],
        flops=first.size * (first.shape[axis].bit_length() + len(operands)),
        selects=True,
        keys=len(key_places),
        sources=[places.get(x, _INDICES) for x in used],
    )
    remaining = (move_axis(x, last, axis) for x in results)
    return [next(remaining) if uses(result) else None for result in site.results]


@_rules.on(arg_top_k_p, when=_is_worthwhile)
def _top_k(site: Site) -> Tracer:
    (x,) = site.operands
    flops = x.size * (1 + site.params["k"].bit_length())
    return call_kernel("sgraph.top_k", [x], [site.type], flops=flops, selects=True)[0]


REWRITERS = (_rules,)
