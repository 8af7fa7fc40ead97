"""XLA has no kernel for a complex convolution, so it is made of four real ones."""

from sgraph.core.editor import Site
from sgraph.core.rewriter import Rewriter
from sgraph.core.tracer import Tracer
from sgraph.passes.legalize.fault import EVERYWHERE, Fault
from sgraph.primitives.arithmetic import add_p, sub_p
from sgraph.primitives.complex_numbers import complex_p, imag_p, real_p
from sgraph.primitives.convolution import conv_p
from sgraph.primitives.type_checks import COMPLEX

rules = Rewriter()


@rules.on(conv_p)
def _by_parts(conv: Site) -> Tracer | None:
    if conv.dtype not in COMPLEX:
        return None
    inputs, kernels = ((real_p(z), imag_p(z)) for z in conv.operands)
    rr, ri, ir, ii = (conv_p(x, kernel, **conv.params) for x in inputs for kernel in kernels)
    return complex_p(sub_p(rr, ii), add_p(ri, ir))


FAULT = Fault("complex_convolutions", EVERYWHERE, rules)
