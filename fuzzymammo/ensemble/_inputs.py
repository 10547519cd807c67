"""The check that every rule makes of its input."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymammo_kernels.runtime.compile import Array

_ROUNDING = 1e-6  # A float32 softmax can pass 1 by its last digit.


def as_probabilities(probabilities: ArrayLike) -> Array:
    """(models, samples, classes) float64, in [0, 1]."""
    given = np.asarray(probabilities)
    if given.ndim != 3 or 0 in given.shape[::2] or given.dtype.kind not in "buif":
        raise ValueError(
            "probabilities must be a (models, samples, classes) array of numbers, not one of "
            f"shape {given.shape} and type {given.dtype}"
        )
    if given.size and not (given.min() >= -_ROUNDING and given.max() <= 1 + _ROUNDING):
        raise ValueError("probabilities must lie in [0, 1], without NaN: pass logits to a softmax")
    return np.clip(given, 0, 1, dtype=np.float64)
