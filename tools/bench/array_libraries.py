"""SGraph, JAX, NumPy and PyTorch behind one NumPy-like namespace, for array_code.py."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy

from tools.bench.array_rows import Row

Arrays = Sequence[Any]


class Namespace:
    """A module like NumPy, with further functions."""

    def __init__(self, module: Any, **functions: Any) -> None:
        self._module = module
        vars(self).update(functions)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class Library(NamedTuple):
    name: str
    np: Namespace
    put: Callable[[Any], Any]
    get: Callable[[Any], Any]
    finish: Callable[[Any], Any]
    """Waits for a result, or stores one that is only a view."""
    compile: Callable[[Any, tuple[int, ...]], Any] = lambda function, donated: function

    def runner(self, row: Row, inputs: Arrays) -> Callable[[], Arrays]:
        """A function that runs the row once and gives its results."""

        def program(*arrays: Any) -> Arrays:
            results = row.program(self.np, *arrays)
            return list(results) if isinstance(results, tuple | list) else [results]

        compiled = self.compile(program, tuple(range(row.state)))
        arguments = [self.put(x.copy() if row.state else x) for x in inputs]

        def run() -> Arrays:
            results = list(map(self.finish, compiled(*arguments)))
            arguments[: row.state] = results[: row.state]
            return results

        return run


def _windows(ops: Any, convolve: Any) -> dict[str, Any]:
    """`conv` and `max_pool`, from sgraph.ops or jax.lax."""

    def conv(
        x: Any, w: Any, stride: int, padding: int, dilation: int, groups: int, last: bool
    ) -> Any:
        space = "DHW"[5 - x.ndim :]
        data, kernel = (f"N{space}C", f"{space}IO") if last else (f"NC{space}", f"OI{space}")
        strides, pads, dilations = ([v] * len(space) for v in (stride, (padding,) * 2, dilation))
        return convolve(x, w, strides, pads, None, dilations, (data, kernel, data), groups)

    def max_pool(x: Any, size: int) -> Any:
        window = 1, size, size, 1
        return ops.reduce_window(x, -numpy.inf, ops.max, window, window, "VALID")

    return {"conv": conv, "max_pool": max_pool}


def _python_scan(stack: Any, step: Any, carry: Any, rows: Any) -> tuple[Any, Any]:
    results = []
    for row in rows:
        carry, result = step(carry, row)
        results.append(result)
    return carry, None if results[0] is None else stack(results)


def sgraph_library() -> Library:
    import sgraph as sg

    def finish(x: sg.Buffer) -> sg.Buffer:
        x.wait()
        return x

    np = Namespace(
        sg.numpy,
        scan=sg.scan,
        vjp=lambda function, *arguments: sg.vjp(function)(*arguments),
        softmax=sg.ops.softmax,
        log_softmax=sg.ops.log_softmax,
        top_k=sg.ops.top_k,
        solve_lower=functools.partial(sg.numpy.linalg.solve_triangular, lower=True),
        **_windows(sg.ops, sg.ops.conv),
    )
    return Library("SGraph", np, sg.put, numpy.array, finish, lambda f, d: sg.jit(f, donate=d))


def jax_library() -> Library:
    import jax

    def vjp(function: Any, arrays: Arrays, cotangent: Any) -> tuple[Any, Arrays]:
        result, pull_back = jax.vjp(function, *arrays)
        return result, pull_back(cotangent)

    np = Namespace(
        jax.numpy,
        scan=jax.lax.scan,
        vjp=vjp,
        softmax=jax.nn.softmax,
        log_softmax=jax.nn.log_softmax,
        top_k=jax.lax.top_k,
        solve_lower=functools.partial(jax.scipy.linalg.solve_triangular, lower=True),
        **_windows(jax.lax, jax.lax.conv_general_dilated),
    )
    finish, jit = lambda x: x.block_until_ready(), lambda f, d: jax.jit(f, donate_argnums=d)
    return Library("JAX", np, jax.numpy.array, numpy.array, finish, jit)


def numpy_library() -> Library:
    from scipy import linalg, special

    def top_k(x: Any, k: int) -> tuple[Any, Any]:
        chosen = numpy.argpartition(x, -k)[..., -k:]
        order = numpy.argsort(-numpy.take_along_axis(x, chosen, -1))
        chosen = numpy.take_along_axis(chosen, order, -1)
        return numpy.take_along_axis(x, chosen, -1), chosen

    np = Namespace(
        numpy,
        scan=functools.partial(_python_scan, numpy.stack),
        softmax=special.softmax,
        log_softmax=special.log_softmax,
        top_k=top_k,
        solve_lower=functools.partial(linalg.solve_triangular, lower=True, check_finite=False),
    )
    return Library("NumPy", np, numpy.asarray, numpy.array, lambda x: numpy.asarray(x, order="C"))


def torch_library() -> Library:
    import torch

    def put(x: Any) -> Any:
        if x.dtype.name == "bfloat16":
            return torch.tensor(x.view("int16")).view(torch.bfloat16)
        return torch.tensor(x)

    def get(x: Any) -> Any:
        return (x.float() if x.dtype == torch.bfloat16 else x).numpy().copy()

    def vjp(function: Any, arrays: Arrays, cotangent: Any) -> tuple[Any, Arrays]:
        leaves = [x.detach().requires_grad_() for x in arrays]
        result = function(*leaves)
        return result.detach(), torch.autograd.grad(result, leaves, cotangent)

    def conv(
        x: Any, w: Any, stride: int, padding: int, dilation: int, groups: int, last: bool
    ) -> Any:
        if last:
            x, w = x.movedim(-1, 1), w.movedim((-1, -2), (0, 1))
        y = getattr(torch, f"conv{x.ndim - 2}d")(x, w, None, stride, padding, dilation, groups)
        return y.movedim(1, -1) if last else y

    def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return x.mean(axis, keepdims, dtype=None if x.is_floating_point() else torch.float32)

    np = Namespace(
        torch,
        astype=lambda x, dtype: x.to(dtype),
        max=torch.amax,
        min=torch.amin,
        mean=mean,
        var=functools.partial(torch.var, correction=0),
        maximum=torch.clamp_min,
        sort=lambda x, axis: torch.sort(x, axis).values,
        transpose=torch.permute,
        take_along_axis=lambda x, i, axis: torch.take_along_dim(x, i.long(), axis),
        scan=functools.partial(_python_scan, torch.stack),
        vjp=vjp,
        top_k=torch.topk,
        solve_lower=functools.partial(torch.linalg.solve_triangular, upper=False),
        conv=conv,
        max_pool=lambda x, size: torch.max_pool2d(x.movedim(-1, 1), size).movedim(1, -1),
    )
    return Library("PyTorch", np, put, get, torch.Tensor.contiguous)
