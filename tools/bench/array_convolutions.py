"""Convolutions, alone and with both gradients, for array_code.py."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from tools.bench.array_rows import Row, normal


def _conv(
    batch: int,
    space: tuple[int, ...],
    channels: int,
    features: int,
    window: int,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    last: bool = True,
    dtype: str = "f32",
) -> Iterator[Row]:
    """The two rows of one convolution. With `last`, the channels are the last axis."""
    padding = dilation * (window - 1) // 2
    places = [(n + 2 * padding - dilation * (window - 1) - 1) // stride + 1 for n in space]
    taps, depth = [window] * len(space), channels // groups
    if last:
        shapes = (batch, *space, channels), (*taps, depth, features), (batch, *places, features)
    else:
        shapes = (batch, channels, *space), (features, depth, *taps), (batch, features, *places)
    x, w, cotangent = (normal(dtype, *shape) for shape in shapes)

    def forward(np: Any, x: Any, w: Any) -> Any:
        return np.conv(x, w, stride, padding, dilation, groups, last)

    def with_gradients(np: Any, x: Any, w: Any, cotangent: Any) -> Any:
        y, gradients = np.vjp(lambda x, w: forward(np, x, w), (x, w), cotangent)
        return y, *gradients

    if groups > 1:
        kind = "depthwise" if depth == 1 else f"{groups} groups"
    else:
        kind = "few channels" if channels < 8 else "dense"
    options = {"stride": stride, "dilation": dilation}
    name = f"{kind} {'last' if last else 'first'} {x} {w}"
    name += "".join(f" {key}={value}" for key, value in options.items() if value > 1)
    flops = 2 * math.prod([batch, *places, *taps, depth, features])
    yield Row(f"{name} forward", forward, [x, w], flops, in_numpy=False)
    yield Row(f"{name} gradients", with_gradients, [x, w, cotangent], 3 * flops, in_numpy=False)


def rows() -> Iterator[Row]:
    yield from _conv(4, (56, 56), 96, 96, 3, groups=96)
    yield from _conv(4, (57, 57), 72, 72, 5, stride=2, groups=72)
    yield from _conv(8, (14, 14), 192, 192, 7, groups=192)
    yield from _conv(4, (28, 28), 144, 144, 3, groups=144, last=False)
    yield from _conv(4, (33, 33), 20, 40, 3, dilation=2, groups=20)
    yield from _conv(4, (500,), 256, 256, 15, groups=256, last=False)
    yield from _conv(4, (28, 28), 128, 128, 3, groups=32)
    yield from _conv(4, (28, 28), 192, 192, 3, groups=24, last=False)
    yield from _conv(4, (27, 27), 96, 128, 3, stride=2, groups=2)
    yield from _conv(2, (224, 224), 3, 64, 7, stride=2)
    yield from _conv(32, (32, 32), 3, 32, 3, last=False)
    yield from _conv(64, (28, 28), 1, 32, 3)
    yield from _conv(1, (512, 512), 1, 1, 5, last=False)
    yield from _conv(8, (16_000,), 1, 64, 10, stride=5, last=False)
    yield from _conv(4, (56, 56), 64, 64, 3)
    yield from _conv(8, (14, 14), 256, 256, 3, last=False)
    yield from _conv(8, (29, 29), 50, 100, 3, stride=2)
    yield from _conv(8, (28, 28), 128, 256, 1)
    yield from _conv(8, (1000,), 64, 64, 3, dilation=4, last=False)
    yield from _conv(2, (16, 16, 16), 16, 32, 3)


def sweep() -> Iterator[Row]:
    for last, stride in itertools.product((True, False), (1, 2)):
        for size, channels in (5, 4), (112, 3), (64, 17), (31, 64), (7, 512):
            common: Any = {"stride": stride, "last": last}
            # PyTorch corrupts its heap in the gradient of a strided 1 by 1 with few channels last.
            for window in (3, 5) if last and stride > 1 and channels < 64 else (1, 3, 5):
                yield from _conv(2, (size, size), channels, channels, window, **common)
            yield from _conv(2, (size, size), channels, channels, 3, groups=channels, **common)
            yield from _conv(2, (size * size,), channels, channels, 9, groups=channels, **common)
        for depth in 2, 3, 4, 8, 16, 24:
            yield from _conv(4, (20, 20), 96, 96, 3, groups=96 // depth, **common)
        for channels, features in (1, 6), (2, 2), (3, 16), (6, 16), (32, 1), (64, 3):
            yield from _conv(8, (48, 48), channels, features, 5, **common)
    for dtype, groups in itertools.product(("f64", "bf16", "f16"), (1, 8, 64)):
        yield from _conv(2, (28, 28), 64, 64, 3, groups=groups, dtype=dtype)
