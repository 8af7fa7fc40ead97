"""A layer of relaxed gates, c0 + c1 a + c2 b + c3 ab, and its derivative.

Signals are (features, batch), so that a gather moves whole rows. The tangent is written for the
sake of its transpose: reverse mode comes out as gathers and sums of rows.
"""

from collections.abc import Sequence

import sgraph.numpy as np
from sgraph.control.custom import custom_jvp
from sgraph.control.remat import remat
from sgraph.core.tracer import Tracer
from sgraph.logic.wiring import has_distinct_taps, parents, readers, rows
from sgraph.ops.index_operands import known_values
from sgraph.primitives.barrier import barrier
from sgraph.primitives.scatter import scatter


def mix(x: Tracer, coefficients: Tracer, wiring: Tracer) -> Tracer:
    """The gates' values, from (inputs, batch) signals and (4, gates) coefficients."""
    known = known_values(np.asarray(wiring))
    if known is not None and not has_distinct_taps(known, len(x)):
        return _gates(x, coefficients, wiring)
    # Reverse mode gathers again in place of storing what was gathered. The result is stored,
    # since the next layer reads each of its rows several times.
    return barrier(remat(_mix)(x, coefficients, wiring), materialize=True)


def _gates(x: Tracer, coefficients: Tracer, wiring: Tracer) -> Tracer:
    a, b = (rows(x, side) for side in parents(wiring, len(x)))
    c0, c1, c2, c3 = coefficients[:, :, None]
    return np.add(c0 + c1 * a, (c2 + c3 * a) * b)


_mix = custom_jvp(_gates)


def _coefficient_tangent(x: Tracer, dc: Tracer, wiring: Tracer) -> Tracer:
    a, b = (rows(x, side) for side in parents(wiring, len(x)))
    d0, d1, d2, d3 = dc[:, :, None]
    return np.add(d0 + d1 * a, (d2 + d3 * a) * b)


def _add_input_tangent(
    total: Tracer, x: Tracer, dx: Tracer, coefficients: Tracer, wiring: Tracer
) -> Tracer:
    """Each input adds to the gates that read it, so in reverse it gathers from them."""
    gates, places = wiring.shape[1], readers(wiring, len(x))
    partners = np.ravel(parents(wiring, len(x))[::-1])
    has_unused = places.size > wiring.size
    gate = np.where(places < gates, places, places - gates)
    linear, cross = rows(np.ravel(coefficients[1:3]), places), rows(coefficients[3], gate)
    slope = linear[..., None] + cross[..., None] * rows(x, rows(partners, places))
    if has_unused:
        # A NaN in the partner that an unused tap happens to read must not reach its input.
        slope = np.where((gate < gates)[..., None], slope, 0)
    return scatter(total, slope * dx, [gate], [0], combine="add", clamp=not has_unused)


@_mix.defjvp
def _mix_jvp(primals: Sequence[Tracer], tangents: Sequence[Tracer]) -> tuple[Tracer, Tracer]:
    (x, coefficients, wiring), (dx, dc, _) = primals, tangents
    tangent = _coefficient_tangent(x, dc, wiring)
    return _mix(*primals), _add_input_tangent(tangent, x, dx, coefficients, wiring)
