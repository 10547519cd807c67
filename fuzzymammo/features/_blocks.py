"""Pseudo-Zernike magnitudes of an image, its quarters and its thirds."""

import functools
import itertools

import numpy as np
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


def _around_disc(*block: slice) -> tuple[slice, ...]:
    """Trimming two opposite ends alike moves neither the disc nor the pixels within it."""
    side = min(cut.stop - cut.start for cut in block)
    trims = [(cut.stop - cut.start - side) // 2 for cut in block]
    return tuple(slice(cut.start + n, cut.stop - n) for cut, n in zip(block, trims, strict=True))


@functools.lru_cache(maxsize=64)
def _boxes_by_shape(height: int, width: int) -> list[tuple[list[int], list[tuple[slice, ...]]]]:
    """Places in `BLOCKS` and their boxes, grouped so that one call shares its polynomials."""
    boxes = [
        _around_disc(*block)
        for rows, columns in _GRIDS
        for block in itertools.product(_cut(height, rows), _cut(width, columns))
    ]
    groups: dict[tuple[int, ...], list[int]] = {}
    for place, box in enumerate(boxes):
        groups.setdefault(tuple(cut.stop - cut.start for cut in box), []).append(place)
    return [(places, [boxes[place] for place in places]) for places in groups.values()]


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
    out = source.allocate(len(BLOCKS), len(moment_indices(order)))
    for part, pixels, inside in source.batches():
        pixels = pixels if inside is None else np.where(inside, pixels, 0)
        for places, boxes in _boxes_by_shape(source.height, source.width):
            blocks = np.stack([pixels[:, *box] for box in boxes], axis=1)
            out[part, places] = pseudo_zernike(blocks, order=order, magnitudes=True)
    return source.deliver(out)
