"""Keeps a dazzling label or speck from setting a film's scale."""

import numpy as np

from fuzzymammo_kernels.runtime.compile import Array


def without_glare(film: Array) -> Array:
    """Clipped at twice the brightness that 2% of the film reaches, as a breast does by itself."""
    stride = max(1, max(film.shape) // 128)
    sample = np.sort(film[::stride, ::stride], axis=None)
    darkest, bright = float(sample[0]), float(sample[int(0.98 * len(sample))])
    ceiling = bright + (bright - darkest)
    return film if film.max() <= ceiling else np.minimum(film, film.dtype.type(ceiling))
