"""Reductions, elementwise work, sorting and transposition, for array_code.py."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tools.bench.array_rows import Row, distinct, normal, row


def softmax(np: Any, x: Any) -> Any:
    weights = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return weights / np.sum(weights, axis=-1, keepdims=True)


def log_softmax(np: Any, x: Any) -> Any:
    shifted = x - np.max(x, axis=-1, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis=-1, keepdims=True))


def layer_norm(np: Any, x: Any) -> Any:
    centered = x - np.mean(x, axis=-1, keepdims=True)
    return centered / np.sqrt(np.mean(centered * centered, axis=-1, keepdims=True) + 1e-5)


def _rms_norm(np: Any, x: Any) -> Any:
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-5)


def gelu(np: Any, x: Any) -> Any:
    return 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


_NORMALIZERS: dict[str, Callable[[Any, Any], Any]] = {
    "softmax": lambda np, x: np.softmax(x, -1),
    "log_softmax": lambda np, x: np.log_softmax(x, -1),
    "softmax by hand": softmax,
    "log_softmax by hand": log_softmax,
    "layer norm by hand": layer_norm,
    "RMS norm by hand": _rms_norm,
}


def _along(name: str, axis: Any, dtype: str, *shape: int) -> Row:
    def program(np: Any, x: Any) -> Any:
        function = getattr(np.linalg if name == "norm" else np, name)
        return function(x) if axis is None else function(x, axis=axis)

    x = (distinct if name.startswith("arg") else normal)(dtype, *shape)
    return row(name if axis is None else f"{name} axis={axis}", program, x)


def _gradient(name: str, *shape: int) -> Row:
    def program(np: Any, x: Any, cotangent: Any) -> Any:
        y, gradients = np.vjp(lambda x: _NORMALIZERS[name](np, x), (x,), cotangent)
        return y, *gradients

    x = normal("f32", *shape)
    return Row(f"{name}, with gradient {x}", program, [x, x], in_numpy=False)


def _elementary(name: str, dtype: str, size: int) -> Row:
    x = normal(dtype, size, scale=3)
    x = x.then(lambda x: abs(x) + 0.01) if name == "log" else x
    return row(name, lambda np, x: getattr(np, name)(x), x)


def _top_k(k: int, *shape: int) -> Row:
    return row(f"top_k k={k}", lambda np, x: np.top_k(x, k), distinct("f32", *shape))


def _transpose(order: tuple[int, ...], dtype: str, *shape: int) -> Row:
    return row(f"transpose {order}", lambda np, x: np.transpose(x, order), normal(dtype, *shape))


def rows() -> Iterator[Row]:
    for name, axis in itertools.product(("sum", "max", "var", "argmax"), (None, 0, 1)):
        yield _along(name, axis, "f32", 2048, 2047)
    yield from (_along("sum", axis, "f32", 400_000, 7) for axis in (0, 1))
    yield from (_along("sum", axis, "f32", 64, 250, 129) for axis in (1, (0, 2)))
    yield from (_along("sum", 1, "f64", 1000, 1500), _along("min", 1, "f32", 65_536, 33))
    yield from (_along("sum", None, "f32", 50_000), _along("max", 0, "i32", 1000, 3000))
    yield from (_along("norm", axis, "f32", 3000, 1000) for axis in (None, 1))
    yield _along("mean", None, "u8", 4096, 4096)
    x = normal("f32", 2000, 1500)
    yield row("sum((a - b)**2, 1)", lambda np, a, b: np.sum((a - b) ** 2, axis=1), x, x)
    yield row("max(abs(a))", lambda np, a: np.max(np.abs(a)), x)
    yield _along("cumsum", 0, "f32", 2**21)
    yield from (_along("cumsum", axis, "f32", 1500, 1023) for axis in (0, 1))
    yield from (row(name, f, normal("f32", 2048, 1000)) for name, f in _NORMALIZERS.items())
    yield row("softmax by hand", softmax, normal("f32", 64, 8, 67, 67))
    yield from (_gradient(name, 2048, 768) for name in _NORMALIZERS if "by hand" in name)
    yield from (_elementary(name, "f32", 2**21) for name in ("sin", "cos", "exp", "log", "tanh"))
    yield from (_elementary(name, "f64", 1_000_003) for name in ("sin", "exp", "log"))
    yield row("gelu by hand", gelu, x)
    yield row("a * b + a", lambda np, a, b: a * b + a, x, x)
    yield row("sin(a) * cos(b) + a", lambda np, a, b: np.sin(a) * np.cos(b) + a, x, x)
    for name in "sort", "argsort":
        yield from (_along(name, 0, "f32", 300_000), _along(name, 1, "f32", 1000, 257))
    yield from (_along("sort", 0, "i32", 500, 300), _along("sort", 0, "f64", 100_003))
    yield from (_top_k(10, 64, 50_257), _top_k(100, 1_000_000), _top_k(2, 16_384, 16))
    yield from (_transpose((1, 0), "f32", 2048, 2048), _transpose((1, 0), "f64", 1001, 777))
    yield _transpose((0, 3, 1, 2), "f32", 16, 56, 56, 64)
    yield _transpose((0, 2, 1, 3), "f32", 16, 256, 12, 64)
    yield _transpose((2, 0, 1), "u8", 1080, 1920, 3)


def sweep() -> Iterator[Row]:
    small = [(9, 13), (64, 100), (300, 257)]
    shapes = [*small, *((2**20 // n, n) for n in (2, 3, 8, 17, 64, 255, 4099, 2**17 + 1))]
    names = "sum", "max", "var", "argmax", "cumsum", "sort", "argsort"
    for name, axis, dtype, shape in itertools.product(names, (0, 1), ("f32", "f64"), shapes):
        yield _along(name, axis, dtype, *shape)
    for shape in shapes:
        yield from (row(name, f, normal("f32", *shape)) for name, f in _NORMALIZERS.items())
        yield from (_gradient(name, *shape) for name in ("softmax by hand", "RMS norm by hand"))
        yield from (_transpose((1, 0), dtype, *shape) for dtype in ("u8", "f16", "f32", "f64"))
        yield from (_top_k(k, *shape) for k in (1, 8, 200) if k < shape[1])
    for name, dtype in itertools.product(("sin", "cos", "exp", "log", "tanh"), ("f32", "f64")):
        yield from (_elementary(name, dtype, size) for size in (100, 5001, 70_000, 2**22))
