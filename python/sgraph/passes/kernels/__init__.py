"""Rewrites that hand work to the CPU kernels in cc/kernels. Results are right without them."""
