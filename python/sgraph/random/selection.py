"""Picking from categories and from arrays. Indices are int32."""

import math
from typing import Any

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.types import Shape, ShapeLike, TensorType, as_axis, as_integer
from sgraph.core.values import widen, zeros
from sgraph.numpy.linalg.scaling import magnitude
from sgraph.numpy.searching import searchsorted
from sgraph.ops import elementwise as ops
from sgraph.ops.argument_checks import checked
from sgraph.ops.index_operands import limited
from sgraph.ops.operands import ArrayLike, finish, operand
from sgraph.ops.sort_scan import cummax, cumsum, sort, top_k
from sgraph.ops.structural import argmax, iota
from sgraph.primitives.broadcast import other_axes
from sgraph.primitives.convert import stop_gradient_p
from sgraph.primitives.gather import gather
from sgraph.primitives.layout import move_axis, reshape, transpose
from sgraph.primitives.slicing import slice_axis
from sgraph.random.continuous import gumbel, uniform
from sgraph.random.discrete import randint
from sgraph.random.keys import as_key, bits, two_keys
from sgraph.random.parameters import real_parameter, sample_shape

_LARGE_LOGIT = 2.0**10
"""Beyond this, adding noise to a logit would round much of the noise away."""


def _check_supply(name: str, draws: int, count: int, replace: bool) -> None:
    if draws > count and not (replace and count):
        how = "" if replace else " without replacement"
        raise ArgumentError(f"{name}: cannot draw {draws} from {count} choices{how}")


def categorical(
    key: ArrayLike,
    logits: ArrayLike,
    axis: int = -1,
    shape: ShapeLike | None = None,
    replace: bool = True,
) -> Tracer:
    """Indices along `axis`, with the probabilities `softmax(logits, axis)`.

    `shape` ends with the other axes of `logits`. Without `replace`, the samples along its extra
    leading axes all differ. A logit of -inf is never drawn, so a distribution needs enough finite
    ones; NaN and inf are errors.
    """
    name = "categorical"
    key, x = as_key(key, name), real_parameter(name, logits)
    axis = as_axis(axis, x.ndim)
    batch = tuple(x.shape[other] for other in other_axes([axis], x.ndim))
    shape = sample_shape(name, shape, batch)
    extra = len(shape) - len(batch)
    draws, count = math.prod(shape[:extra]), x.shape[axis]
    if not math.prod(shape):
        return zeros(TensorType(dtypes.I32, shape))
    _check_supply(name, draws, count, replace)
    top = stop_gradient_p(x).max(axis, keepdims=True)
    samples = _greatest(key, x - ops.select(abs(top) > _LARGE_LOGIT, top, 0), axis, shape, replace)
    needed = 1 if replace else draws

    def holds(x: Any) -> Any:
        is_finite = abs(x.max(axis)) < math.inf
        return is_finite if needed == 1 else is_finite & ((x > -math.inf).sum(axis) >= needed)

    return checked(
        samples,
        holds,
        x,
        expected=f"{name}: expected logits without NaN or inf, and at least {needed} above -inf in "
        "each distribution",
        advice="To draw evenly once those run out, mask with a finite logit, such as -1000.",
    )


def _greatest(key: Tracer, logits: Tracer, axis: int, shape: Shape, replace: bool) -> Tracer:
    """The greatest of the logits plus Gumbel noise is a sample; the next are further ones."""
    extra = len(shape) - logits.ndim + 1
    noisy, count = list(shape if replace else shape[extra:]), logits.shape[axis]
    axis += extra if replace else 0
    noisy.insert(axis, count)
    scores = ops.add(gumbel(key, noisy, logits.dtype), logits)
    if replace:
        return argmax(scores, axis)
    return reshape(move_axis(top_k(scores, math.prod(shape[:extra]), axis)[1], axis, 0), shape)


def _shuffle(key: Tracer, x: Tracer, axis: int) -> Tracer:
    """Sorts by random numbers, enough times that a tie in all of them is unlikely."""
    for _ in range(math.ceil(3 * math.log(max(x.size, 1)) / math.log(2**32 - 1))):
        key, subkey = two_keys(key)
        _, x = sort((bits(subkey, x.shape), x), axis)
    return x


def _population(name: str, value: ArrayLike, axis: int) -> tuple[Tracer | None, int, int]:
    """The array to pick from, or None for a range; the axis; and the number of choices."""
    x = operand(value, name)
    if x.ndim:
        axis = as_axis(axis, x.ndim)
        return x, axis, x.shape[axis]
    count = as_integer(value, f"the number of choices in {name}")
    if not 0 <= count < 2**31:
        raise ArgumentError(f"{name}: expected an array or a number in [0, 2**31), got {count}")
    return None, as_axis(axis, 1), count


def _take(x: Tracer | None, indices: Tracer, axis: int) -> Tracer:
    if x is None:
        return indices
    if not indices.size:
        shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
        return finish(zeros(TensorType(widen(x).dtype, shape)), x.weak)
    taken, rank = gather(widen(x), [indices], [axis]), indices.ndim
    order = [*range(rank, rank + axis), *range(rank), *range(rank + axis, taken.ndim)]
    return finish(transpose(taken, order), x.weak)


def permutation(key: ArrayLike, x: ArrayLike, axis: int = 0, independent: bool = False) -> Tracer:
    """`x` shuffled along `axis`; for an integer, `arange(x)` shuffled.

    With `independent`, each row along `axis` gets an order of its own.
    """
    key = as_key(key, "permutation")
    array, axis, count = _population("permutation", x, axis)
    if array is not None and independent:
        return _shuffle(key, array, axis)
    return _take(array, _shuffle(key, iota(dtypes.I32, count), 0), axis)


def _by_running_sum(key: Tracer, p: Tracer, shape: Shape) -> Tracer:
    p = p / magnitude(p, [0])  # The total must neither overflow nor underflow.
    # A running sum is rounded in no fixed order, so it could step up at a weight of 0.
    edges = cummax(ops.select(ops.gt(p, 0), cumsum(p), 0))
    total = reshape(slice_axis(edges, 0, len(p) - 1, len(p)), ())
    found = searchsorted(edges, ops.mul(total, ops.sub(1, uniform(key, shape, p.dtype))))
    return limited(found, len(p) - 1)


def _weighted(key: Tracer, p: Tracer, shape: Shape, replace: bool) -> Tracer:
    needed = 1 if replace else math.prod(shape)
    return checked(
        _by_running_sum(key, p, shape) if replace else _greatest(key, ops.log(p), 0, shape, False),
        lambda p: ((p >= 0) & (p < math.inf)).all() & ((p > 0).sum() >= needed),
        p,
        expected=f"choice: expected finite weights of 0 or more as p, at least {needed} above 0",
        advice="To draw evenly once those run out, pass np.maximum(p, 1e-30).",
    )


def choice(
    key: ArrayLike,
    a: ArrayLike,
    shape: ShapeLike = (),
    replace: bool = True,
    p: ArrayLike | None = None,
    axis: int = 0,
) -> Tracer:
    """Random entries of `a` along `axis`, which `shape` replaces; for an integer, of `arange(a)`.

    `p` has a weight for each entry, and need not sum to 1. An entry of weight 0 is never drawn,
    and it is an error if too few others remain, or if a weight is negative or not finite.
    """
    key, shape = as_key(key, "choice"), sample_shape("choice", shape)
    array, axis, count = _population("choice", a, axis)
    draws = math.prod(shape)
    _check_supply("choice", draws, count, replace)
    weights = None if p is None else real_parameter("choice", p)
    if weights is not None and weights.shape != (count,):
        raise ShapeError(
            f"choice: expected a weight in p for each of {count} choices, got {weights.type}"
        )
    if not draws:
        indices = zeros(TensorType(dtypes.I32, shape))
    elif weights is not None:
        indices = _weighted(key, weights, shape, replace)
    elif replace:
        indices = randint(key, shape, 0, count)
    else:
        indices = reshape(slice_axis(permutation(key, count), 0, 0, draws), shape)
    return _take(array, indices, axis)
