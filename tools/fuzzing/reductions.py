"""Rules for reductions, running results, windows, products and Fourier transforms."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

from sgraph.core import dtypes
from sgraph.core.types import Shape
from tools.fuzzing import accumulation
from tools.fuzzing.arithmetic import Rule
from tools.fuzzing.bounds import Array, Bounds, around, limits, only_where
from tools.fuzzing.movement import padded

Accumulate = Callable[[accumulation.Fold, Bounds], Bounds]
Slides = Sequence[Sequence[int]]
"""For each axis: the stride, the padding before and after, and both dilations."""


def _reduce(accumulate: Accumulate, x: Bounds, *, axes: Shape) -> Bounds:
    return accumulate(
        lambda ufunc, v, identity: ufunc.reduce(v, axes, v.dtype, initial=identity), x
    )


def _cumulative(accumulate: Accumulate, x: Bounds, *, axis: int, reverse: bool) -> Bounds:
    flip = functools.partial(numpy.flip, axis=axis if reverse else ())
    return accumulate(lambda ufunc, v, _: flip(ufunc.accumulate(flip(v), axis, v.dtype)), x)


def _windows(x: Array, filler: Any, window: Shape, slides: Slides) -> tuple[Shape, Iterator[Any]]:
    """Along the last axes: the places' shape, and each offset with what it sees from them."""
    whole = [(0, 0, 0)] * (x.ndim - len(window))
    x = padded(x, filler, whole + [(before, after, gap - 1) for _, before, after, gap, _ in slides])
    places = tuple(
        max((size - (length - 1) * slide[4] - 1) // slide[0] + 1, 0)
        for size, length, slide in zip(x.shape[len(whole) :], window, slides)
    )

    def seen(offset: Shape) -> Array:
        steps = [i * s[4] + s[0] * numpy.arange(n) for i, s, n in zip(offset, slides, places)]
        return x[(..., *numpy.ix_(*steps))]

    return places, ((offset, seen(offset)) for offset in itertools.product(*map(range, window)))


def _pool(
    accumulate: Accumulate, x: Bounds, *, window: Shape, slides: Slides, ties: str = "share"
) -> Bounds:
    def fold(ufunc: Any, v: Array, identity: Any) -> Any:
        return functools.reduce(
            ufunc, (seen for _, seen in _windows(v, identity, window, slides)[1])
        )

    return accumulate(fold, x)


def _conv(x: Bounds, kernel: Bounds, *, slides: Slides, groups: int, **_: Any) -> Bounds:
    batch, (features, channels, *window) = x.shape[0], kernel.shape

    def contract(a: Array, b: Array, filler: int = 0) -> Array:
        places, offsets = _windows(a, filler, tuple(window), slides)
        size = math.prod(places)
        result = numpy.zeros((batch, groups, features // groups, size), a.dtype)
        if 0 < size < math.prod(window):
            # Fewer steps: with strides and dilations swapped, each place sees its whole window.
            swapped = [(slide[4], *slide[1:4], slide[0]) for slide in slides]
            terms = channels * math.prod(window)
            weights = b.reshape(groups, features // groups, terms)
            for place, (_, seen) in enumerate(_windows(a, filler, places, swapped)[1]):
                column = seen[(..., *map(slice, window))].reshape(batch, groups, terms, 1)
                result[..., place] = (weights @ column)[..., 0]
        else:
            for offset, seen in offsets:
                weights = b[(..., *offset)].reshape(groups, features // groups, channels)
                result += weights @ seen.reshape(batch, groups, channels, size)
        return result.reshape(batch, features, *places)

    result = accumulation.sum_of_products(contract, x, kernel)
    if kernel.is_finite().all():
        return result
    # Padding may be skipped, or be zeros that an infinite weight turns into NaN.
    return only_where(contract(numpy.zeros(x.shape), 1.0 * ~kernel.is_finite(), 1) == 0, result)


def _channels_last_conv(x: Bounds, kernel: Bounds, **params: Any) -> Bounds:
    x = x.map(lambda v: numpy.moveaxis(v, -1, 1))
    kernel = kernel.map(lambda v: numpy.moveaxis(v, (-1, -2), (0, 1)))
    return _conv(x, kernel, **params).map(lambda v: numpy.moveaxis(v, 1, -1))


def _dot(x: Bounds, y: Bounds, *, contracting: Any, batch: Any, **_: Any) -> Bounds:
    def arranged(v: Array, side: int) -> tuple[Array, Shape]:
        shared, summed = batch[side], contracting[side]
        free = [axis for axis in range(v.ndim) if axis not in (*shared, *summed)]
        sizes = [[v.shape[axis] for axis in axes] for axes in (shared, free, summed)]
        stack = v.transpose(*shared, *free, *summed).reshape(list(map(math.prod, sizes)))
        return stack, tuple(sizes[1] if side else sizes[0] + sizes[1])

    def contract(a: Array, b: Array) -> Array:
        (left, rows), (right, columns) = arranged(a, 0), arranged(b, 1)
        return numpy.asarray(left @ right.mT).reshape(rows + columns)

    return accumulation.sum_of_products(contract, x, y)


def _fft(x: Bounds, *, kind: str, lengths: Shape) -> Bounds:
    axes, size = tuple(range(-len(lengths), 0)), math.prod(lengths)
    centre, radius = x.ball()
    result = getattr(numpy.fft, f"{kind}n")(centre, lengths, axes)
    eps, tiny, greatest = limits(x.dtype)
    total = (abs(centre) + radius).sum(axes, keepdims=True) * (2 if kind == "irfft" else 1)
    error = 2 * radius.sum(axes, keepdims=True) + 4 * math.log2(2 * size) * eps * total
    error = error / (size if kind.startswith("i") else 1) + 4 * size * tiny
    real = dtypes.real_dtype(x.dtype)
    dtype = real if kind == "irfft" else dtypes.lift(real, dtypes.Kind.COMPLEX)
    known = x.is_finite().all(axes, keepdims=True) & (total < greatest / (4 * size))
    return only_where(known, around(dtype, result, error))


RULES: dict[str, Rule] = {
    "reduce_prod": functools.partial(_reduce, accumulation.product),
    "reduce_max": functools.partial(_reduce, accumulation.maximum),
    "reduce_min": functools.partial(_reduce, accumulation.minimum),
    "cumprod": functools.partial(_cumulative, accumulation.product),
    "cummax": functools.partial(_cumulative, accumulation.maximum),
    "cummin": functools.partial(_cumulative, accumulation.minimum),
    "window_max": functools.partial(_pool, accumulation.maximum),
    "window_min": functools.partial(_pool, accumulation.minimum),
    "conv": _conv,
    "channels_last_conv": _channels_last_conv,
    "dot_general": _dot,
    "fft": _fft,
}
UNROUNDED_RULES: dict[str, Rule] = {
    "reduce_sum": functools.partial(_reduce, accumulation.total),
    "cumsum": functools.partial(_cumulative, accumulation.total),
    "window_sum": functools.partial(_pool, accumulation.scattered_total),
}
