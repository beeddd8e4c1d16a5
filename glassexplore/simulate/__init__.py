"""The foam and glass simulators and their kernels."""
