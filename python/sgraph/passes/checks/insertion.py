"""Replaces each precondition with a run-time check."""

from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.primitives.bitwise import and_p
from sgraph.primitives.creation import like
from sgraph.primitives.preconditions import require_p, require_range_p
from sgraph.primitives.runtime_check import check
from sgraph.primitives.selection import ge_p, le_p

rules = Rewriter()


@rules.on(require_p)
def _require(site: Site) -> Tracer:
    x, holds = site.operands
    return check([x], holds, site.params["message"], site.location)[0]


@rules.on(require_range_p)
def _require_range(site: Site) -> Tracer:
    (x,) = site.operands
    holds = and_p(ge_p(x, like(x, site.params["low"])), le_p(x, like(x, site.params["high"])))
    return check([x], holds, site.params["message"], site.location)[0]
