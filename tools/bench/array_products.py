"""Matrix products, for array_code.py."""

import itertools
from collections.abc import Iterator
from typing import Any

from tools.bench.array_rows import Row, normal, row

_FORMS = {
    "a @ b": lambda np, a, b: a @ b,
    "a.mT @ b": lambda np, a, b: a.mT @ b,
    "a @ b.mT": lambda np, a, b: a @ b.mT,
    "a.mT @ b.mT": lambda np, a, b: a.mT @ b.mT,
}
_STORED = "f32", "bf16", "f16", "i8"


def _product(dtype: str, m: int, k: int, n: int, form: str = "a @ b", batch: int = 0) -> Row:
    leading = [batch] if batch else []
    a = normal(dtype, *leading, *((k, m) if "a.mT" in form else (m, k)))
    b = normal(dtype, *leading, *((n, k) if "b.mT" in form else (k, n)))
    flops = (8 if dtype[0] == "c" else 2) * max(batch, 1) * m * k * n
    return row(form, _FORMS[form], a, b, flops=flops, in_numpy="16" not in dtype)


def _weights(dtype: str, rows: int, k: int, n: int, transposed: bool = False) -> Row:
    """Float32 rows against weights that are stored as `dtype`."""

    def program(np: Any, x: Any, w: Any) -> Any:
        w = w if dtype == "f32" else np.astype(w, np.float32)
        return x @ (w.mT if transposed else w)

    w = normal(dtype, *((n, k) if transposed else (k, n)))
    title = "x @ weights" + ".mT" * transposed
    return row(title, program, normal("f32", rows, k), w, flops=2 * rows * k * n)


def _scanned(dtype: str, layers: int, rows: int, width: int) -> Row:
    scale = width**-0.5 / (128 if dtype == "i8" else 1)

    def program(np: Any, x: Any, stack: Any) -> Any:
        def layer(x: Any, w: Any) -> Any:
            return np.tanh(x @ (w if dtype == "f32" else np.astype(w, np.float32)) * scale), None

        return np.scan(layer, x, stack)[0]

    inputs = normal("f32", rows, width), normal(dtype, layers, width, width)
    return row("scan over weights", program, *inputs, flops=2 * layers * rows * width**2)


def rows() -> Iterator[Row]:
    yield from (_product("f32", n, n, n) for n in (64, 127, 256, 513, 1024))
    yield from (_product("f32", 768, 1000, 515, form) for form in _FORMS)
    yield _product("f32", 8192, 64, 64)
    yield _product("f32", 64, 8192, 64, "a.mT @ b")
    yield _product("f32", 1000, 16, 1000)
    yield _product("f32", 2048, 2048, 1)
    yield from (_product("f64", n, n, n) for n in (100, 768))
    yield from (_product("f64", 500, 333, 601, form) for form in ("a.mT @ b", "a @ b.mT"))
    yield from (_product("c64", 384, 384, 384), _product("c64", 200, 301, 99, "a @ b.mT"))
    yield _product("c128", 256, 256, 256)
    for batch, n in (100_000, 3), (20_000, 4), (4096, 8), (1000, 17), (256, 32), (32, 128):
        yield _product("f32", n, n, n, batch=batch)
    yield _product("f32", 128, 32, 128, "a @ b.mT", batch=32)
    yield _product("f64", 6, 6, 6, batch=5000)
    yield from (_product(dtype, 1, 2048, 2048) for dtype in ("bf16", "f16"))
    for dtype in _STORED:
        yield _weights(dtype, 1, 2048, 4096)
        yield _weights(dtype, 7, 768, 5003, transposed=True)
        yield _scanned(dtype, 12, 2, 768)
    yield _weights("f32", 32, 1024, 4096)


def sweep() -> Iterator[Row]:
    sizes = 3, 8, 16, 31, 48, 65, 96, 129, 200, 257, 384, 640, 1025
    for dtype, form, n in itertools.product(("f32", "f64", "c64"), _FORMS, sizes):
        yield _product(dtype, n, n, n, form)
    for m, k, n in itertools.product((5, 70, 2000), repeat=3):
        yield _product("f32", m, k, n)
    for dtype, n in itertools.product(("f32", "f64"), (2, 3, 5, 7, 12, 16, 24, 33, 64, 100)):
        yield _product(dtype, n, n, n, batch=2**19 // n**2)
    for dtype, count in itertools.product(_STORED, (1, 2, 3, 4, 8, 13, 16, 33, 64)):
        yield from (_weights(dtype, count, 1500, 3001, flag) for flag in (False, True))
        yield _scanned(dtype, 8, count, 515)
