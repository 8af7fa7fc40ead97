"""Helpers for functions whose indices, or other arguments, are known only at run time."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import pytest

import sgraph as sg
from tests import oracles


def at_run_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, unable to see that an integer or bool tracer is a constant.

    The derivative checks pass constants, and a constant index that is out of range raises.
    """

    def hide(x: Any) -> Any:
        return x | x if isinstance(x, sg.Tracer) and x.dtype.kind in "iub" else x

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(*sg.tree.map(hide, args), **kwargs)

    return wrapper


def through_positions(pick: Callable[..., Any]) -> Callable[..., Any]:
    """The PyTorch version of a NumPy function that only picks elements of its first argument."""

    def function(x: Any, *args: Any, **kwargs: Any) -> Any:
        args = sg.tree.map(lambda v: v.numpy() if isinstance(v, type(x)) else v, args)
        picked = pick(numpy.arange(x.numel()).reshape(x.shape), *args, **kwargs)
        return x.ravel()[x.new_tensor(numpy.array(picked)).long()]

    return function


def assert_refuses(
    function: Callable[..., Any], good: Any, bad: Sequence[Any], match: str, *, known: bool = True
) -> Any:
    """Gives `function(good)`. Each `bad` argument must fail a check on the function's own line.

    They are converted to the dtype of `good`. If `known`, each must also raise while tracing when
    it is a constant, and `good` must then need no precondition.
    """
    good = numpy.asarray(good)
    run = oracles.compiled(function, good, quick=True)
    for values in bad:
        wrong = numpy.asarray(values, good.dtype)
        with pytest.raises(sg.CheckError, match=match) as caught:
            run(wrong)
        assert "_test.py" in str(caught.value)
        if known:
            with pytest.raises(sg.ArgumentError, match=match):
                function(wrong)
    if known:
        assert "require" not in str(sg.trace(lambda: function(good)))
    return run(good)
