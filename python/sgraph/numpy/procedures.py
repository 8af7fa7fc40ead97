"""NumPy's functions that work only in place, and so cannot take an immutable array."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy

from sgraph.core.errors import TracerError
from sgraph.core.tracer import Tracer

_INSTEAD = {
    "copyto": "np.where(where, source, x)",
    "fill_diagonal": "x.at[np.diag_indices_from(x)].set(value)",
    "place": "np.where(mask, values, x)",
    "put": "x.ravel().at[indices].set(values).reshape(x.shape)",
    "putmask": "np.where(mask, values, x)",
}
WHY_ABSENT = {
    name: f"it works in place, and traced arrays are immutable. Write x = {instead}."
    for name, instead in _INSTEAD.items()
}


def numpy_function(
    function: Callable[..., Any],
    types: Collection[type],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Any:
    """A tracer's `__array_function__`: refuses the procedures, and leaves the rest to NumPy."""
    if function.__name__ in WHY_ABSENT:
        name = function.__name__
        raise TracerError(f"numpy.{name} cannot take a traced array: {WHY_ABSENT[name]}")
    others = tuple(cls for cls in types if not issubclass(cls, Tracer))
    return numpy.empty(0).__array_function__(function, others, args, kwargs)
