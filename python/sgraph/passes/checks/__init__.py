"""The pass that turns preconditions into run-time checks."""
