"""Checks of a film, and the few OpenCV operations that every segmenter uses."""

from typing import Any

import numpy as np

from fuzzymammo_kernels.runtime import devices
from fuzzymammo_kernels.runtime.compile import Array

from .._extras import require
from ..features._images import MOST_PIXELS, as_array

cv2 = require("cv2")
_FRACTION_BITS = 4


def as_film(image: Any) -> Array:
    film = devices.move(as_array("image", image), np)
    if film.ndim != 2 or not 0 < film.size <= MOST_PIXELS:
        raise ValueError(
            f"image must be one grey (H, W) film of 1 to {MOST_PIXELS:,} pixels, not {film.shape}"
        )
    if film.dtype.kind == "f" and not np.isfinite([film.min(), film.max()]).all():
        raise ValueError("image holds NaN or infinity: replace those pixels")
    return film


def as_regions(name: str, regions: Any, film: Array) -> Array:
    found = devices.move(as_array(name, regions), np)
    if found.shape != film.shape:
        raise ValueError(f"{name} has shape {found.shape}, and the film {film.shape}")
    return found


def resized(image: Array, height: int, width: int) -> Array:
    """As float32: averaged when it shrinks, and interpolated when it grows."""
    how = cv2.INTER_AREA if height * width < image.size else cv2.INTER_LINEAR
    return cv2.resize(image.astype(np.float32, copy=False), (width, height), interpolation=how)


def unit_range(image: Array, height: int, width: int) -> Array:
    """Resized, and stretched over [0, 1]. A flat image is 0."""
    low, high = image.min(), image.max()
    if low == high:
        return np.zeros((height, width), np.float32)
    if image.dtype.itemsize > 2:  # float32 might lose the differences, or overflow.
        image = (image - np.float64(low)) / (np.float64(high) - low)
    return cv2.normalize(resized(image, height, width), None, 0, 1, cv2.NORM_MINMAX)


def shape_within(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    height, width = (max(1, round(length * side / max(shape))) for length in shape)
    return height, width


def blur(image: Array, sigma: float, down: float | None = None) -> Array:
    """`down` is the sigma between rows, if it differs. A sigma of 0 leaves its axis alone."""
    sigmas = sigma, sigma if down is None else down
    window = [2 * round(3 * each) + 1 for each in sigmas]
    return cv2.GaussianBlur(image, window, sigmas[0], None, sigmas[1], cv2.BORDER_REPLICATE)


def blur_inside(image: Array, mask: Array, sigma: float) -> Array:
    """A blur to which pixels outside the mask add nothing."""
    weights = mask.astype(np.float32)
    return blur(image * weights, sigma) / (blur(weights, sigma) + np.float32(1e-6))


def depth_in(mask: Array) -> Array:
    """Each pixel's distance to the nearest one outside the mask. The frame is no boundary."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)


def disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def box_of(mask: Array, margin: int = 0) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return (
        slice(max(0, top - margin), min(mask.shape[0], top + height + margin)),
        slice(max(0, left - margin), min(mask.shape[1], left + width + margin)),
    )


def filled(points: Array, shape: tuple[int, ...]) -> Array:
    """The inside of a polygon of (x, y) points, which may leave the frame."""
    corners = np.round(points * 2**_FRACTION_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 1, shift=_FRACTION_BITS).view(bool)


def along_rays(image: Array, starts: Array, directions: Array, steps: Array) -> Array:
    """The image at each (x, y) start plus each multiple of its direction, (starts, steps)."""
    starts, directions = starts.astype(np.float32), directions.reshape(-1, 2).astype(np.float32)
    x, y = (starts[:, [at]] + directions[:, [at]] * steps.astype(np.float32) for at in (0, 1))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
