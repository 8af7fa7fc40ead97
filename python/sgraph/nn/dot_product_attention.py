"""Scaled dot-product attention and rotary positions, on arrays of (..., heads, length, size)."""

import math

import sgraph.numpy as np
from sgraph.core import dtypes
from sgraph.core.errors import ShapeError, TypeMismatchError
from sgraph.core.tracer import Tracer
from sgraph.nn.arguments import broadcastable, flag, floats, widened, within
from sgraph.nn.regularization import dropout_at
from sgraph.ops.log_space import softmax_shift
from sgraph.ops.operands import ArrayLike, Unary, promote, strong
from sgraph.ops.structural import dot_general
from sgraph.primitives.type_checks import REALS
from sgraph.random.keys import as_key, fold_in, positions

# Causal queries go in parts, each with only the keys up to its end, which saves up to 3/8 of the
# work. More parts would save little more, and each one adds to the compile time.
_MOST_PARTS = 4
_SHORTEST_PART = 256


def _check_shapes(q: Tracer, k: Tracer, v: Tracer) -> None:
    if (
        min(q.ndim, k.ndim) < 3
        or (q.shape[:-3], q.shape[-1]) != (k.shape[:-3], k.shape[-1])
        or k.shape[:-1] != v.shape[:-1]
        or not (k.shape[-3] and k.shape[-1])
        or q.shape[-3] % k.shape[-3]
    ):
        raise ShapeError(
            "attention: expected queries (..., heads, length, size), keys (..., kv_heads, "
            "kv_length, size) and values (..., kv_heads, kv_length, any size), where kv_heads "
            f"divides heads; got {q.type}, {k.type} and {v.type}"
        )


def visible(name: str, mask: ArrayLike, shape: tuple[int, ...]) -> Tracer:
    """A user's mask for scores of this shape."""
    array = strong(mask, name)
    if array.dtype != dtypes.BOOL:
        raise TypeMismatchError(
            f"{name}: expected a mask of bools, true where a query may see a key; got "
            f"{array.type}. Pass numbers that add to the scores as bias."
        )
    return broadcastable(name, "a mask", array, shape)


def _product(x: Tracer, shared: Tracer, axis: int) -> Tracer:
    """Contracts the last axis of each head of `x` with `axis` of the head that serves it.

    The heads of a group become more rows of one product, so no key or value is repeated.
    """
    rows = x.shape[-3] // shared.shape[-3] * x.shape[-2]
    grouped, batch = np.reshape(x, (*shared.shape[:-2], rows, x.shape[-1])), range(x.ndim - 2)
    # Scores, and sums that are not yet divided, could overflow float16.
    dtype = dtypes.F32 if shared.dtype == dtypes.F16 else shared.dtype
    operands = np.astype(grouped, dtype), np.astype(shared, dtype)
    product = dot_general(*operands, (((-1,), (axis,)), (batch, batch)))
    return widened(np.reshape(product, (*x.shape[:-1], product.shape[-1])))


def _score_positions(shape: tuple[int, ...], rows: slice, columns: slice) -> Tracer:
    """`positions(shape)[..., rows, columns]`, without the rest of that array."""
    first = positions(shape[:-1])[..., rows, None] * shape[-1]
    return first + positions(shape[-1:])[columns]


def _average(scores: Tracer, values: Tracer, drop: Unary) -> Tracer:
    """drop(softmax(scores)) @ values. Dividing last spares passes over the scores."""
    powers = np.exp(scores - softmax_shift(scores))
    total = np.sum(powers, -1, keepdims=True)
    sums = _product(drop(powers), values, -2)
    return np.astype(sums / np.where(total == 0, 1, total), values.dtype)


def attention(
    queries: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    causal: bool = False,
    scale: float | None = None,
    dropout_rate: float = 0.0,
    dropout_key: ArrayLike | None = None,
) -> Tracer:
    """softmax(scale * queries @ keys.mT + bias) @ values, for each head.

    Args:
      queries: (..., heads, length, size).
      keys: (..., kv_heads, kv_length, size). Each serves `heads // kv_heads` adjacent heads.
      values: (..., kv_heads, kv_length, any size).
      mask: bools that broadcast to (..., heads, length, kv_length), true where a query may see a
        key. A query that sees none gives zeros.
      bias: numbers that broadcast to the same shape.
      causal: whether query i sees only the keys up to i.
      scale: by default, 1 / sqrt(size).
      dropout_rate: the share of the weights to drop, if there is a `dropout_key`.
      dropout_key: a random key, or None in evaluation. Whether a weight is dropped depends only on
        the key and on its position among the scores.
    """
    name = "attention"
    (q, k, v), _ = promote(name, [floats(name, x) for x in (queries, keys, values)])
    _check_shapes(q, k, v)
    shape = (*q.shape[:-1], k.shape[-2])
    scale = q.shape[-1] ** -0.5 if scale is None else within(name, "a scale", scale, -math.inf)
    seen = np.broadcast_to(True if mask is None else visible(name, mask, shape), shape)
    if bias is not None:
        bias = np.broadcast_to(broadcastable(name, "a bias", floats(name, bias), shape), shape)
    rate = within(name, "a dropout rate", dropout_rate, 0, 1)
    key = None if dropout_key is None else fold_in(as_key(dropout_key, name), 0)
    length, parts = q.shape[-2], 1
    if flag(name, "causal", causal):
        seen &= np.arange(length)[:, None] >= np.arange(shape[-1])
        parts = min(max(length // _SHORTEST_PART, 1), _MOST_PARTS)

    def part(index: int) -> Tracer:
        rows = slice(length * index // parts, length * (index + 1) // parts)
        columns = slice(rows.stop if causal else None)
        scores = _product(q[..., rows, :], k[..., columns, :], -1) * scale
        if bias is not None:
            scores += np.astype(bias[..., rows, columns], scores.dtype)
        scores = np.where(seen[..., rows, columns], scores, -math.inf)

        def drop(weights: Tracer) -> Tracer:
            if key is None:
                return weights
            return dropout_at(key, weights, rate, _score_positions(shape, rows, columns))

        return _average(scores, v[..., columns, :], drop)

    return np.concatenate(list(map(part, range(parts))), -2)


def rotary(
    x: ArrayLike, positions: ArrayLike, *, base: float = 10000.0, interleaved: bool = False
) -> Tracer:
    """Turns pair i of the last axis of `x` by the angle `positions * base ** (-2 * i / size)`.

    `positions` broadcasts to the other axes. A pair is an element of each half, as in Llama; if
    `interleaved`, two neighbours, as in GPT-J.
    """
    name = "rotary"
    x, positions = floats(name, x), strong(positions, name)
    REALS.check(name, positions.type)
    if not x.ndim or x.shape[-1] % 2:
        raise ShapeError(f"{name}: expected an even size on the last axis, got {x.type}")
    broadcastable(name, "positions", positions, x.shape[:-1])
    wide, pairs = widened(x), x.shape[-1] // 2
    rates = within(name, "a base", base, 1) ** (-np.arange(pairs, dtype=wide.dtype) / pairs)
    angles = np.astype(positions, wide.dtype)[..., None] * rates
    cos, sin = np.cos(angles), np.sin(angles)
    axis = -1 if flag(name, "interleaved", interleaved) else -2
    a, b = (wide[..., ::2], wide[..., 1::2]) if interleaved else np.split(wide, 2, -1)
    turned = np.stack([a * cos - b * sin, b * cos + a * sin], axis)
    return np.astype(np.reshape(turned, x.shape), x.dtype)
