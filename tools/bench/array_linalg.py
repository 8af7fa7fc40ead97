"""Decompositions and linear systems, for array_code.py."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy

from tools.bench.array_rows import Row, normal, row

# The usual counts of operations, as multiples of the size cubed.
_COSTS = {
    "solve": 2 / 3,
    "inv": 2,
    "det": 2 / 3,
    "cholesky": 1 / 3,
    "solve_triangular": 1,
    "qr": 8 / 3,
    "eigh": 4,
    "eigvalsh": 4 / 3,
    "svd": 8,
    "svdvals": 8 / 3,
}


def _square(name: str, dtype: str, n: int, batch: int = 0) -> Row:
    leading = [batch] if batch else []
    # Well conditioned, and with a determinant near 1.
    a = normal(dtype, *leading, n, n, scale=0.2 / math.sqrt(n)).then(lambda x: x + numpy.eye(n))
    program: Any = lambda np, *arrays: getattr(np.linalg, name)(*arrays)
    if name in ("cholesky", "eigh", "eigvalsh"):
        inputs = [a.then(lambda x: (x + x.conj().mT) / 2)]
    elif name == "solve_triangular":
        inputs, program = [a.then(numpy.tril), a], lambda np, a, b: np.solve_lower(a, b)
    else:
        inputs = [a.then(lambda x: numpy.roll(x, n // 2, -2))]  # So that rows must be swapped.
        inputs += [normal(dtype, *leading, n, 4)] * (name == "solve")
    flops = _COSTS[name] * n**3 * max(batch, 1) * (4 if dtype[0] == "c" else 1)
    return row(name, program, *inputs, flops=flops, up_to_signs=name in ("qr", "eigh", "svd"))


def _gradient(name: str, n: int, batch: int = 0) -> Row:
    forward = _square(name, "f64", n, batch)

    def program(np: Any, *arrays: Any) -> Any:
        y = forward.program(np, *arrays)
        return np.vjp(lambda *arrays: forward.program(np, *arrays), arrays, y)[1]

    return row(f"gradient of {name}", program, *forward.inputs, in_numpy=False)


def _tall(name: str, m: int, n: int) -> Row:
    options = {"full_matrices": False} if name == "svd" else {}
    program = lambda np, a: getattr(np.linalg, name)(a, **options)
    return row(name, program, normal("f32", m, n), flops=4 * m * n * n, up_to_signs=True)


def rows() -> Iterator[Row]:
    for name, cost in _COSTS.items():
        yield _square(name, "f32", 256 if cost > 2 or "val" in name else 700)
        yield _square(name, "f64", 129)
        if "val" not in name:
            yield _square(name, "f32", 8, batch=500)
    yield from (_square(name, "f64", 3, batch=10_000) for name in ("inv", "det"))
    yield from (_square(name, "f64", 48, batch=32) for name in ("solve", "cholesky", "eigh"))
    yield from (_square(name, "c64", 100) for name in ("solve", "eigh"))
    yield from (_tall(name, 2000, 65) for name in ("qr", "svd"))
    for name in "solve", "det", "inv":
        yield from (_gradient(name, 200), _gradient(name, 6, batch=1000))


def sweep() -> Iterator[Row]:
    for name, dtype in itertools.product(_COSTS, ("f32", "f64")):
        yield from (_square(name, dtype, n) for n in (3, 10, 33, 64, 150, 400))
        yield from (_square(name, dtype, n, 2**15 // n**2) for n in (2, 4, 7, 16, 40))
    for name, m, n in itertools.product(("qr", "svd"), (300, 10_000), (3, 20, 128)):
        yield _tall(name, m, n)
