"""Row-major copies of mirrored and column-major images, which NumPy makes a pixel at a time."""

import numpy as np

from ..runtime.compile import Array, read_only, serial, unsigned
from ..runtime.vectors import load, reverse, store

_WORTH_A_KERNEL = 2**16  # Pixels.
_LANES = 32
_TILE = 64
_STRIP = 8  # Columns a power of two apart share one set of the cache, which holds this many.


@serial
def _reverse_rows(rows: Array, out: Array) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        source, target = rows[row], out[row]
        for at in range(0, width, _LANES):
            start = min(at, width - _LANES)
            store(target, start, reverse(load(source, width - _LANES - start, _LANES)))


@serial
def _copy_tiles(image: Array, out: Array) -> None:
    height, width = image.shape
    for left in range(0, width, _TILE):
        for top in range(0, height, _TILE):
            for at in range(left, min(left + _TILE, width), _STRIP):
                start = min(at, width - _STRIP)
                for row in range(top, min(top + _TILE, height)):
                    for column in range(_STRIP):
                        place = unsigned(row), unsigned(start + column)
                        out[place] = image[place]


def row_major(images: Array) -> Array:
    """(N, H, W) `images` as an aligned, C-contiguous array: themselves, if they are one."""
    if images.flags.c_contiguous:
        return images if images.flags.aligned else images.copy()
    _, height, width = images.shape
    down, across = images.strides[1:]
    suits = images.flags.aligned and images.itemsize <= 8 and min(height, width) >= _LANES
    mirrored = images[..., ::-1].flags.c_contiguous
    if not (suits and images.size >= _WORTH_A_KERNEL and (mirrored or abs(down) < abs(across))):
        return images.copy()
    out, words = np.empty(images.shape, images.dtype), f"u{images.itemsize}"
    source, target = read_only(images).view(words), out.view(words)
    if mirrored:
        _reverse_rows(source[..., ::-1].reshape(-1, width), target.reshape(-1, width))
    else:
        for image, copy in zip(source, target, strict=True):
            _copy_tiles(image, copy)
    return out
