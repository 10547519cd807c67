"""Which breast a film shows, from its pixels."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from fuzzymammo_kernels.runtime.compile import Array

from ._glare import without_glare

_THUMBNAIL = 128


def _brightness_at_left_edge(film: Array, breast: Array) -> float:
    rows = np.flatnonzero(breast.any(axis=1))
    return film[rows, breast[rows].argmax(axis=1) + 1].mean()


def side_of(image: ArrayLike) -> str | None:
    """A left breast has its chest wall on the right, as films are hung. None if there is none.

    Tissue ends abruptly at the chest wall and fades at the skin. That decides, unless the breast
    fills the frame; then it is the bright muscle in the upper corner.

    Examples
    --------
    >>> from fuzzymammo import datasets
    >>> image = datasets.phantoms(1)[0].image()
    >>> {side_of(image), side_of(image[:, ::-1])} == {"left", "right"}
    True
    """
    pixels = np.asarray(image)
    if pixels.ndim != 2 or not pixels.size or not np.isfinite(darkest := np.float64(pixels.min())):
        raise ValueError("image must be one grey (H, W) film, without NaN")
    stride = max(1, max(pixels.shape) // _THUMBNAIL)
    film = without_glare(pixels[::stride, ::stride]) - darkest
    stout = ndimage.minimum_filter(film > film.max() / 10, 9, mode="constant")
    parts, count = ndimage.label(ndimage.maximum_filter(stout, 9, mode="constant"))
    if count == 0:
        return None
    breast = parts == np.bincount(parts[parts > 0]).argmax()
    at_right = _brightness_at_left_edge(film[:, ::-1], breast[:, ::-1])
    abruptness = np.log(at_right / _brightness_at_left_edge(film, breast))
    rows, columns = np.nonzero(breast)
    top = rows <= np.quantile(rows, 0.2)
    lean = np.average(columns[top], weights=film[breast][top] ** 2) - columns.mean()
    return "left" if abruptness + 2 * lean / film.shape[1] > 0 else "right"
