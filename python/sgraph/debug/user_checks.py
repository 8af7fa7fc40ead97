"""The user's own run-time checks."""

from typing import Any

from sgraph.core import dtypes
from sgraph.core.claims import Claim, claimable, claimed
from sgraph.core.errors import TypeMismatchError
from sgraph.core.kept_checks import UserMessage
from sgraph.core.location import user_location
from sgraph.debug.effect_results import EffectResults
from sgraph.ops.operands import ArrayLike, operand
from sgraph.primitives import runtime_check as primitive


def check(x: Any, predicate: ArrayLike, message: str) -> Any:
    """Returns the tree `x`, and fails at run time if any element of `predicate` is false.

    The computation still runs to its end; reading any of its results then raises `sg.CheckError`.
    The function must use what this returns; otherwise tracing it raises.
    """
    if not isinstance(message, str):
        raise TypeMismatchError(f"debug.check: expected a str for the message, got {message!r}")
    holds = operand(predicate, "debug.check")
    if holds.dtype != dtypes.BOOL:
        raise TypeMismatchError(
            f"debug.check: expected a bool predicate, got {holds.type}. Compare it, as in `x > 0`."
        )
    results = EffectResults.of(x, "debug.check")
    values = primitive.check(results.values, holds, UserMessage(message), user_location())
    claim = Claim(
        "nothing that the function returns depends on the result of this debug.check, so the check "
        "would never run. Write x = debug.check(x, ...), for an x that the result is made from."
    )
    return results.build(claimed(values, claim, claimable(results.values[0], x)))
