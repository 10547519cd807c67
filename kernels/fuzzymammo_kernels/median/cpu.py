"""The adaptive median filter, on a run of neighbouring pixels at a time.

Nothing is sorted. A window grows only where its values tie, and then few distinct values lie
below its median: stepping from each to the next finds it in a few passes.
"""

import numpy as np

from ..runtime.compile import Array, read_only, step
from ..runtime.lanewise import Lanes, maximum, minimum, select
from ..runtime.parallel import Parallel
from ..runtime.vectors import bitmask, convert, load, splat, store

LANES = 32


@step
def _extremes(image: Array, center: int, reach: int) -> tuple[Lanes, Lanes]:
    low = high = load(image, center, LANES)
    for row in range(-reach, reach + 1):
        start = center + row * image.shape[1]
        for at in range(start - reach, start + reach + 1):
            value = load(image, at, LANES)
            low, high = minimum(low, value), maximum(high, value)
    return low, high


@step
def _median(image: Array, center: int, reach: int, low: Lanes, high: Lanes, wanted: Lanes) -> Lanes:
    """It is right in the `wanted` lanes."""
    median, half, zero = low, 2 * reach * (reach + 1), convert(splat(0, LANES), low)
    while True:
        larger, following = zero, high
        for row in range(-reach, reach + 1):
            start = center + row * image.shape[1]
            for at in range(start - reach, start + reach + 1):
                value = load(image, at, LANES)
                is_larger = median < value
                larger = select(is_larger, larger + 1, larger)
                following = select(is_larger, minimum(following, value), following)
        too_low = (larger > half) & wanted
        if not bitmask(too_low):
            return median
        median = select(too_low, following, median)


@step
def _filter_run(image: Array, center: int, most: int) -> Lanes:
    out = pixel = load(image, center, LANES)
    growing = pixel == pixel
    for reach in range(1, most + 1):
        low, high = _extremes(image, center, reach)
        varied = growing & (low < high)
        if not bitmask(varied):
            continue
        median = _median(image, center, reach, low, high, varied)
        is_sound = (low < median) & (median < high)
        is_kept = is_sound & (low < pixel) & (pixel < high)
        out = select(growing, select(is_kept, pixel, median), out)
        growing = select(is_sound, pixel != pixel, growing)
        if not bitmask(growing):
            break
    return out


@Parallel
def _filter(thread: int, threads: int, padded: Array, most: int, out: Array) -> None:
    height, width = out.shape
    for row in range(height * thread // threads, height * (thread + 1) // threads):
        for column in range(0, width, LANES):
            center = (row + most) * padded.shape[1] + column + most
            store(out, row * width + column, _filter_run(padded, center, most))


def adaptive_median(image: Array, max_size: int) -> Array:
    """The image's dtype must hold the number `max_size` squared."""
    (height, width), most = image.shape, max_size // 2
    spare = -width % LANES
    padded = np.pad(image, ((most, most), (most, most + spare)), mode="edge")
    out = np.empty((height, width + spare), image.dtype)
    _filter(read_only(padded), most, out, tasks=height, seconds=2e-9 * image.size)
    return out[:, :width]
