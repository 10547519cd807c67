"""The feature functions and transformers beyond the five core kernels."""

CASES = {}
