"""XLA has no kernel for a complex convolution, so it is made of four real ones."""

from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.legalize.fault import EVERYWHERE, Fault
from sgraph.passes.products import by_real_parts
from sgraph.primitives.convolution import conv_p
from sgraph.primitives.type_checks import COMPLEX

rules = Rewriter()


@rules.on(conv_p)
def _by_parts(conv: Site) -> Tracer | None:
    return by_real_parts(conv) if conv.dtype in COMPLEX else None


FAULT = Fault("complex_convolutions", EVERYWHERE, rules)
