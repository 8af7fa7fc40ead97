"""Training steps that are written by hand, with no layers from a library, for array_code.py."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tools.bench.array_reductions import gelu, layer_norm, log_softmax, softmax
from tools.bench.array_rows import Input, Row, indices, normal

_RATE, _CLASSES, _HEADS = 0.01, 10, 4


def _step(
    name: str, model: Callable[..., Any], weights: Sequence[Input], x: Input, y: Input, work: int
) -> Row:
    """SGD on the cross-entropy of `model(np, x, *weights)`, which takes `work` multiply-adds."""

    def program(np: Any, *arrays: Any) -> Any:
        *weights, x, labels = arrays

        def loss(*weights: Any) -> Any:
            scores = log_softmax(np, model(np, x, *weights))
            return -np.mean(np.take_along_axis(scores, labels[..., None], -1))

        value, gradients = np.vjp(loss, tuple(weights), np.ones((), dtype=np.float32))
        return *(w - _RATE * g for w, g in zip(weights, gradients)), value

    return Row(name, program, [*weights, x, y], 6 * work, in_numpy=False, state=len(weights))


def _weight(*shape: int) -> Input:
    return normal("f32", *shape, scale=math.prod(shape[:-1]) ** -0.5)


def _bias(size: int) -> Input:
    return normal("f32", size, scale=0.01)


def _mlp(batch: int, *widths: int) -> Row:
    def model(np: Any, x: Any, *weights: Any) -> Any:
        for w, b in zip(weights[:-2:2], weights[1::2]):
            x = np.maximum(x @ w + b, 0)
        return x @ weights[-2] + weights[-1]

    pairs = list(itertools.pairwise([*widths, _CLASSES]))
    weights = [w for m, n in pairs for w in (_weight(m, n), _bias(n))]
    data = normal("f32", batch, widths[0]), indices(_CLASSES, batch)
    name = f"MLP batch={batch} widths={','.join(map(str, widths))}"
    return _step(name, model, weights, *data, batch * sum(map(math.prod, pairs)))


def _cnn(batch: int, size: int, *channels: int, reshaped: bool = False) -> Row:
    """With `reshaped`, it pools by a maximum over two new axes, as one does in NumPy."""

    def model(np: Any, x: Any, *weights: Any) -> Any:
        for w, b in zip(weights[:-1:2], weights[1::2]):
            x = np.maximum(np.conv(x, w, 1, 1, 1, 1, True) + b, 0)
            if reshaped:
                half = x.shape[1] // 2
                x = np.max(x.reshape(batch, half, 2, half, 2, -1), axis=(2, 4))
            else:
                x = np.max_pool(x, 2)
        return x.reshape(batch, -1) @ weights[-1]

    pairs = list(itertools.pairwise(channels))
    weights = [w for m, n in pairs for w in (_weight(3, 3, m, n), _bias(n))]
    weights.append(_weight((size >> len(pairs)) ** 2 * channels[-1], _CLASSES))
    x = normal("f32", batch, size, size, channels[0])
    work = batch * sum(9 * m * n * (size >> i) ** 2 for i, (m, n) in enumerate(pairs))
    name = f"CNN {x} channels={','.join(map(str, channels[1:]))}" + " pooled by reshape" * reshaped
    return _step(name, model, weights, x, indices(_CLASSES, batch), work)


def _transformer(batch: int, length: int, width: int, layers: int, words: int) -> Row:
    def attend(np: Any, x: Any, qkv: Any) -> Any:
        heads = (x @ qkv).reshape(batch, length, 3, _HEADS, -1)
        q, k, v = (heads[:, :, i].swapaxes(1, 2) for i in range(3))
        causal = np.arange(length)[:, None] >= np.arange(length)
        scores = np.where(causal, q @ k.mT / math.sqrt(width // _HEADS), -1e9)
        return (softmax(np, scores) @ v).swapaxes(1, 2).reshape(x.shape)

    def model(np: Any, tokens: Any, table: Any, positions: Any, *weights: Any) -> Any:
        x = table[tokens] + positions
        for qkv, out, up, down in zip(*[iter(weights)] * 4):
            x = x + attend(np, layer_norm(np, x), qkv) @ out
            x = x + gelu(np, layer_norm(np, x) @ up) @ down
        return layer_norm(np, x) @ table.mT

    block = [_weight(m * width, n * width) for m, n in [(1, 3), (1, 1), (1, 4), (4, 1)]]
    weights = [_weight(words, width), _weight(length, width), *block * layers]
    tokens = indices(words, batch, length)
    work = batch * length * width * (layers * (12 * width + 2 * length) + words)
    name = f"transformer {tokens} width={width} layers={layers}"
    return _step(name, model, weights, tokens, tokens, work)


def _rnn(batch: int, length: int, width: int, lstm: bool = False) -> Row:
    def model(np: Any, xs: Any, w: Any, u: Any, b: Any, head: Any) -> Any:
        def plain(h: Any, x: Any) -> Any:
            h = np.tanh(x @ w + h @ u + b)
            return h, h

        def gated(state: Any, x: Any) -> Any:
            h, cell = state
            z = x @ w + h @ u + b
            *gates, new = (z[:, i * width : (i + 1) * width] for i in range(4))
            admit, forget, emit = (1 / (1 + np.exp(-gate)) for gate in gates)
            cell = forget * cell + admit * np.tanh(new)
            h = emit * np.tanh(cell)
            return (h, cell), h

        zeros = np.zeros((batch, width), dtype=np.float32)
        return np.scan(gated if lstm else plain, (zeros, zeros) if lstm else zeros, xs)[1] @ head

    inputs, sums = width // 4, width * (4 if lstm else 1)
    weights = [_weight(inputs, sums), _weight(width, sums), _bias(sums), _weight(width, _CLASSES)]
    data = normal("f32", length, batch, inputs), indices(_CLASSES, length, batch)
    name = f"{'LSTM' if lstm else 'RNN'} batch={batch} length={length} width={width}"
    return _step(name, model, weights, *data, batch * length * (inputs + width) * sums)


def _embedding(batch: int, length: int, words: int, width: int) -> Row:
    model = lambda np, tokens, table, head: np.mean(table[tokens], axis=1) @ head
    weights = [_weight(words, width), _weight(width, _CLASSES)]
    tokens = indices(words, batch, length)
    name = f"embedding {tokens} table={words},{width}"
    return _step(name, model, weights, tokens, indices(_CLASSES, batch), 0)


def rows() -> Iterator[Row]:
    yield from (_mlp(128, 784, 512, 512), _mlp(50, 100, 300, 77))
    yield from (_cnn(64, 28, 1, 32, 64), _cnn(20, 32, 3, 24, 48, 96, reshaped=True))
    yield from (_transformer(8, 128, 128, 2, 1024), _transformer(3, 77, 200, 2, 3001))
    yield from (_rnn(32, 64, 256), _rnn(20, 50, 150, lstm=True))
    yield from (_embedding(256, 64, 50_000, 64), _embedding(100, 33, 5003, 300))


def sweep() -> Iterator[Row]:
    for batch, width in itertools.product((2, 17, 64), (8, 60, 256)):
        yield _mlp(4 * batch, width, 4 * width, width)
        yield from (_cnn(batch, 16, 3, width // 2, width, reshaped=flag) for flag in (False, True))
        yield _transformer(batch, 32, width, 1, 500)
        yield from (_rnn(batch, 30, width, lstm) for lstm in (False, True))
        yield _embedding(4 * batch, 20, 10_000, width)
