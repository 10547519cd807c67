"""The histogram of a whole image."""

import numpy as np

from ..runtime.compile import Array, as_flags, read_only, serial, unsigned
from ..runtime.vectors import bitmask, load

_RUN = 32
_COPIES = 4  # Neighbours are often equal, and in one table would wait on each other.


@serial
def _count(pixels: Array, inside: Array, counts: Array) -> None:
    masked, whole_runs = len(inside) > 0, len(pixels) - len(pixels) % _RUN
    for start in range(0, whole_runs, _RUN):
        kept = bitmask(load(inside, start, _RUN) != 0) if masked else 2**_RUN - 1
        if kept == 2**_RUN - 1:
            if bitmask(load(pixels, start, _RUN) != pixels[unsigned(start)]) == 0:
                counts[pixels[unsigned(start)], 0] += _RUN
                continue
            for lane in range(_RUN):
                counts[pixels[unsigned(start + lane)], lane % _COPIES] += 1
        elif kept:
            for lane in range(_RUN):
                counts[pixels[unsigned(start + lane)], lane % _COPIES] += kept >> lane & 1
    for at in range(whole_runs, len(pixels)):
        counts[pixels[at], 0] += not masked or inside[at] != 0


def histogram(pixels: Array, mask: Array | None) -> Array:
    """Counts of every value of contiguous uint8 or uint16 `pixels`, under a mask of their shape."""
    counts = np.zeros((256**pixels.itemsize, _COPIES), np.uint32)
    _count(read_only(pixels).reshape(-1), as_flags(mask).reshape(-1), counts)
    return sum(counts.T, np.zeros(len(counts), np.int64))
