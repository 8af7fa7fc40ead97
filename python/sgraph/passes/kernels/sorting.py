"""Selects kernels."""

from sgraph.core.rewriter import Rewriter

REWRITERS: tuple[Rewriter, ...] = ()
