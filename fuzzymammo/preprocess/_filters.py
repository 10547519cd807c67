"""Noise filters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzymammo_kernels.median import cpu
from fuzzymammo_kernels.runtime.compile import Array

from .._checks import number_above, whole_number
from .._extras import require
from ..features._images import Images
from ..segment._imaging import as_film

_OPENCV_TYPES = (np.uint8, np.uint16, np.int16, np.float32, np.float64)


def _odd(name: str, value: Any, most: int) -> int:
    if whole_number(name, value, 3, most) % 2 == 0:
        raise ValueError(f"{name} must be odd, so that the window has a centre, not {value}")
    return int(value)


def _each(source: Images, dtype: Any, function: Callable[[Array], Array]) -> Array:
    out = source.allocate(source.height, source.width, dtype=dtype)
    for part, images, _ in source.batches():
        for image, target in zip(images, out[part], strict=True):
            target[:] = function(as_film(image))
    return source.deliver(out)


def gaussian(images: ArrayLike, *, size: int = 5, sigma: float = 2.0) -> Array:
    """Smooth with a Gaussian window, by OpenCV. Edges are mirrored about their outer pixel.

    Parameters
    ----------
    images : (..., H, W) array
    size : int
        The window's side: odd, from 3 to 1,001.
    sigma : float
        In pixels. The defaults are those of the ipfcm paper.

    Returns
    -------
    (..., H, W) array
        Of the same type for uint8, uint16, int16, float32 and float64, and otherwise float64.

    Examples
    --------
    >>> gaussian(np.array([[0, 0, 0, 200, 200, 200]], np.uint8)).tolist()
    [[0, 30, 75, 125, 170, 200]]
    """
    cv2, window = require("cv2"), (_odd("size", size, 1001),) * 2
    sigma, source = number_above("sigma", sigma, 0, 1e6), Images(images, None, "cpu")
    dtype = source.dtype if source.dtype in _OPENCV_TYPES else np.float64
    return _each(source, dtype, lambda x: cv2.GaussianBlur(np.asarray(x, dtype), window, sigma))


def adaptive_median(images: ArrayLike, *, max_size: int = 7) -> Array:
    """Remove impulse noise, and leave other pixels as they are (Hwang and Haddad).

    Each pixel's window grows from 3 x 3 until its median lies strictly between its least and
    greatest values. The pixel stays if it does too, and otherwise becomes the median. If no window
    up to `max_size` serves, it becomes the largest one's median. Edge pixels are repeated.

    Parameters
    ----------
    images : (..., H, W) array
        The result has their type.
    max_size : int
        Odd, from 3 to 51.

    Examples
    --------
    >>> adaptive_median(np.array([[5, 6, 7], [6, 255, 8], [7, 8, 9]], np.uint8))[1].tolist()
    [6, 7, 8]
    """
    max_size, source = _odd("max_size", max_size, 51), Images(images, None, "cpu")
    counts_fit = source.dtype.itemsize > 1 or max_size**2 <= np.iinfo(source.dtype).max
    working = source.dtype if counts_fit else np.int16
    return _each(
        source, source.dtype, lambda x: cpu.adaptive_median(np.asarray(x, working), max_size)
    )
