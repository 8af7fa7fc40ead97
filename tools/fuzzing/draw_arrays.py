"""Draws statements that rearrange, index, update, sort and reduce arrays."""

import math

from sgraph.core.types import Shape
from tools.fuzzing import values
from tools.fuzzing.scope import Scope, Statement, Value

_COMBINE = ["set", "set", "set", "add", "add", "mul", "min", "max"]


def _shuffled(scope: Scope, items: Shape) -> Shape:
    return tuple(scope.rng.sample(items, len(items)))


def layout(scope: Scope) -> str:
    x = scope.pick(ndim=1)
    axis = scope.rng.randrange(x.ndim)
    merged = (*x.shape[:axis], math.prod(x.shape[axis : axis + 2]), *x.shape[axis + 2 :])
    factor = next((n for n in (2, 3, 5) if x.shape[axis] % n == 0), 1)
    split = (*x.shape[:axis], x.shape[axis] // factor, factor, *x.shape[axis + 1 :])
    shape = scope.rng.choice([merged, split, _shuffled(scope, x.shape), (-1,)])
    order = _shuffled(scope, tuple(range(x.ndim)))
    return scope.rng.choice(
        [f"{x}.reshape({shape})", f"{x}.transpose({order})", f"ops.rev({x}, {scope.axes(x)})"]
    )


def broadcast(scope: Scope) -> str:
    x = scope.pick()
    axis = scope.rng.randint(0, x.ndim)
    shape = (*x.shape[:axis], values.small_size(scope.rng), *x.shape[axis:])
    return f"np.broadcast_to(np.expand_dims({x}, {axis}), {shape})"


def _range(scope: Scope, size: int, length: int) -> str:
    """A slice of `length` elements."""
    step = scope.rng.choice([s for s in (1, 1, 1, 2, 3) if (length - 1) * s < size])
    extent = max((length - 1) * step + 1, 0)
    first = scope.rng.choice([0, size - extent, scope.rng.randint(0, size - extent)])
    if length and scope.chance(0.2):
        return f"{first + extent - 1}:{first - 1 if first else ''}:{-step}"
    return f"{first}:{first + extent}:{step}"


def _box(scope: Scope, x: Value) -> Shape:
    return tuple(
        scope.rng.choice([size, max(size - 1, 0), scope.rng.randint(min(size, 1), size)])
        for size in x.shape
    )


def _subscript(scope: Scope, x: Value, box: Shape) -> str:
    return f"[{', '.join(_range(scope, *pair) for pair in zip(x.shape, box))}]"


def _corner(scope: Scope, x: Value, box: Shape) -> str:
    starts = [scope.indices(size - n + 1, ()) if size > n else "0" for size, n in zip(x.shape, box)]
    return f"[{', '.join(starts)}]"


def _mode(scope: Scope) -> str:
    return "" if scope.is_checked() else ", mode='clip'"


def _part(scope: Scope, x: Value, box: Shape) -> str:
    if scope.chance(0.75):
        return x + _subscript(scope, x, box)
    return f"ops.dynamic_slice({x}, {_corner(scope, x, box)}, {box}{_mode(scope)})"


def part(scope: Scope) -> str:
    x = scope.pick(ndim=1)
    return _part(scope, x, _box(scope, x))


def update(scope: Scope) -> str:
    """The new elements often come from the same array, or from one that it came from."""
    x = scope.pick(ndim=1)
    box = _box(scope, x)
    related = [v for v in scope.values if (v.dtype, v.shape) == (x.dtype, x.shape)]
    if scope.chance(0.7):
        new = scope.read(_part(scope, x if scope.chance(0.7) else scope.rng.choice(related), box))
    else:
        new = scope.typed(x.dtype, box)
    text = f"{new} * {scope.operand(new)}" if scope.chance(0.15) else str(new)
    if scope.chance(0.3):
        return f"ops.dynamic_update_slice({x}, {text}, {_corner(scope, x, box)}{_mode(scope)})"
    method = scope.rng.choice(_COMBINE).replace("mul", "multiply")
    return f"{x}.at{_subscript(scope, x, box)}.{method}({text})"


def move(scope: Scope) -> str:
    """An update from places that overlap its own, where the order of the writes matters."""
    x, distance = scope.pick(ndim=1), scope.rng.choice([1, 1, 2])
    whole = ":, " * scope.rng.randrange(x.ndim)
    target, source = scope.rng.sample([f"{distance}:", f":-{distance}", f":{distance - 1}:-1"], 2)
    method = scope.rng.choice(_COMBINE).replace("mul", "multiply")
    return f"{x}.at[{whole}{target}].{method}({x}[{whole}{source}])"


def pad(scope: Scope) -> str:
    x, rng = scope.pick(ndim=1), scope.rng
    padding = [(*rng.choices([0, 0, 1, 2, -1, -2], k=2), rng.choice([0, 0, 1, 2])) for _ in x.shape]
    filler = rng.choice(["0", "0", scope.draft.numbers.scalar(x.dtype), None])
    return f"ops.pad({x}, {filler or scope.typed(x.dtype, ())}, {padding})"


def concatenate(scope: Scope) -> str:
    x = scope.pick(ndim=1)
    axis = scope.rng.randrange(x.ndim)
    parts: list[str] = [x]
    for _ in range(scope.rng.randint(1, 3)):
        length = scope.rng.randint(0, x.shape[axis])
        shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
        parts.append(_part(scope, x, shape) if scope.chance(0.5) else scope.typed(x.dtype, shape))
    scope.rng.shuffle(parts)
    repeats = " * 17" if scope.chance(0.03) else ""
    return f"np.concatenate([{', '.join(parts)}]{repeats}, {axis})"


def _windows(scope: Scope, x: Value) -> tuple[str, str, Shape]:
    """Indices, then axes and sizes, as gather and scatter take them; and the windows' shape."""
    rng, axes = scope.rng, scope.axes(x)
    shape = tuple(values.small_size(rng) for _ in range(rng.choice([0, 1, 1, 1, 2])))
    if scope.chance(0.4):
        axes, shape = axes[:1], (x.shape[axes[0]],)
    sizes = {axis: rng.randint(1, min(x.shape[axis], 4) or 1) for axis in axes}
    if scope.chance(0.7):
        sizes = {}
    indices = [scope.indices(x.shape[axis] - sizes.get(axis, 1) + 1, shape) for axis in axes]
    window = [sizes.get(a, n) for a, n in enumerate(x.shape) if sizes or a not in axes]
    return f"({', '.join(indices)},)", f"{axes}, {list(sizes.values()) or None}", (*shape, *window)


def gather(scope: Scope) -> str:
    x = scope.pick(ndim=1)
    indices, place, _ = _windows(scope, x)
    return f"ops.gather({x}, {indices}, {place}, mode={scope.rng.choice([None, 'clip', 'fill'])!r})"


def scatter(scope: Scope) -> str:
    x, rng = scope.pick(ndim=1), scope.rng
    indices, place, shape = _windows(scope, x)
    updates = scope.typed(x.dtype, shape if scope.chance(0.85) else ())
    options = f"combine={rng.choice(_COMBINE)!r}, mode={rng.choice([None, 'clip', 'drop'])!r}"
    return f"ops.scatter({x}, {indices}, {updates}, {place}, {options})"


def sort(scope: Scope) -> str:
    x, rng = scope.pick(ndim=1), scope.rng
    axis = rng.randrange(x.ndim)
    if scope.chance(0.25):
        other = scope.typed(values.draw_dtype(rng), x.shape)
        return f"ops.sort(({x}, {other}), {axis}, num_keys={rng.randint(1, 2)})"
    top_k = f"ops.top_k({x}, {rng.randint(0, min(x.shape[axis], 9))}, {axis})"
    return rng.choice([f"np.sort({x}, {axis})", f"np.argsort({x}, {axis})", top_k])


def reduce(scope: Scope) -> str:
    x = scope.pick(ndim=1)
    name = scope.rng.choice(["sum", "sum", "sum", "prod", "max", "max", "min", "argmax", "argmin"])
    axes = scope.rng.randrange(x.ndim) if name.startswith("arg") else scope.axes(x)
    return f"np.{name}({x}, {axes}, keepdims={scope.chance(0.4)})"


def cumulative(scope: Scope) -> str:
    x, name = scope.pick(ndim=1), scope.rng.choice(["sum", "sum", "prod", "max", "min"])
    return f"ops.cum{name}({x}, {scope.rng.randrange(x.ndim)}, {scope.chance(0.3)})"


WEIGHTS: dict[Statement, float] = {
    layout: 6,
    broadcast: 2,
    part: 3,
    update: 4,
    move: 5,
    pad: 2.5,
    concatenate: 2.5,
    gather: 3,
    scatter: 3,
    sort: 2.5,
    reduce: 6,
    cumulative: 2,
}
