"""Sub-band statistics from the transforms of PyWavelets and of the package `curvelets`."""

import numpy as np
import pywt
from curvelets.numpy import UDCT


def _statistics(band):
    magnitudes = abs(band)
    return magnitudes.mean(axis=(-2, -1)), magnitudes.std(axis=(-2, -1))


def with_pywavelets(images):
    approximation, bands = images.astype(np.float64), []
    for _ in range(4):
        approximation, details = pywt.dwt2(approximation, "db4")
        bands = [*details, *bands]
    return np.transpose([_statistics(band) for band in (approximation, *bands)], (2, 0, 1))


def with_curvelets(side):
    """A function of square images, whose windows are made beforehand."""
    plan = UDCT((side, side), num_scales=4, wedges_per_direction=3)

    def of_one(image):
        *coarser, finest = (
            np.array([wedge.ravel() for direction in scale for wedge in direction])
            for scale in plan.forward(image)
        )
        parts = [_statistics(scale[:, None]) for scale in coarser] + [_statistics(finest[None])]
        return np.hstack(parts).T

    return lambda images: np.array([of_one(image) for image in images.astype(np.float64)])
