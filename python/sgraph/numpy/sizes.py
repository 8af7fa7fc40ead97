"""The `size=` of a result whose length would depend on the data."""

from typing import NamedTuple

from sgraph.core.errors import ArgumentError, TracerError
from sgraph.core.tracer import Tracer
from sgraph.core.types import as_integer
from sgraph.core.values import widen
from sgraph.ops.operands import ArrayLike, finish
from sgraph.primitives.preconditions import require


def static_size(size: int | None, name: str, keyword: str = "size") -> int:
    """The length that the caller gave for a result whose length would depend on the data."""
    if size is None:
        raise TracerError(
            f"{name}: the result's length depends on the data, but a graph has fixed shapes. Pass "
            f"{keyword}=n to give it the length n."
        )
    if (size := as_integer(size, keyword)) < 0:
        raise ArgumentError(f"{name}: expected {keyword} >= 0, got {size}")
    return size


class Size(NamedTuple):
    """The length of a result, and whether the data may give fewer elements or more."""

    name: str
    length: int
    pads: bool
    truncates: bool

    def checked(self, result: Tracer, count: Tracer | int) -> Tracer:
        """`result`, provided that it may stand for one of `count` elements."""
        start = f"{self.name}: expected a result of size={self.length}, but the data gives"
        faults = [
            (
                self.truncates,
                count <= self.length,
                "more",
                "To keep only the first, pass truncate=True.",
            ),
            (self.pads, count >= self.length, "fewer", "To pad it, pass a fill_value."),
        ]
        for is_allowed, holds, how, advice in faults:
            if is_allowed or holds is True:
                continue
            if not isinstance(holds, Tracer):
                raise ArgumentError(f"{start} {count} elements. {advice}")
            message = f"{start} {how} elements. {advice}"
            result = finish(require(widen(result), holds, message), result.weak)
        return result

    def limited(self, most: int) -> "Size":
        """Without the checks that cannot fail for data that gives at most `most` elements."""
        if self.length > most and not self.pads:
            raise ArgumentError(
                f"{self.name}: expected a result of size={self.length}, but the data gives at most "
                f"{most} elements. To pad it, pass a fill_value."
            )
        return self._replace(
            pads=self.pads or not self.length, truncates=self.truncates or self.length >= most
        )


def result_size(name: str, size: int | None, fill_value: ArrayLike | None, truncate: bool) -> Size:
    return Size(name, static_size(size, name), fill_value is not None, bool(truncate))
