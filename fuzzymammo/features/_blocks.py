"""Pseudo-Zernike magnitudes of an image, its quarters and its thirds."""

import itertools

from numpy.typing import ArrayLike

from fuzzymammo_kernels.runtime.compile import Array

from ._images import Images
from ._moments import moment_indices, pseudo_zernike

BLOCKS = (
    "whole", "top_left", "top_right", "bottom_left", "bottom_right",
    "top", "middle", "bottom", "left", "center", "right",
)  # fmt: skip
_GRIDS = ((1, 1), (2, 2), (3, 1), (1, 3))


def _cut(length: int, parts: int) -> list[slice]:
    """At the nearest pixel, so that the two outer thirds are equal."""
    edges = [(length * part + (parts - 1) // 2) // parts for part in range(parts + 1)]
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


def block_pseudo_zernike(
    images: ArrayLike, *, order: int = 8, mask: ArrayLike | None = None
) -> Array:
    """Magnitudes of `pseudo_zernike` on the 11 `BLOCKS` of each image, computed on the CPU.

    The blocks are the whole image, its quarters, its thirds from top to bottom, and its thirds
    from left to right. Each has its own inscribed disc.

    Parameters
    ----------
    images : (..., H, W) array
        At least 3 x 3.
    order, mask
        As in `pseudo_zernike`.

    Returns
    -------
    (..., 11, moments) float64 array
        `moment_indices` names the last axis. An empty mask gives 0.

    References
    ----------
    https://doi.org/10.1007/s42452-020-3103-7

    Examples
    --------
    >>> import numpy as np
    >>> block_pseudo_zernike(np.ones((2, 256, 256))).shape
    (2, 11, 45)
    """
    source = Images(images, mask, "cpu")
    if min(source.height, source.width) < 3:
        raise ValueError(
            f"an image of {source.height} x {source.width} has no thirds: it must be at least 3 x 3"
        )
    blocks = [
        (..., *block)
        for rows, columns in _GRIDS
        for block in itertools.product(_cut(source.height, rows), _cut(source.width, columns))
    ]
    out = source.allocate(len(blocks), len(moment_indices(order)))
    for part, pixels, inside in source.batches():
        for index, block in enumerate(blocks):
            own = None if inside is None else inside[block]
            out[part, index] = pseudo_zernike(pixels[block], order=order, magnitudes=True, mask=own)
    return source.deliver(out)
