"""Convolution and correlation of sequences."""

from sgraph.core import dtypes
from sgraph.core.errors import ArgumentError, ShapeError
from sgraph.core.tracer import Tracer
from sgraph.core.values import convert
from sgraph.ops.operands import ArrayLike, finish, promote
from sgraph.primitives.checked_sums import checked_contraction
from sgraph.primitives.complex_numbers import conj
from sgraph.primitives.convolution import conv
from sgraph.primitives.layout import reshape, rev
from sgraph.primitives.window_geometry import Slide


def _sequences(name: str, a: ArrayLike, v: ArrayLike) -> tuple[list[Tracer], bool]:
    pair, weak = promote(name, (a, v))
    if any(x.ndim > 1 or not x.size for x in pair):
        raise ShapeError(
            f"{name}: expected two arrays of one axis that are not empty, got {pair[0].type} and "
            f"{pair[1].type}. For more axes, use ops.conv."
        )
    return [reshape(x, [x.size]) for x in pair], weak


def _slide(name: str, long: Tracer, short: Tracer, mode: str) -> Tracer:
    """The sums of products of `short` with each stretch of `long`."""
    if long.dtype == dtypes.BOOL:
        counts = _slide(name, convert(long, dtypes.F32), convert(short, dtypes.F32), mode)
        return convert(counts, dtypes.BOOL)
    n = len(short)
    paddings = {"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2), "valid": (0, 0)}
    if not isinstance(mode, str) or mode not in paddings:
        raise ArgumentError(f'{name}: expected the mode "full", "same" or "valid", got {mode!r}')
    x, kernel = (reshape(array, (1, 1, array.size)) for array in (long, short))
    result = checked_contraction(
        name, lambda x, kernel: conv(x, kernel, [Slide(1, *paddings[mode])]), x, kernel
    )
    return reshape(result, [result.size])


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Tracer:
    """The discrete convolution of two sequences.

    `mode` keeps every overlap ("full"), as many as the longer one has elements ("same"), or only
    the complete ones ("valid"). Integers stay integers, as in NumPy and unlike in JAX.
    """
    pair, weak = _sequences("convolve", a, v)
    long, short = sorted(pair, key=len, reverse=True)
    return finish(_slide("convolve", long, rev(short, [0]), mode), weak)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Tracer:
    """The sums over n of `a[n + k] * conj(v[n])`, for each lag k. See `convolve` for `mode`."""
    (x, y), weak = _sequences("correlate", a, v)
    if len(x) < len(y):
        return finish(rev(_slide("correlate", conj(y), x, mode), [0]), weak)
    return finish(_slide("correlate", x, conj(y), mode), weak)
