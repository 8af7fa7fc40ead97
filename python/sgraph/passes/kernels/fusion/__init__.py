"""Runs reductions and slow functions, with the elementwise work around them, as one kernel."""
