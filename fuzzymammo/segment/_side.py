"""Which breast a film shows, from its pixels."""

import numpy as np
from scipy import ndimage

from fuzzymammo_kernels.runtime.compile import Array

from ._glare import without_glare

_THUMBNAIL = 128


def _brightness_at_left_edge(film: Array, breast: Array) -> float:
    rows = np.flatnonzero(breast.any(axis=1))
    return film[rows, breast[rows].argmax(axis=1) + 1].mean()


def side_of(image: Array) -> str | None:
    """A left breast has its chest wall on the right, as films are hung. None if there is none.

    Tissue ends abruptly at the chest wall and fades at the skin. That decides, unless the breast
    fills the frame; then it is the bright muscle in the upper corner.
    """
    stride = max(1, max(image.shape) // _THUMBNAIL)
    film = without_glare(image[::stride, ::stride]) - np.float64(image.min())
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
