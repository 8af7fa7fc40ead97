"""From numbers to bits, and from bits to the scores of classes."""

import math
import numbers

import sgraph.numpy as np
from sgraph.core.errors import ArgumentError, ShapeError
from sgraph.core.tracer import Tracer
from sgraph.nn.arguments import floats, positive, widened, within
from sgraph.ops.argument_checks import checked
from sgraph.ops.operands import ArrayLike, operand, strong
from sgraph.primitives.type_checks import FLOATS, ORDERED


def thermometer(x: ArrayLike, thresholds: ArrayLike) -> Tracer:
    """Bools that say whether each feature, on the last axis, exceeds each threshold.

    The result has all the features for the first threshold, then all for the second, and so on.

    Args:
      x: real numbers of shape (..., features).
      thresholds: an array of shape (levels,) or (levels, features), such as quantiles of the data.
        An int stands for that many, evenly spaced between 0 and 1.
    """
    name = "thermometer"
    x = strong(x, name)
    ORDERED.check(name, x.type)
    if isinstance(thresholds, numbers.Integral):
        count = positive(name, "a number of thresholds", int(thresholds))
        if x.dtype not in FLOATS:
            raise ArgumentError(
                f"{name}: a number of thresholds suits floats from 0 to 1, got {x.type}. Scale "
                "it, or list the thresholds."
            )
        thresholds = [level / (count + 1) for level in range(1, count + 1)]
    levels = operand(thresholds, name)
    if not x.ndim or not levels.ndim or levels.shape[1:] not in ((), x.shape[-1:]):
        raise ShapeError(
            f"{name}: expected x of shape (..., features) and thresholds of shape (levels,) or "
            f"(levels, features), got {x.type} and {levels.type}"
        )
    bits = x[..., None, :] > (levels if levels.ndim == 2 else levels[:, None])
    return np.reshape(bits, (*x.shape[:-1], len(levels) * x.shape[-1]))


def group_size(name: str, outputs: int, classes: int) -> int:
    if outputs % positive(name, "classes", classes):
        raise ShapeError(
            f"{name}: expected as many outputs for each of {classes} classes, got {outputs} in "
            f"all. Make the last layer's width a multiple of {classes}."
        )
    return outputs // int(classes)


def as_temperature(name: str, temperature: float) -> float:
    if isinstance(temperature, numbers.Real) and not 0 < float(temperature) < math.inf:
        raise ArgumentError(f"{name}: expected a finite temperature above 0, got {temperature}")
    return within(name, "a temperature", temperature, 0)


def group_sum(x: ArrayLike, classes: int, *, temperature: ArrayLike = 1.0) -> Tracer:
    """Cuts the last axis into `classes` equal runs, and divides each one's sum by `temperature`."""
    name = "group_sum"
    x = floats(name, x)
    if not x.ndim:
        raise ShapeError(f"{name}: expected outputs on the last axis, got {x.type}")
    if isinstance(temperature, numbers.Real):
        temperature = as_temperature(name, float(temperature))
    else:
        temperature = operand(temperature, name)
        ORDERED.check(name, temperature.type)
        holds = lambda t: (t > 0) & (t < math.inf)
        expected = f"{name}: expected a finite temperature above 0"
        temperature = checked(temperature, holds, temperature, expected=expected)
    size = group_size(name, x.shape[-1], classes)
    # With the batch last, as a gate layer leaves it, this is a sum of whole rows.
    groups = np.reshape(np.moveaxis(widened(x), -1, 0), (classes, size, math.prod(x.shape[:-1])))
    sums = np.reshape(np.transpose(np.sum(groups, 1)), (*x.shape[:-1], classes))
    return np.divide(sums, temperature)


def as_signals(name: str, x: ArrayLike, inputs: int) -> Tracer:
    """`x`, of shape (..., inputs), as a matrix with a row for each example."""
    x = strong(x, name)
    ORDERED.check(name, x.type)
    if x.shape[-1:] != (inputs,):
        raise ShapeError(
            f"{name}: expected {inputs} inputs on the last axis, got {x.type}. Flatten each "
            "example, and encode real numbers with logic.thermometer."
        )
    return np.reshape(x, (math.prod(x.shape[:-1]), inputs))


def winners(scores: Tracer, threshold: float) -> Tracer:
    """The first class with the top score; of a single class, whether it beats `threshold`."""
    if scores.shape[-1] == 1:
        return np.astype(scores[..., 0] > threshold, "int32")
    return np.argmax(scores, -1)
